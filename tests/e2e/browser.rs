//! The digest and the site in headless Chromium.

use std::process::Command;

use serde_json::{Value, json};

use crate::rig::*;

const MARKUP: &str =
    "<img src=x onerror=\"document.title='run'\"></pre><script>document.title='run'</script>";

/// Loads a file of the rig at a width, and gives what the body of an async function returns.
/// It has `page()` for the document, and `await follow(link)`.
fn in_browser(rig: &Rig, file: &str, width: u32, script: &str) -> Value {
    let harness = format!(
        r#"<!DOCTYPE html><iframe src="{file}" style="width:{width}px;height:800px;border:0"></iframe><script>
        const frame = document.querySelector("iframe"), page = () => frame.contentDocument;
        const follow = (link) => new Promise((done) => {{ frame.onload = done; link.click(); }});
        onload = async () => {{
            const result = await (async () => {{ {script} }})().catch(String);
            document.body.append("RESULT" + "=" + encodeURIComponent(JSON.stringify(result)) + " ");
        }};</script>"#
    );
    rig.write("harness.html", harness);
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    chromium.args([
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        "--virtual-time-budget=20000",
        "--dump-dom",
    ]);
    chromium.args(
        rustix::process::geteuid()
            .is_root()
            .then_some("--no-sandbox"),
    );
    let ran = finish(
        chromium
            .arg(format!("--user-data-dir={}", rig.path("profile").display()))
            .arg(rig.path("harness.html")),
        b"",
    );
    let result = ran
        .out
        .split("RESULT=")
        .nth(1)
        .and_then(|rest| rest.split(' ').next())
        .unwrap_or_else(|| panic!("{}{}", ran.out, ran.err));
    serde_json::from_str(&percent_encoding::percent_decode_str(result).decode_utf8_lossy()).unwrap()
}

/// Failures with markup, unbreakable text and many targets.
fn awkward() -> Rig {
    let rig = Rig::simple("reply_address = 'mute@example.org'");
    rig.receive(
        Fallout::new("misc/markup", &format!("a.c:1:1: error: {MARKUP}"))
            .linking("https://example.org/\"><script>x</script>")
            .mail(),
    );
    rig.receive(
        Fallout::new(
            &format!("misc/{}", "long".repeat(30)),
            &format!("error: {}", "x".repeat(400)),
        )
        .mail(),
    );
    for jail in 0..16 {
        for port in ["audio/one", "net/two"] {
            rig.receive(
                Fallout::new(port, "a.c:1:1: error: unknown type name 'uint32_t'")
                    .on(&format!("1{jail}powerpc64le-quarterly"))
                    .mail(),
            );
        }
    }
    rig
}

const SOUND: &str = "const sound = () => page().documentElement.scrollWidth <= frame.clientWidth && page().title != 'run' && !page().querySelector('img, body script');";

#[test]
fn a_digest_never_overflows_and_shows_markup_as_text() {
    let rig = awkward();
    rig.write("digest.html", &rig.send_now()[0].html);
    for width in [375, 1200] {
        let script = format!(
            "{SOUND} return [sound(), [...page().querySelectorAll('pre b')].map((b) => b.textContent).pop(), page().querySelectorAll('.grid .failing').length > 20];"
        );
        assert_eq!(
            in_browser(&rig, "digest.html", width, &script),
            json!([true, format!("a.c:1:1: error: {MARKUP}"), true])
        );
    }
}

