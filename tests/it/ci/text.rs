//! What a page says is shown everywhere, and obeyed nowhere.

use axum::response::{Html, IntoResponse};

use super::change::{Change, holds, site};

const MARKUP: &str = "</pre></details><img src=x id=planted> ``` @everyone [a](b) ]]> ##[group]g [[ATTACHMENT|/a]] 🍞";

/// The Markdown without its code blocks and spans.
fn live_markdown(markdown: &str) -> String {
    let (mut live, mut fence) = (String::new(), None);
    for line in markdown.lines() {
        let ticks = line.trim_start().chars().take_while(|c| *c == '`').count();
        match fence {
            Some(length) if ticks >= length && line.trim().len() == ticks => fence = None,
            Some(_) => {}
            None if ticks >= 3 && !line[ticks..].contains('`') => fence = Some(ticks),
            None => live += &without_spans(line),
        }
    }
    assert_eq!(fence, None, "a fence is left open");
    live
}

fn without_spans(mut line: &str) -> String {
    let mut live = String::new();
    while let Some(start) = line.find('`') {
        let rest = line[start..].trim_start_matches('`');
        live += &line[..start];
        line = rest.split_once(&line[start..line.len() - rest.len()]).map_or(rest, |(_, after)| after);
    }
    live + line + "\n"
}

#[test]
fn text_from_a_page_stays_text_in_every_output_and_fits_its_limits() {
    let project = site("");
    let journey = |number| {
        let steps = format!(r#"[{{ goto = "/" }}, {{ expect = {{ css = "h1" }}, text = "{}" }}]"#, "🥐".repeat(400));
        format!("[[journey]]\nname = \"{number} @everyone <img id=planted>\"\nsteps = {steps}\n")
    };
    project.write("acceptance/journeys.toml", (1..=12).map(journey).collect::<String>());
    project.replace("proofloop.toml", "gate.allow = [\"*.html\"]\n", "");
    let change = Change::on_github(project);
    change.push("index.html", "<title>Bakery", "<title>Shop");
    let said = format!("{MARKUP}\n::error::planted\n\u{1b}[2J\u{0}\u{202e}\n```\n/merge\n{}", "🍞".repeat(3000));
    let page = format!(
        "<h1 style='white-space: pre'></h1><script>const said = {};
         document.querySelector('h1').textContent = said;
         for (const n of [1, 2, 3, 4]) {{ reportError(new Error(n + said.replaceAll('\\n', ' '))); }}</script>",
        serde_json::Value::from(said)
    );
    let preview = change.deploy_behind("", move |_| Some(Html(page.clone()).into_response()));

    let job = change.deployed(&preview, &[], &[]).ends("failing", 1);
    for markdown in [change.forge.comment(), job.summary.clone()] {
        holds(&markdown, MARKUP);
        let live = live_markdown(&markdown);
        assert!(!live.contains("planted") && !live.contains('@') && !live.contains("[a]"), "{live}");
        assert!(!markdown.contains("\n/merge"));
    }
    assert!(change.forge.comment().contains("too long to show here") && !job.summary.contains("too long to show"));

    let log = format!("{}{}", job.ran.stdout, job.ran.stderr);
    assert!(!log.contains(['\u{1b}', '\0', '\u{202e}']) && !log.contains("##["), "{log}");
    let commands: Vec<_> = log.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(
        commands.iter().all(|command| command.starts_with("::error file=acceptance/journeys.toml,")),
        "{commands:?}"
    );
    assert_eq!(commands.len(), 10);

    let junit = job.file("junit");
    let failures =
        roxmltree::Document::parse(&junit).unwrap().descendants().filter(|it| it.has_tag_name("failure")).count();
    assert!(failures == 12 && !junit.contains("[[ATTACHMENT|/a]]"));
    let page = scraper::Html::parse_document(&job.file("report"));
    let count = |selector| page.select(&scraper::Selector::parse(selector).unwrap()).count();
    assert_eq!((count("#planted"), count("script")), (0, 1));
    holds(&page.root_element().text().collect::<String>(), MARKUP);
}
