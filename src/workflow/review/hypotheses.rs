//! A model guesses what a diff breaks and writes a journey for each guess. Only the runs decide.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::reviewer::{Reviewer, SuspectedRegression};
use super::scripting::{Brief, DRAFTS, reads_source};
use crate::compare::diff::Diff;
use crate::data::evidence::{FailureKind, JourneyResult};
use crate::data::journey::{Action, Journey};
use crate::explore::Outline;
use crate::llm::{Model, object_schema};
use crate::page::driver::hasty;
use crate::source::Source;

const MAX_HYPOTHESES: usize = 5;
const SHRINK_TRIALS: usize = 12;
const HYPOTHESES_PROMPT: &str = include_str!("../../../prompts/review_hypotheses.md");
const TASK: &str = include_str!("../../../prompts/review_regression.md");

#[derive(Deserialize)]
struct Guesses {
    hypotheses: Vec<Hypothesis>,
}

#[derive(Deserialize)]
struct Hypothesis {
    title: String,
    reasoning: String,
}

/// What became of one draft of a journey.
enum Outcome {
    Settled,
    /// What is wrong with it, and the run that shows that.
    Objection(String, Option<Box<JourneyResult>>),
}

pub async fn pursue(model: &Model, reviewer: &mut Reviewer<'_>, outline: &Outline) -> Result<()> {
    let ledger = reviewer.ledger;
    let context = [("diff", readable_diff(reviewer)?), ("pages of the base", outline.to_string())];
    let known = ("already proved", reviewer.descriptions().join("\n"));
    let brief = Brief { model, ledger, parts: [&context[..], &[known]].concat() };
    let text = json!({ "type": "string" });
    let guess = object_schema([("reasoning", text.clone()), ("title", text)]);
    ledger.progress("asking the model what the change may break");
    let schema = object_schema([("hypotheses", json!({ "type": "array", "items": guess }))]);
    let hypotheses = match brief.ask::<Guesses>(HYPOTHESES_PROMPT, schema).await? {
        Some(Ok(guesses)) => guesses.hypotheses,
        Some(Err(why)) => {
            ledger.warn(format!("the model gave no hypotheses: {why}"));
            return Ok(());
        }
        None => {
            ledger.warn("the model was not asked for hypotheses: its tokens are used up");
            return Ok(());
        }
    };
    for (rank, Hypothesis { title, reasoning }) in hypotheses.into_iter().enumerate() {
        let title: String = title.chars().take(200).collect();
        let brief =
            Brief { model, ledger, parts: [&context[..], &[("hypothesis", format!("{title}\n{reasoning}"))]].concat() };
        let why = if rank < MAX_HYPOTHESES {
            put_to_the_test(brief, reviewer, &title).await?
        } else {
            Some("it was not tried".into())
        };
        reviewer.withheld.extend(why.map(|why| format!("the model suspected: {title}; but {why}")));
    }
    Ok(())
}

/// The hunks of the files that a model may read. Where the gate names none, it may read them all.
fn readable_diff(reviewer: &Reviewer<'_>) -> Result<String> {
    let config = &reviewer.lab.config;
    let source = Source::load(config)?;
    let is_open = config.gate.allow.is_empty() && config.gate.context.is_empty();
    let is_dotfile = |path: &str| path.split('/').any(|part| part.starts_with('.') && part != "..");
    let hunks = reviewer.diff.hunks.iter().map(|hunk| {
        let is_readable = source.is_readable(&hunk.path) || (is_open && !is_dotfile(&hunk.path));
        format!("--- {}\n{}", hunk.path, if is_readable { &hunk.text } else { "(changed, and not to be read)\n" })
    });
    Ok(hunks.collect())
}

/// Asks for a journey and its revisions. Returns why the hypothesis is withheld, if it is.
async fn put_to_the_test(mut brief: Brief<'_>, reviewer: &mut Reviewer<'_>, title: &str) -> Result<Option<String>> {
    let mut last = "the model's tokens are used up".to_owned();
    for _ in 0..DRAFTS {
        reviewer.ledger.progress("asking the model for a journey");
        let outcome = match brief.journey(reviewer.lab, TASK).await? {
            Some(Ok(journey)) => try_journey(reviewer, journey, title).await?,
            Some(Err(why)) => Outcome::Objection(format!("its journey was refused: {why}"), None),
            None => break,
        };
        let Outcome::Objection(why, result) = outcome else { return Ok(None) };
        brief.object(&why, result.as_deref());
        last = why.lines().next().unwrap_or_default().to_owned();
    }
    Ok(Some(last))
}

