//! `review` with no model.

use std::fs;

use super::{listed, picnic};
use crate::support::Project;

#[test]
fn each_regression_comes_once_with_its_journey_pictures_and_hunk() {
    let project = picnic();
    project.replace("index.html", "Packing list", "Hamper <i>contents</i>");
    project.replace("list.js", "* 150", "* 15");
    project.replace("list.js", "if (!dish)", "if (dish === null)");
    let out = project.beside("out");
    let report = project.run(&["review", "--base", "HEAD", "--json", "--out", out.to_str().unwrap()]).exits(1).json();
    let [weight, guard] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };

    assert!(weight["description"].as_str().unwrap().contains(r#""Weight: 215 g" where it showed "Weight: 350 g""#));
    assert_eq!((&weight["file"], &weight["line"]), (&"list.js".into(), &12.into()));
    assert_eq!(weight["steps"].as_array().unwrap().len(), 4, "{weight}");
    assert!(guard["description"].as_str().unwrap().contains("now accepts an empty Dish"), "{guard}");
    assert!(guard["hunk"].as_str().unwrap().contains("+  if (dish === null)"), "{guard}");
    assert!(listed(&report, "changes").iter().any(|change| change.as_str().unwrap().contains("Hamper contents")));
    let page = fs::read_to_string(out.join("report.html")).unwrap();
    for finding in [weight, guard] {
        assert!(page.contains(finding["name"].as_str().unwrap()));
        for side in ["before", "after"] {
            assert!(out.join(finding[side]["file"].as_str().unwrap()).is_file());
        }
        let file = finding["journey_file"].as_str().unwrap();
        project.write(&file.replace("findings", "acceptance"), fs::read(out.join(file)).unwrap());
    }

    assert_eq!(project.run(&["check", "--json"]).exits(1).json()["baseline"]["passed"], 0);
    project.git(&["checkout", "--", "list.js"]);
    project.run(&["check"]).exits(0);
}

#[test]
fn a_redesign_is_a_change_and_fails_nothing_even_with_one_tab() {
    let project = picnic();
    project.replace("index.html", "<button>Pack", "<button class=\"big\">Take it along");
    project.replace("index.html", "<nav><a href=\"about.html\">About</a></nav>\n", "");
    project.replace("index.html", "<ul></ul>", "<div><ul></ul></div>\n<p>Basket: 90 g</p>");
    project.replace("list.js", "200 + dishes", "290 + dishes");
    let report = project.run(&["review", "--base", "HEAD", "--json", "--jobs", "1"]).exits(0).json();
    assert!(report["summary"].as_str().unwrap().starts_with("Nothing proved"), "{}", report["summary"]);
    let changes = report["change_review"]["changes"].to_string();
    for wanted in ["Take it along", "About", "Weight: 290 g"] {
        assert!(changes.contains(wanted), "no {wanted} in {changes}");
    }
}

#[test]
fn a_review_that_runs_none_of_the_changed_code_is_inconclusive() {
    let server = "import http.server, os\n\ndef refund(amount):\n    return amount\n\n\
        class Page(http.server.SimpleHTTPRequestHandler):\n    def do_GET(self):\n        super().do_GET()\n\n\
        http.server.HTTPServer(('127.0.0.1', int(os.environ['PORT'])), Page).serve_forever()\n";
    let project = Project::new(&[
        ("proofloop.toml", "app.start = 'python3 server.py'"),
        ("server.py", server),
        ("index.html", "<h1>Till</h1><script src='till.js'></script>"),
        ("till.js", "document.title = 'Till';\n"),
        ("admin.js", "alert(1);\n"),
    ]);
    project.commit("Base");
    project.replace("server.py", "return amount", "return -amount");
    project.replace("admin.js", "1", "2");
    let review = ["review", "--base", "HEAD", "--json"];
    let report = project.run(&review).exits(1).says("reached none of the code").json();
    assert_eq!(report["status"], "inconclusive");

    project.replace("server.py", "super().do_GET()", "return super().do_GET()");
    project.replace("till.js", "'Till'", "'Till'.trim()");
    let report = project.run(&review).exits(0).says("seen to run in 2 of 4 places").json();
    assert_eq!(report["change_review"]["reach"]["not_run"], serde_json::json!(["admin.js:1", "server.py:4"]));
}

#[test]
fn a_control_that_is_gone_was_meant_to_go_only_if_the_hunk_that_causes_it_says_so() {
    let project = picnic();
    project.write("about.html", "<h1>About</h1>\n<p>Since <b>1999</b></p>\n");
    project.write("menu.js", "const stage = 2;\n\n\nif (stage < 2) document.querySelector('nav').remove();\n");
    project.write("index.html", project.read("index.html") + "<script src='menu.js'></script>\n");
    project.commit("Base");
    project.replace("about.html", "<b>1999</b>", "1999");
    project.replace("menu.js", "stage = 2", "stage = 1");
    let report = project.run(&["review", "--base", "HEAD", "--json"]).exits(1).json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["description"].as_str().unwrap().contains("About") && finding["file"] == "menu.js", "{finding}");
    assert!(!report["change_review"]["changes"].to_string().contains("was removed"));
}