#[test]
fn the_site_filters_sorts_and_links_from_a_folder() {
    let rig = awkward();
    rig.send_now();
    rig.ok("report --html site");
    let script = r#"
        const ports = () => [...page().querySelectorAll("tbody tr")].filter((row) => row.offsetHeight).map((row) => row.cells[0].textContent.slice(0, 9));
        const type = (text) => { const input = page().getElementById("filter"); input.value = text; input.dispatchEvent(new Event("input")); };
        const seen = { ranked: ports() };
        page().querySelector("th").click();
        seen.sorted = ports();
        type("UINT32 net");
        seen.filtered = ports();
        type("markup");
        await follow(page().querySelector("tbody tr:not([hidden]) a"));
        seen.headline = page().querySelector("pre b").textContent;
        seen.unsound = [];
        const pages = new Set(["index.html"]);
        for (const name of pages) {
            const link = page().createElement("a");
            link.href = name;
            await follow(link);
            if (!page().querySelector("nav") || !sound()) seen.unsound.push(name);
            for (const { attributes } of page().links) if (!attributes.href.value.includes(":")) pages.add(attributes.href.value);
        }
        return { ...seen, pages: pages.size };"#;
    let expected = json!({
        "ranked": ["audio/one", "net/two", "misc/long", "misc/mark"],
        "sorted": ["audio/one", "misc/long", "misc/mark", "net/two"],
        "filtered": ["net/two"],
        "headline": format!("a.c:1:1: error: {MARKUP}"),
        "unsound": [],
        "pages": 11,
    });
    assert_eq!(
        in_browser(&rig, "site/index.html", 375, &format!("{SOUND}{script}")),
        expected
    );
}

#[test]
fn a_filter_is_kept_in_the_address_and_finds_what_fails_only_on_one_target() {
    let rig = Rig::simple("");
    let error = |name| {
        format!(
            "{name}.c:1:1: error: {} logo@2x.png late_{name}",
            "word ".repeat(30)
        )
    };
    for (name, jail) in [
        ("narrow", "144i386-default"),
        ("both", "144i386-default"),
        ("both", "151amd64-default"),
        ("wide", "151amd64-default"),
    ] {
        rig.receive(
            Fallout::new(&format!("misc/{name}"), &error(name))
                .on(jail)
                .mail(),
        );
    }
    rig.send_now();
    rig.ok("report --html site");
    let script = r#"
        const shown = () => [...page().querySelectorAll("tbody tr")].filter((row) => row.offsetHeight);
        const ports = () => shown().map((row) => row.cells[0].textContent).sort().join(" ");
        const set = (id, choice) => Object.assign(page().getElementById(id), choice).dispatchEvent(new Event("input"));
        const load = (go) => new Promise((done) => { frame.onload = () => setTimeout(done); go(); });
        const seen = { targets: shown().some((row) => row.querySelector(".extent").innerText.includes("144i386")) };
        for (const words of ["wide.c", "late_wide", "logo@2x.png", "failure-", ""]) {
            set("filter", { value: words });
            seen[words] = shown().length;
        }
        set("on", { value: "i386" });
        seen.on = ports();
        set("only", { checked: true });
        const address = frame.contentWindow.location.href;
        await load(() => frame.contentWindow.location.reload());
        seen.reloaded = ports();
        await follow(shown()[0].querySelector("a"));
        await load(() => history.back());
        seen.back = ports();
        await load(() => (frame.src = "about:blank"));
        await load(() => (frame.src = address));
        return { ...seen, shared: ports(), sound: sound() };"#;
    let expected = json!({
        "targets": true, "wide.c": 1, "late_wide": 1, "logo@2x.png": 3, "failure-": 0, "": 3,
        "on": "misc/both misc/narrow",
        "reloaded": "misc/narrow", "back": "misc/narrow", "shared": "misc/narrow", "sound": true,
    });
    assert_eq!(
        in_browser(&rig, "site/index.html", 375, &format!("{SOUND}{script}")),
        expected
    );
}

#[test]
fn the_grid_says_when_columns_are_out_of_sight() {
    let rig = awkward();
    for jail in 0..8 {
        rig.receive(
            Fallout::new("audio/one", "error: boom")
                .on(&format!("jail{jail}"))
                .mail(),
        );
    }
    rig.send_now();
    rig.ok("report --html site");
    let script = r#"return [page().getElementById("more").offsetHeight > 0, getComputedStyle(page().querySelector("th")).position];"#;
    for (width, has_cue) in [(720, true), (1400, false)] {
        assert_eq!(
            in_browser(&rig, "site/grid.html", width, script),
            json!([has_cue, "sticky"])
        );
    }
}