async fn try_journey(reviewer: &mut Reviewer<'_>, journey: Journey, title: &str) -> Result<Outcome> {
    let object = |why: &str, result| Ok(Outcome::Objection(why.to_owned(), Some(Box::new(result))));
    let options = reviewer.lab.options();
    reviewer.copies.wipe();
    let pair = reviewer.copies.pair().await?;
    let (base, change) = tokio::try_join!(pair.old.run(&journey, &options), pair.new.run(&journey, &options))?;
    reviewer.copies.note_writes(base.requests.iter().any(|request| request.method != "GET"));
    let failure = match &change.failure {
        _ if !base.passed => return object("its journey failed on the base", base),
        _ if reads_source(&base) => return object("its journey was refused: it opens a file that is no page", base),
        None => return object("its journey passed on the change", change),
        Some(failure) => failure.clone(),
    };
    if journey.steps.get(failure.step).is_some_and(|step| is_meant(reviewer.diff, &step.action, failure.kind, &change))
    {
        return object("its journey fails only on wording, a control or a page that the diff takes out", change);
    }
    if !reviewer.copies.second_base().await?.run(&journey, &options).await?.passed {
        return object("its journey was refused: it fails on a second copy of the base", base);
    }
    if reviewer.has_known_cause(&journey).await? {
        return Ok(Outcome::Settled);
    }
    let whole = Journey { name: reviewer.name(title), ..journey };
    let shortest = shrink(reviewer, whole.clone(), failure.step, &change).await?;
    let mut why = String::new();
    for (journey, first_blamed_step) in [shortest, (whole, failure.step)] {
        let claim = SuspectedRegression { description: title.to_owned(), journey, first_blamed_step };
        match reviewer.prove(&claim, None).await? {
            Ok(()) => return Ok(Outcome::Settled),
            Err(reason) => why = reason,
        }
    }
    Ok(Outcome::Objection(why, None))
}

/// Whether the step fails over something that the author reworded or removed, which is a change and no defect.
fn is_meant(diff: &Diff, action: &Action, kind: FailureKind, result: &JourneyResult) -> bool {
    let last_page = result.requests.iter().rfind(|request| request.resource == "document");
    if let Some(page) = last_page.filter(|page| page.status.is_some_and(|status| status >= 400)) {
        let was_typed_in = result.steps.get(page.step).is_some_and(|step| step.step.contains("goto"));
        return was_typed_in && page.status == Some(404) && page.url != "/";
    }
    let expected = match action {
        Action::ExpectText(text) | Action::ExpectTitle(text) => Some(text),
        Action::Expect { conditions, .. } => conditions.text.as_ref().or(conditions.exact_text.as_ref()),
        Action::ExpectNoText(text) => return diff.adds_text(text),
        _ => None,
    };
    let target = action.target().filter(|_| kind == FailureKind::NotFound);
    let names = target
        .into_iter()
        .flat_map(|target| [&target.name, &target.label, &target.placeholder, &target.text, &target.css]);
    kind == FailureKind::Ambiguous || names.flatten().chain(expected).any(|text| diff.removes_text(text))
}

/// Leaves out each step that is not needed for the failure at `failed`. Returns the journey and where it now fails.
async fn shrink(
    reviewer: &mut Reviewer<'_>,
    mut journey: Journey,
    mut failed: usize,
    first: &JourneyResult,
) -> Result<(Journey, usize)> {
    let options = hasty(reviewer.lab);
    let kind = first.failure.as_ref().map(|failure| failure.kind);
    let pair = reviewer.copies.pair().await?;
    let end = journey.steps[failed..].iter().position(|step| step.action.is_expectation());
    journey.steps.truncate(end.map_or(usize::MAX, |end| failed + end + 1));
    for index in (1..failed).rev().take(SHRINK_TRIALS) {
        // A wait may only seem needless because this machine is quick.
        if !journey.steps[index].action.acts() {
            continue;
        }
        let mut shorter = journey.clone();
        shorter.steps.remove(index);
        let (base, change) = tokio::try_join!(pair.old.run(&shorter, &options), pair.new.run(&shorter, &options))?;
        if base.passed && change.failure.is_some_and(|failure| failure.step + 1 == failed && Some(failure.kind) == kind)
        {
            (journey, failed) = (shorter, failed - 1);
        }
    }
    Ok((journey, failed))
}