#[test]
fn a_login_flow_leads_to_the_pages_behind_it() {
    let project = Project::copy_of("cases/sites/notes");
    let flow = r#"[[flow]]
name = "sign_in"
steps = [
  { goto = "/login" },
  { fill = { label = "Username" }, value = "ada" },
  { fill = { label = "Password" }, value = "{{env.PHRASE}}" },
  { click = { role = "button", name = "Sign in" } },
]"#;
    project.write("acceptance/journeys.toml", flow);
    project.commit("Base");
    project.replace("server.py", "note.update(title=title, body=body)", "note.update(body=body)");
    let ran = project.run_with(&["review", "--base", "HEAD", "--json"], &[("PHRASE", "demo-ada")]).exits(1);
    assert!(!ran.stdout.contains("demo-ada") && !ran.stderr.contains("demo-ada"));
    let report = ran.json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["description"].as_str().unwrap().contains("which the user typed"), "{finding}");
    assert!(finding["steps"].to_string().contains("{{env.PHRASE}}"), "{finding}");
}

#[test]
fn a_finding_goes_on_to_a_proved_fix() {
    let project = picnic();
    project.replace("index.html", "about.html", "about-us.html");
    let report = project.run(&["review", "--base", "HEAD", "--repair", "--json"]).exits(0).json();
    assert_eq!(report["status"], "verified_awaiting_human_approval");
    assert_eq!(listed(&report, "findings").len(), 1);
    assert_eq!(report["review"]["changed_files"][0], "index.html");
    assert!(project.read("index.html").contains("about-us.html"));
}

#[test]
fn a_limit_that_only_a_variation_of_the_teams_journey_meets_is_found() {
    let page = "<h1>Ferry</h1><form><label>Kod <input id=kod></label><label>Ton <input id=ton></label><button>Pris</button>\
        </form><p id=pris></p><script src=ferry.js></script>";
    let script = "const HEAVY = 37;\ndocument.forms[0].onsubmit = (event) => {\n  event.preventDefault();\n  \
        pris.textContent = kod.value !== 'Ö7' ? 'Fel kod' : `${ton.value >= HEAVY ? 900 : 500} kr`;\n};\n";
    let journey = r#"[[journey]]
name = "light"
steps = [
  { goto = "/" },
  { fill = { label = "Kod" }, value = "Ö7" },
  { fill = { label = "Ton" }, value = "2" },
  { click = { role = "button" } },
  { expect_text = "500 kr" },
]"#;
    let project = Project::new(&[
        ("proofloop.toml", "app.static = '.'\ngate.allow = ['*.js']\nrepair.repeats = 2\n"),
        ("index.html", &format!("<meta charset=utf-8>{page}")),
        ("ferry.js", script),
        ("acceptance/ferry.toml", journey),
    ]);
    project.commit("Base");
    project.replace("ferry.js", ">= HEAVY", "> HEAVY");
    let report = project.run(&["review", "--base", "HEAD", "--max-actions=60", "--json"]).exits(1).json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["description"].as_str().unwrap().contains(r#""500 kr" where it showed "900 kr""#), "{finding}");
    assert!(finding["steps"].to_string().contains("37"), "{finding}");
}

#[test]
fn a_next_page_that_forgets_its_filter_is_found_behind_a_sign_in_in_any_language() {
    let page = r#"<meta charset=utf-8><body><script src=shelf.js></script>"#;
    let script = r#"const query = new URLSearchParams(location.search);
const kind = query.get("druh") ?? "", page = Number(query.get("strana") ?? 0);
const books = ["Alfa", "Bravo", "Cesta", "Delta", "Echo", "Fialka"].filter((_, at) => !kind || at % 2);
const next = `?druh=${kind}&strana=${page + 1}`;
document.body.innerHTML = localStorage.user
  ? `<form><select name=druh aria-label=Druh><option value="">Vše<option>Básně</select><button>Ukaž</button></form>
     <ul>${books.slice(page * 2, page * 2 + 2).map((book) => `<li>${book}`).join("")}</ul><a href="${next}">Další</a>`
  : `<form onsubmit="localStorage.user = this.heslo.value === 'tajné' ? 1 : ''">
     <label>Heslo <input id=heslo type=password></label><button>Vstup</button></form>`;
"#;
    let flow = r#"[[flow]]
name = "vstup"
steps = [{ goto = "/" }, { fill = { label = "Heslo" }, value = "tajné" }, { click = { role = "button" } }]"#;
    let project = Project::new(&[
        ("proofloop.toml", "app.static = '.'\nrepair.repeats = 2\n"),
        ("index.html", page),
        ("shelf.js", script),
        ("acceptance/shelf.toml", flow),
    ]);
    project.commit("Base");
    project.replace("shelf.js", "?druh=${kind}&strana", "?strana");
    let report = project.run(&["review", "--base", "HEAD", "--json"]).exits(1).json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["steps"].to_string().contains("druh=B") && finding["line"] == 4, "{finding}");
}

