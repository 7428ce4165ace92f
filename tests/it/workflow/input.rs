use crate::model::site::broken_site;
use crate::support::Project;

const JOURNEY: &str = "[[journey]]\nname = \"café\"\nsteps = [{ goto = \"/\" }, { expect_text = \"Zoë\" }]\n";

fn site() -> Project {
    Project::new(&[
        ("proofloop.toml", "[app]\nstatic = \".\"\n"),
        ("acceptance/a.toml", JOURNEY),
        ("index.html", "<meta charset=utf-8><p>Zoë"),
    ])
}

#[test]
fn a_mistake_exits_2_with_its_place_and_cause() {
    let unset = JOURNEY.replace("Zoë", "{{env.NOT_SET}}");
    let huge = format!("# {}", "x".repeat(2 << 20));
    for (file, text, words) in [
        ("proofloop.toml", "[app]\nstatc = \".\"", "proofloop.toml:2:1: unknown key `statc`; did you mean `static`?"),
        ("proofloop.toml", "[app]\nstatic = \"www\"", "proofloop.toml:2:10: there is no folder www"),
        ("proofloop.toml", "[app]\n", "needs `static`"),
        ("proofloop.toml", "[app]\nstatic = \".\"\nsecrets = [\"NOT_SET\"]", ":3:11: the secret NOT_SET is unset"),
        ("proofloop.toml", &huge, "larger than the limit of 1 MB"),
        ("acceptance/a.toml", "", "there are no journeys in acceptance"),
        ("acceptance/a.toml", &unset, "a.toml:3:26: the secret NOT_SET is unset"),
        ("acceptance/b.toml", JOURNEY, "b.toml:2:8: duplicate journey name `café`; it is also at acceptance/a.toml:2"),
        (".env", "A=1\nB", ".env:2: write each line as NAME=value"),
    ] {
        let project = site();
        project.write(file, text);
        assert_eq!(project.run(&["check", "--json"]).exits(2).says(words).json()["status"], "error");
    }
    site().run(&["check", "--journey", "cafe"]).exits(2).says("did you mean `café`");
    site().run(&["repair"]).exits(2).says("no file may be edited");
    Project::new(&[]).run(&["check"]).exits(2).says("`proofloop init` writes one");
}

#[test]
fn files_work_as_windows_saves_them() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let project = site();
    project.write("proofloop.toml", "\u{feff}[app]\r\nstatic = \".\"\r\n");
    project.write("acceptance/a.toml", utf16(&JOURNEY.replace("Zoë", "{{env.WHO}}").replace('\n', "\r\n")));
    project.write(".env", b"\r\nexport WHO = \"Zo\xEB\"\r\n");
    assert_eq!(project.run(&["check", "--json"]).exits(0).json()["baseline"]["journeys"][0]["name"], "café");
}

#[test]
fn an_app_that_will_not_start_exits_3_with_its_last_lines() {
    let project = site();
    project.write("proofloop.toml", "[app]\nstart = \"echo no database at $((6 * 7)) >&2; exit 4\"\n");
    assert_eq!(project.run(&["check", "--json"]).exits(3).says("no database at 42").json()["status"], "error");
}

#[test]
fn a_missing_browser_says_how_to_get_one() {
    broken_site("").run_with(&["check"], &[("PROOFLOOP_CHROMIUM", "/no/such/browser")]).exits(3).says("install");
}
