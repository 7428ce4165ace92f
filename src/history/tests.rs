//! The narrowing on real repositories, with a rule over the files' text in place of the browser.

use super::*;
use crate::source::testing::Project;

struct Rule<'a, F> {
    source: &'a Source,
    changes: &'a Changes,
    holds: F,
    trials: usize,
}

impl<F: Fn(&Source) -> bool> Oracle<Hunk> for Rule<'_, F> {
    async fn try_out(&mut self, undone: &[Hunk]) -> Result<Answer> {
        if self.changes.breaks_syntax(undone) {
            return Ok(Answer::Breaks);
        }
        self.trials += 1;
        let holds = (self.holds)(&self.source.with(&self.changes.overwrites(undone)));
        Ok(if holds { Answer::Enough } else { Answer::NotEnough })
    }
}

struct Found {
    /// The files that the reversal changes.
    reference: Vec<String>,
    /// The files that the first offer changes, or `None` if no edit can undo the cause.
    focused: Option<Vec<String>>,
    /// The same for the needed tokens and their twins.
    repaired: Option<Vec<String>>,
    wider: Vec<Option<Vec<String>>>,
    description: String,
    trials: usize,
}

fn found(then: &[(&str, &str)], now: &[(&str, &str)], holds: impl Fn(&Source) -> bool) -> Found {
    let mut project = Project::new(then);
    project.config.gate.allow = vec!["*.js".into(), "*.html".into(), "*.py".into()];
    project.commit();
    then.iter().for_each(|(path, _)| std::fs::remove_file(project.config.folder.join(path)).unwrap());
    now.iter().for_each(|(path, text)| project.write(path, text));
    let source = project.source();
    let mut changes = Changes::new(&project.config, &source, &overwrites_to(&project.config, "HEAD").unwrap());
    changes.aim(&[], None);
    let mut rule = Rule { source: &source, changes: &changes, holds, trials: 0 };
    let reversal = futures::executor::block_on(Reversal::find(&changes, &mut rule)).unwrap();
    let parts = futures::executor::block_on(reversal.parts(&changes, &mut rule)).unwrap();
    let edited = |undone: &Vec<Hunk>| {
        let mut config = project.config.clone();
        (config.gate.max_edits, config.gate.max_chars) = (99, 9999);
        let files = crate::gate::judge(&config, &source, &changes.edits(&source, undone)?).unwrap().overwrites();
        Some(files.into_iter().map(|file| String::from_utf8(file.bytes.unwrap()).unwrap()).collect())
    };
    let reference = changes.overwrites(&reversal.for_reference(&changes)).into_iter().filter_map(|file| file.bytes);
    Found {
        reference: reference.map(|bytes| String::from_utf8(bytes).unwrap()).collect(),
        focused: edited(&parts.focused),
        repaired: parts.smaller.last().and_then(edited),
        wider: reversal.wider(&changes).iter().map(edited).collect(),
        description: changes.describe(&parts.least),
        trials: rule.trials,
    }
}

fn text(source: &Source, path: &str) -> String {
    source.file(path).map(|file| file.text.clone()).unwrap_or_default()
}

#[test]
fn a_bug_inside_a_reworked_line_is_undone_and_the_rename_around_it_is_kept() {
    let then = "let n = load();\nkeep();\nif (n >= 1) show('a');\nkeep();\nsave(n);\n";
    let now = "let count = load();\r\nkeep();\r\n// Why.\r\nif (count > 1) show('b');\r\nkeep();\r\nsave(count);\r\n";
    let found = found(&[("a.js", then)], &[("a.js", now)], |source| {
        let text = text(source, "a.js");
        text.contains(">= 1") && matches!(text.matches("count").count(), 0 | 3)
    });
    assert_eq!(found.repaired.unwrap(), [now.replace("> 1", ">= 1")]);
    assert_eq!(found.description, "`=` was removed at a.js:4");
}