#[test]
fn markup_stays_text_in_every_part_of_a_digest() {
    let rig = Rig::simple("");
    rig.receive(Fallout::new("misc/changed", &format!("a.c:1:1: error: before {MARKUP}")).mail());
    rig.send_now();
    for (port, error) in [
        ("misc/changed", format!("a.c:1:1: error: after {MARKUP}")),
        (
            "misc/one",
            "a.c:1:1: error: unused <img src=one> [-Werror,-Wunused-label]".to_owned(),
        ),
        (
            "misc/two",
            "a.c:1:1: error: unused <img src=two> [-Werror,-Wunused-label]".to_owned(),
        ),
        (
            "misc/disk",
            format!("cp: {MARKUP}: No space left on device"),
        ),
    ] {
        rig.receive(Fallout::new(port, &error).mail());
    }
    rig.write("digest.html", &rig.send_now()[0].html);
    let script = format!(
        "{SOUND} const text = page().body.textContent; return [sound(), ['before <img', 'after <img', 'src=two>', 'cp: <img'].filter((part) => !text.includes(part))];"
    );
    assert_eq!(
        in_browser(&rig, "digest.html", 375, &script),
        json!([true, []])
    );
}

/// Lists what scrolls sideways apart from excerpts, and the links that are too low to tap.
const ON_A_PHONE: &str = "const flaws = () => [...page().querySelectorAll('body *')].filter((element) =>
    (element.tagName != 'PRE' && page().defaultView.getComputedStyle(element).overflowX == 'auto' && element.scrollWidth > element.clientWidth)
    || (element.href && element.offsetHeight && element.offsetHeight < 30)
    || (element.tagName == 'PRE' && page().defaultView.getComputedStyle(element).whiteSpace != 'pre')).map((element) => element.outerHTML.slice(0, 80));";

#[test]
fn on_a_phone_only_excerpts_scroll_and_links_can_be_tapped() {
    let rig = awkward();
    rig.write("digest.html", &rig.send_now()[0].html);
    rig.ok("report --html site");
    for file in [
        "digest.html",
        "site/index.html",
        "site/grid.html",
        "site/causes.html",
        "site/maintainers.html",
    ] {
        assert_eq!(
            in_browser(&rig, file, 375, &format!("{ON_A_PHONE} return flaws();")),
            json!([]),
            "{file}"
        );
    }
}

#[test]
fn a_large_digest_names_every_port_and_its_summary_links_only_within_it() {
    let rig = Rig::simple("");
    let name = |number: u8| {
        format!(
            "{}{}",
            char::from(b'a' + number / 26),
            char::from(b'a' + number % 26)
        )
    };
    for number in 0..112 {
        let source = "    a line of source that fills the excerpt with text\n".repeat(6);
        rig.receive(
            Fallout::new(
                &format!("misc/port-{}", name(number)),
                &format!("a.c:1:1: error: broken_{}\n{source}", name(number)),
            )
            .mail(),
        );
    }
    rig.write("digest.html", &rig.send_now()[0].html);
    let script = "const text = page().body.textContent;
        const links = [...page().querySelector('.card').querySelectorAll('a')].map((link) => link.attributes.href.value);
        return [new Set(text.match(/misc\\/port-[a-z]{2}/g)).size, links.length > 3 && links.every((link) => link[0] == '#' && page().querySelector(link)), / of 112 ports/.test(text)];";
    assert_eq!(
        in_browser(&rig, "digest.html", 375, script),
        json!([112, true, true])
    );
}

