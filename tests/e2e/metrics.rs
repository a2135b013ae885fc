//! The metrics file and the alert rules, as Prometheus's own checker reads them.

use crate::rig::*;

fn promtool(rig: &Rig, check: &[&str], input: &str) {
    let ran = finish(
        rig.program("promtool").arg("check").args(check),
        input.as_bytes(),
    );
    assert_eq!(ran.code, Some(0), "{}{}{input}", ran.out, ran.err);
}

#[test]
fn the_metrics_are_well_formed_and_name_no_port() {
    let rig = Rig::simple("metrics_file = 'fallout.prom'");
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    rig.one_digest();
    let metrics = rig.read("fallout.prom");
    promtool(&rig, &["metrics"], &metrics);
    assert_says(&metrics, "fallout_digest_open_failures 1 ");
    assert_says(&metrics, "fallout_digest_healthy 1");
    assert_says(&metrics, "fallout_digest_source_last_report_age_seconds{");
    assert!(!metrics.contains("misc/one"));

    std::fs::remove_dir_all(rig.path("inbox")).unwrap();
    rig.fails("run --once", 1);
    assert_says(&rig.read("fallout.prom"), "fallout_digest_healthy 0");
}

#[test]
fn the_daemon_keeps_them_current() {
    let rig = Rig::simple("metrics_file = 'fallout.prom'");
    let _daemon = rig.daemon();
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    wait_until("the failure is counted", || {
        rig.read("fallout.prom")
            .contains("fallout_digest_open_failures 1\n")
    });
}

#[test]
fn the_documented_alerts_are_valid_and_use_metrics_that_exist() {
    let rig = Rig::simple("metrics_file = 'fallout.prom'");
    rig.ok("run --once");
    let docs = std::fs::read_to_string(project("docs/channels.md")).unwrap();
    let rules = docs
        .split("```yaml")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    rig.write("rules.yml", rules);
    promtool(&rig, &["rules", "rules.yml"], "");
    for name in regex::Regex::new(r"fallout_digest_\w+")
        .unwrap()
        .find_iter(rules)
    {
        assert_says(
            &rig.read("fallout.prom"),
            &format!("# TYPE {} gauge", name.as_str()),
        );
    }
}