#[test]
fn a_rename_in_fifty_places_costs_few_trials() {
    let file = |name: &str, bound: &str| {
        let uses =
            |range: std::ops::Range<u8>| range.map(|it| format!("use({name});\nkeep({it});\n")).collect::<String>();
        format!("{}check({name} {bound} 1);\n{}", uses(0..30), uses(30..50))
    };
    let found = found(&[("a.js", &file("old", "<"))], &[("a.js", &file("fresh", ">"))], |source| {
        let text = text(source, "a.js");
        text.contains("< 1") && text.contains("old") != text.contains("fresh")
    });
    assert_eq!(found.repaired.unwrap(), [file("fresh", "<")]);
    assert!(found.trials <= 8, "{}", found.trials);
}

#[test]
fn a_moved_line_is_moved_back_and_not_doubled() {
    let (then, now) = ("setUp();\na();\nb();\nc();\n", "a();\nb();\nc();\nsetUp();\n");
    let found = found(&[("a.js", then)], &[("a.js", now)], |source| text(source, "a.js").starts_with("setUp"));
    assert_eq!(found.repaired.unwrap(), [then]);
}

#[test]
fn a_bug_that_came_in_beside_a_new_function_goes_and_the_function_stays() {
    let now = "a();\nstop();\nfunction extra() {\n  return 1;\n}\nb();\n";
    let found = found(&[("a.js", "a();\nb();\n")], &[("a.js", now)], |source| !text(source, "a.js").contains("stop"));
    assert_eq!(found.focused.unwrap(), [now.replace("stop();\n", "")]);
}

#[test]
fn a_slip_in_an_attribute_comes_back_without_the_markup_around_it() {
    for (path, opening, closing) in
        [("a.js", "function Form() {\n  return <p>\n", "</p>;\n}\n"), ("a.html", "<p>\n", "</p>\n")]
    {
        let then = format!("{opening}<input name=\"cups\" type=\"number\" class=\"wide\" />\n{closing}");
        let now = format!(
            "{opening}<b>Order</b>\n<input name=\"mugs\" type=\"number\" class=\"wide\" min=\"1\" />\n{closing}"
        );
        let found = found(&[(path, &then)], &[(path, &now)], |source| text(source, path).contains("cups"));
        assert_eq!(found.focused.unwrap(), [now.replace("mugs", "cups")], "{}", found.description);
        assert_eq!(found.reference, [now.replace("mugs", "cups")]);
    }
}

#[test]
fn a_bug_in_a_renamed_file_is_undone_under_the_new_name() {
    let then = [("index.html", "<script src=cart.js></script>"), ("cart.js", "a();\nb();\nadd(1);\n")];
    let now = [("index.html", "<script src=basket.js></script>"), ("basket.js", "a();\nb();\nadd(2);\n")];
    let found = found(&then, &now, |source| {
        let loaded = if text(source, "index.html").contains("cart") { "cart.js" } else { "basket.js" };
        text(source, loaded).contains("add(1)")
    });
    assert_eq!(found.repaired.unwrap(), ["a();\nb();\nadd(1);\n"]);
}

#[test]
fn a_rename_that_left_a_reference_behind_is_followed() {
    let page = "<link href='/css/site.css'><link href='/css/my-site.css'>";
    let (then, now) =
        ([("index.html", page), ("css/site.css", "a {}")], [("index.html", page), ("css/main.css", "a {}")]);
    let found = found(&then, &now, |source| source.contains("css/site.css"));
    assert_eq!(found.repaired.unwrap(), [page.replace("/site", "/main")]);
    assert_eq!(found.description, "css/site.css was renamed to css/main.css");
}

#[test]
fn a_cause_outside_the_allowlist_is_named_but_not_undone() {
    let (then, now) = ([("a.js", "a();"), ("prices.json", "[12]")], [("a.js", "b();"), ("prices.json", "[21]")]);
    let found = found(&then, &now, |source| text(source, "prices.json") == "[12]");
    assert_eq!((found.repaired, found.description.as_str()), (None, "`12` became `21` at prices.json:1"));
}