#[test]
fn the_filter_finds_an_id_an_address_and_a_symbol_of_a_family() {
    let rig = Rig::simple("");
    for (port, maintainer, function) in [
        ("a/one", "john@example.org", "peek"),
        ("b/two", "john@example.net", "poke"),
    ] {
        rig.receive(
            Fallout::new(
                port,
                &format!("a.c:1:1: error: call to undeclared function '{function}'"),
            )
            .mail()
            .replace("me@FreeBSD.org", maintainer),
        );
    }
    rig.receive(Fallout::new("c/disk", "cp: a: No space left on device").mail());
    rig.send_now();
    rig.ok("report --html site");
    let id = rig.json("list --port b/two")[0]["id"].clone();
    let found = |file: &str, words: Value| {
        let script = format!(
            r#"return {words}.map((word) => {{
                const input = page().getElementById("filter");
                input.value = word;
                input.dispatchEvent(new Event("input"));
                return [...page().querySelectorAll("tbody tr:not([hidden])")].map((row) => row.cells[0].textContent).join();
            }});"#
        );
        in_browser(&rig, file, 1200, &script)
    };
    assert_eq!(
        found(
            "site/index.html",
            json!([
                id,
                "John@example.org",
                "john@ex",
                "john@example.com",
                "disk"
            ])
        ),
        json!([
            "b/two",
            "a/one",
            "a/one,b/two",
            "",
            "c/disk PROBABLY THE BUILDER"
        ])
    );
    assert_eq!(
        found(
            "site/causes.html",
            json!(["poke", "prod", "john@example.org"])
        ),
        json!([
            "implicit function declarations family",
            "",
            "implicit function declarations family"
        ])
    );
    assert_eq!(
        found("site/grid.html", json!([id, "peek", "john@example.net"])),
        json!(["b/two", "a/one", "b/two"])
    );
    assert_eq!(
        found("site/maintainers.html", json!(["john"])),
        json!(["john (of a/one),john (of b/two)"])
    );
}

#[test]
fn every_page_finds_just_one_maintainers_problems_of_any_kind() {
    let rig = Rig::new();
    rig.configure(&["ports_tree = 'ports'", FROM_MAILDIR, TO_MAILDIR, WATCH_ALL]);
    rig.write("ports/MOVED", "");
    rig.write(
        "ports/games/old/Makefile",
        "MAINTAINER=\tporter1@example.org\nEXPIRATION_DATE=2099-01-01\n",
    );
    for (port, maintainer) in [("misc/ash", "porter1"), ("misc/elm", "porter10")] {
        rig.write(
            &format!("ports/{port}/Makefile"),
            format!("MAINTAINER=\t{maintainer}@example.org\n"),
        );
        rig.receive(Fallout::new(port, "a.c:1:1: error: expected expression").mail());
    }
    rig.send_now();
    rig.ok("report --html site");
    let script = r#"
        const input = page().getElementById("filter");
        Object.assign(input, { value: "porter1" }).dispatchEvent(new Event("input"));
        const rows = [...page().querySelectorAll("tbody tr")].filter((row) => row.offsetHeight);
        return rows.map((row) => row.cells[0].textContent);"#;
    for (page, rows) in [
        ("index", &["misc/ash", "games/old EXPIRES"][..]),
        ("grid", &["misc/ash"]),
        ("missing", &["games/old EXPIRES"]),
        ("maintainers", &["porter1"]),
    ] {
        assert_eq!(
            in_browser(&rig, &format!("site/{page}.html"), 375, script),
            json!(rows),
            "{page}"
        );
    }
}

#[test]
fn a_place_gives_the_same_ports_in_the_list_and_in_the_grid() {
    let rig = Rig::simple("");
    for (port, jail) in [
        ("misc/narrow", "144i386-default"),
        ("misc/both", "144i386-default"),
        ("misc/both", "151amd64-default"),
    ] {
        rig.receive(
            Fallout::new(port, "a.c:1:1: error: expected expression")
                .on(jail)
                .mail(),
        );
    }
    rig.send_now();
    rig.ok("report --html site");
    let script = r#"
        const input = page().getElementById("filter");
        Object.assign(input, { value: "both jails" }).dispatchEvent(new Event("input"));
        const rows = [...page().querySelectorAll("tbody tr")].filter((row) => row.offsetHeight);
        return rows.map((row) => row.cells[0].textContent);"#;
    for page in ["site/index.html", "site/grid.html"] {
        assert_eq!(
            in_browser(&rig, page, 375, script),
            json!(["misc/both"]),
            "{page}"
        );
    }
}
