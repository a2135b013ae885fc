//! The reason wins over what only wraps it, and a Nix build gets advice in nixpkgs' terms.

use super::*;

#[test]
fn an_exit_code_gives_way_to_the_reason_just_above_it() {
    for verdict in [
        "rake aborted!\nCommand failed with status (1): [oakgen a.tab...]",
        "main.go:3: running \"oakgen\": exit status 1",
        "[ERROR] Command execution failed.\norg.example.RunException: Process exited (Exit value: 1)",
    ] {
        let log = format!("oakgen: cannot open a.tab <--\n{verdict}");
        check(&poudriere("build", &log), Some("build"), Category::Other);
    }
}

#[test]
fn a_missing_network_was_survived_if_the_build_went_on() {
    let unreachable = "fatal: unable to access 'https://example.org/a/': Could not resolve host";
    let no_rule = "gmake: *** No rule to make target 'a.c'.  Stop.";
    let went_on = format!("{unreachable}\n{}{no_rule} <--", progress(12));
    check(
        &poudriere("build", &went_on),
        Some("build"),
        Category::MissingFile,
    );
    let stopped = format!("{unreachable} <--\n{no_rule}");
    check(
        &poudriere("build", &stopped),
        Some("build"),
        Category::Fetch,
    );
}

#[test]
fn advice_for_nix_is_given_only_to_nix_and_only_where_the_remedy_holds() {
    let advice = |log: &str| {
        diagnose(log)
            .diagnosis
            .particulars
            .advice
            .unwrap_or_default()
    };
    let missing = |module| format!("ModuleNotFoundError: No module named '{module}'");
    let in_nix = |error: &str| {
        format!(
            "Running phase: buildPhase\n{error}\nerror: builder for '/nix/store/a-b.drv' failed with exit code 1"
        )
    };
    assert!(advice(&in_nix(&missing("oak"))).contains("`dependencies`"));
    assert!(
        advice(&in_nix("ERROR Missing dependencies:\n\toak_build>=2")).contains("`build-system`")
    );
    assert_eq!(advice(&in_nix(&missing("imp"))), "");
    assert_eq!(advice(&in_nix(&missing("oak._fast"))), "");
    assert_eq!(advice(&poudriere("build", &missing("oak"))), "");
}