#[test]
fn the_reversal_takes_back_the_whole_function_and_keeps_the_one_beside_it() {
    let file = |parts: &str, limit: u8, greeting: &str| {
        format!(
            "def allowed(lookup):\n    parts = {parts}\n    log(lookup)\n    return len(parts) < {limit}\n\n\n\
             def greet():\n    log(1)\n    return '{greeting}'\n"
        )
    };
    let (then, now) = (file("split(lookup)", 2, "Hi"), file("[lookup]", 3, "Hello"));
    let found = found(&[("a.py", &then)], &[("a.py", &now)], |source| text(source, "a.py").contains("split"));
    assert_eq!(found.reference, [file("split(lookup)", 2, "Hello")]);
    assert_eq!(found.focused.unwrap(), found.reference);
    assert_eq!(found.wider, [Some(vec![then])]);
}

#[test]
fn a_slip_made_in_two_files_is_taken_back_in_both_though_the_journey_meets_one() {
    let then = [("a.js", "if (size >= 5) free();\n"), ("b.js", "show(n >= max);\nkeep();\ntitle('Cart');\n")];
    let now = [("a.js", "if (size > 5) free();\n"), ("b.js", "show(n > max);\nkeep();\ntitle('Basket');\n")];
    let found = found(&then, &now, |source| text(source, "a.js").contains(">="));
    assert_eq!(found.reference, [then[0].1, "show(n >= max);\nkeep();\ntitle('Basket');\n"]);
    assert_eq!(found.repaired.unwrap(), found.reference);
}

#[test]
fn a_hunk_that_the_rest_of_the_function_needs_is_taken_back_with_it() {
    let file = |unit: &str, factor: u8, sign: char| {
        format!(
            "const unit = {unit};\n\nfunction f(a) {{\n  a *= {factor};\n  keep();\n  return a {sign} 1;\n}}\nlast({sign:?});\n"
        )
    };
    let (then, now) = (file("1", 100, '+'), file("100", 7, '-').replace("'-'", "0"));
    let found = found(&[("a.js", &then)], &[("a.js", &now)], |source| {
        let text = text(source, "a.js");
        text.contains("a + 1") && text.contains("unit = 1;") == text.contains("*= 100")
    });
    assert_eq!(found.reference, [then.replace("'+'", "0")]);
}

#[test]
fn rewritten_lines_are_never_spliced() {
    let (then, now) = ("const sum = net + tax;\nshow(sum);\n", "render(format(gross, 2));\n");
    let found = found(&[("a.js", then)], &[("a.js", now)], |source| text(source, "a.js").contains("tax"));
    assert_eq!(found.repaired.unwrap(), [then]);
}

#[test]
fn a_line_does_not_come_back_without_the_rewrite_of_the_variable_that_it_tests() {
    let file = |step: &str, test: &str| {
        format!("def allowed(lookup):\n    parts = []\n    {step}\n    log(lookup)\n    return {test}\n")
    };
    let then = file("for it in lookup: parts.append(it)", "len(parts) <= 1");
    let now = file("parts += related(lookup)", "not parts");
    let found = found(&[("a.py", &then)], &[("a.py", &now)], |source| text(source, "a.py").contains("<= 1"));
    assert_eq!((found.focused, found.repaired), (Some(vec![then]), None));
}