#[test]
fn a_result_that_comes_back_from_before_the_base_is_withheld_and_any_other_is_a_finding() {
    let project = picnic();
    let good = project.git(&["rev-parse", "--short", "HEAD"]);
    project.replace("list.js", "* 150", "* 15");
    project.commit("Slip");
    project.replace("list.js", "* 15", "* 150");
    let review = ["review", "--base", "HEAD", "--max-actions=12", "--json"];
    let report = project.run(&review).exits(0).json();
    let withheld = report["change_review"]["withheld"].to_string();
    assert!(withheld.contains(&format!("it did the same at {}", good.trim())), "{withheld}");

    project.replace("list.js", "* 150", "* 17");
    assert_eq!(listed(&project.run(&review).exits(1).json(), "findings").len(), 1);
}

#[test]
fn a_new_required_field_is_a_change_in_the_variations_too() {
    let project = picnic();
    project.replace("index.html", " novalidate", "");
    project.commit("Let the browser check the form");
    project.replace("index.html", "<button>Pack", "<label>Cook <input name=cook required></label><button>Pack");
    let report = project.run(&["review", "--base", "HEAD", "--max-actions=24", "--json"]).exits(0).json();
    assert!(report["change_review"]["changes"].to_string().contains("has a new field"), "{}", report["change_review"]);
}

#[test]
fn a_form_that_wants_numbers_is_sent_again_and_its_new_destination_needs_evidence() {
    let script = r#"const next = new URLSearchParams("dal=/diky.html");
document.forms[0].onsubmit = (event) => {
  event.preventDefault();
  if (Number(delka.value) > 0) location = next.get("dal") ?? "/jinde.html";
  else chyba.textContent = "Zadejte délku";
};
"#;
    let page =
        "<meta charset=utf-8><form><label>Délka <input id=delka></label><button>Ulož</button></form><p id=chyba></p>";
    let project = Project::new(&[
        ("proofloop.toml", "app.static = '.'\nrepair.repeats = 2\n"),
        ("index.html", &format!("{page}<script src=form.js></script>")),
        ("form.js", script),
        ("diky.html", "<h1>Hotovo</h1>"),
        ("jinde.html", "<h1>Jinde</h1>"),
    ]);
    project.commit("Base");
    let review = ["review", "--base", "HEAD", "--max-actions=12", "--json"];
    project.replace("form.js", "dal=/diky", "dal=/jinde");
    project.run(&review).exits(0).says("now leads to /jinde");

    project.replace("form.js", "dal=/jinde", "dale=/diky");
    let report = project.run(&review).exits(1).json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["description"].as_str().unwrap().contains("now leads to /jinde"), "{finding}");
}