/// Twenty templates that a release has restyled, beside these files.
fn release(then: &[(&str, &str)], now: &[(&str, &str)], last_action: &[&str]) -> (Project, Changes) {
    let template = |style: &str| format!("<p class={style}>\n<hr>\n<b class={style}>\n<hr>\n<i class={style}>\n");
    let project = Project::new(then);
    let restyle = |style| (0..20).for_each(|number| project.write(&format!("page{number}.html"), template(style)));
    restyle("plain");
    project.commit();
    restyle("fancy");
    now.iter().for_each(|(path, text)| project.write(path, text));
    let mut changes =
        Changes::new(&project.config, &project.source(), &overwrites_to(&project.config, "HEAD").unwrap());
    changes.aim(&[], Some(&Footprint::of_reads(&[], last_action)));
    assert!(changes.is_release());
    (project, changes)
}

/// The files that the reversal changes, and the trials that it took.
fn reversed(project: &Project, changes: &Changes, holds: impl Fn(&Source) -> bool) -> (Vec<(String, String)>, usize) {
    let source = project.source();
    let mut rule = Rule { source: &source, changes, holds, trials: 0 };
    let reversal = futures::executor::block_on(Reversal::find(changes, &mut rule)).unwrap();
    let files = changes.overwrites(&reversal.hunks).into_iter();
    (files.map(|file| (file.path, String::from_utf8(file.bytes.unwrap()).unwrap())).collect(), rule.trials)
}

#[test]
fn in_a_release_what_the_last_action_uses_is_undone_first_and_a_like_token_elsewhere_stays() {
    let then = [("z-cart.js", "if (size >= 5) free();\n"), ("z-list.js", "page(size >= 9, 'a');\n")];
    let now = [("z-cart.js", "if (size > 5) free();\n"), ("z-list.js", "page(size > 9, 'b');\n")];
    let (project, changes) = release(&then, &now, &["z-cart.js"]);
    let (files, trials) = reversed(&project, &changes, |source| text(source, "z-cart.js").contains(">="));
    assert_eq!(files, [(then[0].0.into(), then[0].1.into())]);
    assert!(trials <= 2, "{trials}");
}

#[test]
fn in_a_release_earlier_code_gets_its_helper_back_and_a_new_helper_stays_for_its_other_users() {
    let cart = |call: &str| format!("function total(cart) {{\n  return {call}(cart);\n}}\n");
    let helper = |name: &str| format!("function {name}(cart) {{\n  return cart.sum;\n}}\n");
    let (old_cart, old_helper, new_cart, new_helper) = (cart("gross"), helper("gross"), cart("net"), helper("net"));
    let then = [("cart.js", &*old_cart), ("old.js", &*old_helper), ("new.js", "\n"), ("tax.js", "tax(0);\n")];
    let now = [("cart.js", &*new_cart), ("old.js", "\n"), ("new.js", &*new_helper), ("tax.js", "tax(net(1));\n")];
    let (project, changes) = release(&then, &now, &["cart.js"]);
    let (files, _) = reversed(&project, &changes, |source| text(source, "cart.js").contains("gross"));
    assert_eq!(files, [("cart.js".into(), old_cart), ("old.js".into(), old_helper)]);
}

#[test]
fn in_a_release_a_name_does_not_go_without_its_uses() {
    let then = [("base.html", "{% block menu %}\n"), ("home.html", "<h1>\n{% block menu %}\n")];
    let now = [("base.html", "{% block top-menu %}\n"), ("home.html", "<h2>\n{% block top-menu %}\n")];
    let (project, changes) = release(&then, &now, &["base.html"]);
    let (files, _) = reversed(&project, &changes, |source| !text(source, "base.html").contains("top"));
    assert_eq!(files.iter().map(|(path, _)| path).collect::<Vec<_>>(), ["base.html", "home.html"]);
}

#[test]
fn of_a_very_long_function_only_the_statement_is_taken_back() {
    let file = |size: u8, sort: &str| {
        format!("def page():\n    size = {size}\n{}    if sorts:\n        sort({sort})\n", "    keep()\n".repeat(200))
    };
    let found = found(&[("a.py", &file(5, "up"))], &[("a.py", &file(9, "down"))], |it| text(it, "a.py").contains("up"));
    assert_eq!(found.reference, [file(9, "up")]);
}