#[test]
fn a_rows_action_is_given_to_several_rows() {
    let row = |name| format!("<li>{name} <button onclick='take(this)'>Take</button>");
    let page =
        format!("<ul>{}</ul><p id=sum></p><script src=sum.js></script>", ["Oak", "Elm", "Ash"].map(row).concat());
    let script = "const taken = new Set();\nconst take = (button) => {\n  sum.textContent = `${taken.add(button).size} trees`;\n};\n";
    let project = Project::new(&[("proofloop.toml", "app.static = '.'"), ("index.html", &page), ("sum.js", script)]);
    project.commit("Base");
    project.replace("sum.js", "taken.add(button).size", "Math.min(2, taken.add(button).size)");
    project.run(&["review", "--base", "HEAD", "--max-actions=20"]).exits(1).says(r#"expect_text = "3 trees""#);
}

#[test]
fn a_form_that_forgets_its_records_value_is_found_and_pages_counted_from_one_are_not() {
    let script = r#"const query = new URLSearchParams(location.search), FIRST = 0;
const fish = ["Pike", "Carp", "Bream", "Perch"], page = Number(query.get("p") ?? FIRST) - FIRST;
const row = (name) => `<li>${name} <a href="edit.html?name=${name}">Edit</a>`;
document.body.innerHTML = `<ul>${fish.slice(page * 2, page * 2 + 2).map(row).join("")}</ul>`
  + (page ? "" : `<a href="/?p=${FIRST + 1}">Next</a>`);
"#;
    let form = "<label>Kind <select id=kind><option>Eel<option>Pike<option>Carp<option>Bream<option>Perch</select></label>\n\
        <script>\nkind.value = new URLSearchParams(location.search).get('name') ?? 'Eel';\n</script>";
    let project = Project::new(&[
        ("proofloop.toml", "app.static = '.'\nrepair.repeats = 2\n"),
        ("index.html", "<body><script src=list.js></script>"),
        ("list.js", script),
        ("edit.html", form),
    ]);
    project.commit("Base");
    project.replace("list.js", "FIRST = 0", "FIRST = 1");
    project.replace("edit.html", "get('name')", "get('id')");
    let report = project.run(&["review", "--base", "HEAD", "--max-actions=40", "--json"]).exits(1).json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["description"].as_str().unwrap().contains(r#"has "Eel" in the list "Kind""#), "{finding}");
}

#[test]
fn a_record_that_another_user_can_now_open_is_found() {
    let server = r#"import http from "node:http";
const owners = { 1: "ann", 2: "bob" };
http.createServer((request, response) => {
  const url = new URL(request.url, "http://app"), id = url.pathname.split("/")[2];
  const user = url.searchParams.get("user") ?? request.headers.cookie?.slice(5);
  const send = (status, page) =>
    response.writeHead(status, { "content-type": "text/html", ...(user && { "set-cookie": `user=${user}` }) }).end(page);
  if (!user) return send(200, "<form><input name=user aria-label=User><input type=password aria-label=Password><button>Enter</button></form>");
  const link = (text) => `<li><a href="/bill/${user === "ann" ? 1 : 2}">${text}</a>`;
  if (!id) return send(200, `<ul>${link("March")}${link("April")}</ul>`);
  if (owners[id] !== user) return send(403, "<h1>Not yours</h1>");
  send(200, `<h1>Bill of ${owners[id]}</h1>`);
}).listen(process.env.PORT, "127.0.0.1");
"#;
    let flow = |user: &str| {
        format!(
            "[[flow]]\nname = '{user}'\nsteps = [{{ goto = '/' }}, {{ fill = {{ label = 'User' }}, value = '{user}' }}, \
             {{ fill = {{ label = 'Password' }}, value = 'demo' }}, {{ click = {{ role = 'button' }} }}]\n"
        )
    };
    let project = Project::new(&[
        ("proofloop.toml", "app.start = 'node server.mjs'\nrepair.repeats = 2\n"),
        ("server.mjs", server),
        ("acceptance/users.toml", &(flow("ann") + &flow("bob"))),
    ]);
    project.commit("Base");
    project.replace("server.mjs", "owners[id] !== user", "!owners[id]");
    project.run(&["review", "--base", "HEAD", "--max-actions=12"]).exits(1).says("/bill/1").says("Not yours");
}

#[test]
fn a_star_that_a_reload_forgets_is_found_and_a_new_first_order_is_not() {
    let script = r#"let starred = localStorage.starred === "true";
const names = ["Plum", "Apple", "Fig"];
const show = () => (document.querySelector("ul").innerHTML =
  names.filter((name) => name.includes(search.value)).map((name) => `<li>${name}`).join(""));
(search.oninput = show)();
star.ariaPressed = starred;
star.onclick = () => (localStorage.starred = star.ariaPressed = starred = !starred);
"#;
    let page = "<input id=search type=search aria-label=Search><button id=star>Star</button><ul></ul><script src=a.js></script>";
    let project = Project::new(&[("proofloop.toml", "app.static = '.'"), ("index.html", page), ("a.js", script)]);
    project.commit("Base");
    project.replace("a.js", r#""Fig"]"#, r#""Fig"].sort()"#);
    project.replace("a.js", "(localStorage.starred =", "(localStorage.stared =");
    let report = project.run(&["review", "--base", "HEAD", "--max-actions=20", "--json"]).exits(1).json();
    let [finding] = listed(&report, "findings") else { panic!("{}", report["change_review"]) };
    assert!(finding["description"].as_str().unwrap().contains(r#""Star" switched the other way"#), "{finding}");
}

#[test]
fn a_form_that_asks_first_is_sent_with_a_yes() {
    let page = "<form onsubmit='return order(this)'><label>Cake <input name=cake required></label>\
        <label>Town <input name=town required></label><button>Order</button></form><p id=note></p>\
        <script src=order.js></script>";
    let script = "function order(form) {\n  if (!confirm('Sure?')) return false;\n  \
        note.textContent = `On its way to ${form.town.value}`;\n  return false;\n}\n";
    let project = Project::new(&[("proofloop.toml", "app.static = '.'"), ("index.html", page), ("order.js", script)]);
    project.commit("Base");
    project.replace("order.js", "form.town", "form.city");
    project.run(&["review", "--base", "HEAD", "--max-actions=10"]).exits(1).says(r#"dialog = "accept""#);
}
