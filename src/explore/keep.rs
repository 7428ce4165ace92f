//! Turns a walk into journeys that a person would keep: one for each thing that the site does.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use futures::future::try_join_all;

use super::rounds::{Limits, Login, plain_walk};
use super::route::{Draft, Test, Waypoint, stitch};
use super::walker::Walker;
use crate::compare::diff::Diff;
use crate::data::evidence::JourneyResult;
use crate::data::journey::{Action, Conditions, Journey, Suite};
use crate::page::driver::{Driver, MoveResult, Recording, hasty};
use crate::page::effects::{checkpoint, effects, expect, refusal, was_taken};
use crate::page::moves::{Intent, Move, css};
use crate::page::view::Control;
use crate::page::words::{UNIQUE, identifier, numbers, page_of};
use crate::trial::{Lab, Subject, describe};

const MAX_JOURNEYS: usize = 15;
/// So many buttons side by side may each do a thing of their own, as "More" and "Fewer" do.
const FEW_BUTTONS: usize = 4;
/// Bad values for each form.
const MISFILLS: usize = 2;
const SHRINK_TRIALS: usize = 8;
/// A journey is kept once it has passed this many times in a row on one fresh copy.
const STEADY_RUNS: usize = 2;
const MAX_RUNS: usize = 6;

/// Journeys that pass on the project as it is.
pub struct Explored {
    pub journeys: Vec<Journey>,
    /// The last run of each.
    pub results: Vec<JourneyResult>,
    pub pages: usize,
    login_flow: Option<String>,
}

/// One thing that the site does.
pub(super) struct Feature {
    title: String,
    pub draft: Draft,
}

/// Holds for a draft that passes on the copy.
pub struct Passes<'a>(pub &'a Lab, pub &'a Subject);

impl Test for Passes<'_> {
    async fn holds(&self, draft: &Draft) -> Result<bool> {
        Ok(self.1.run(&draft.journey("draft"), &hasty(self.0)).await?.passed)
    }
}

/// Walks the lab's baseline and writes journeys for what it finds, leaving out those that the project has.
pub async fn first_journeys(lab: &Lab, limits: &Limits) -> Result<Explored> {
    let login = Login::find(lab, lab.baseline(), limits.login.as_deref()).await?;
    let diff = Diff::default();
    let mut recordings = Vec::new();
    let mut plain = plain_walk(lab, &diff, login.as_ref(), limits);
    (plain.options.misfills, plain.options.declared_misfills) = (MISFILLS, true);
    let signed_out = login.as_ref().map(|_| plain.signed_out(plain.max_moves / 6));
    plain.max_moves -= signed_out.as_ref().map_or(0, |walk| walk.max_moves);
    for plan in std::iter::once(plain).chain(signed_out) {
        let mut walker = Walker::new(lab, lab.baseline(), &diff, plan);
        while let Some(recording) = walker.next_tour(None).await? {
            recordings.push(recording);
        }
    }
    let results = recordings.iter().flat_map(|recording| &recording.results).filter(|result| result.went_through());
    let pages = results.map(|result| result.after.page()).collect::<BTreeSet<_>>().len();

    let features = worth_keeping(features(&recordings));
    let drafts = try_join_all(features.iter().map(|feature| shorten(lab, &feature.draft))).await?;
    let mut taken: BTreeSet<String> = lab.suite.journeys.iter().map(|journey| journey.name.clone()).collect();
    let mut known: Vec<Vec<Action>> = lab.suite.journeys.iter().map(doings).collect();
    let mut journeys = Vec::new();
    for (feature, draft) in features.iter().zip(drafts) {
        let Some(journey) = draft.map(|draft| with_login(draft, login.as_ref())) else { continue };
        if !known.contains(&doings(&journey)) {
            known.push(doings(&journey));
            journeys.push(Journey { name: identifier(&feature.title, &mut taken), ..journey });
        }
    }
    let fresh =
        lab.historical(&[]).await?.map_err(|failure| anyhow!("the app did not start again: {}", describe(&failure)))?;
    let (journeys, results) = steady(lab, &fresh, journeys).await?.into_iter().unzip();
    Ok(Explored { journeys, results, pages, login_flow: login.and_then(|login| login.flow) })
}

/// The text of a journey file that is to join `suite`.
pub fn journey_file(explored: &Explored, suite: &Suite) -> String {
    let mut text =
        "# Written by `proofloop explore` from what the site did. Keep the journeys that say what it should do.\n"
            .to_owned();
    text.extend(explored.journeys.iter().map(|journey| format!("\n{}", journey.to_toml())));
    if let Some((name, steps)) = explored.login_flow.as_ref().and_then(|name| suite.flows.get_key_value(name)) {
        let lines: String = steps.iter().map(|step| format!("  {},\n", step.action)).collect();
        text = text.replace(&lines, &format!("  {{ use = {} }},\n", toml::Value::from(name.as_str())));
    }
    crate::base::redact::text(&text)
}

fn doings(journey: &Journey) -> Vec<Action> {
    journey.steps.iter().map(|step| step.action.clone()).filter(Action::acts).collect()
}

/// The moves that had an effect, each once.
pub(super) fn features(recordings: &[Recording]) -> Vec<Feature> {
    let (mut features, mut seen) = (Vec::new(), BTreeSet::new());
    for recording in recordings {
        let mut waypoints = Vec::new();
        for (index, result) in recording.results.iter().enumerate().filter(|(_, result)| result.went_through()) {
            let last = Waypoint::ending(&recording.results[..=index]);
            let mut expectations = outcome(result);
            let key = kind_of(result);
            if !expectations.is_empty() && !result.made.scripted && seen.insert(key) {
                // Numbers depend on the waypoints before, which are about to be cut.
                expectations.retain(|expectation| !has_numbers(expectation));
                let draft = Draft {
                    setting: recording.setting.clone(),
                    waypoints: waypoints.clone(),
                    last: last.clone(),
                    expectations,
                };
                let asks = !result.dialogs.is_empty() && result.after.is_unchanged_from(&result.before);
                let title =
                    title(&result.made, &result.before.url, &result.after.url) + if asks { " asks first" } else { "" };
                features.push(Feature { title, draft });
            }
            waypoints.push(last.awaiting(checkpoint(result).into_iter().next()));
        }
    }
    features
}

/// The same for moves that are one feature: the ways to one page, or buttons side by side that change the same part of
/// it, as the keys of a keypad do.
fn kind_of(result: &MoveResult) -> String {
    let row = result
        .made
        .control()
        .and_then(|button| button.css.rsplit_once(" > "))
        .map(|(parent, _)| without_places(parent));
    match row {
        _ if result.made.navigates() => result.after.page(),
        Some(row) if result.made.acts.len() == 1 && result.made.intent == Intent::Press => {
            let is_alike = |other: &&Control| {
                other.css.rsplit_once(" > ").is_some_and(|(parent, _)| without_places(parent) == row)
            };
            let changed: BTreeSet<String> = result.appeared().iter().map(|block| without_places(&block.slot)).collect();
            match result.before.controls.iter().filter(is_alike).count() > FEW_BUTTONS {
                true => format!("{} {row} {changed:?}", result.before.page()),
                false => result.made.key.clone(),
            }
        }
        _ => result.made.key.clone(),
    }
}

fn without_places(selector: &str) -> String {
    pattern!(r":nth-of-type\([0-9]+\)").replace_all(selector, "").into_owned()
}

/// If there are too many, links are the first to go.
fn worth_keeping(mut features: Vec<Feature>) -> Vec<Feature> {
    while features.len() > MAX_JOURNEYS {
        let links = features.iter().filter(|feature| feature.draft.last.made.navigates()).count();
        let is_spare = |feature: &Feature| feature.draft.last.made.navigates() == (links > MAX_JOURNEYS / 3);
        features.remove(features.iter().rposition(is_spare).unwrap_or(features.len() - 1));
    }
    features
}

fn has_numbers(expectation: &Action) -> bool {
    match expectation {
        Action::ExpectText(text) | Action::ExpectNoText(text) => !numbers(text).is_empty(),
        other => matches!(other, Action::Expect { conditions, .. } if conditions.value.is_none()),
    }
}

/// What a journey that ends with this move expects.
fn outcome(result: &MoveResult) -> Vec<Action> {
    if matches!(result.made.intent, Intent::Misfill(_)) {
        return if was_taken(result) || result.writes().any(|write| write.resource != "document") {
            Vec::new()
        } else {
            refusal(result)
        };
    }
    let mut expectations = effects(result);
    // A class says nothing to a reader, and build tools make up a new one with each edit.
    expectations
        .retain(|it| !matches!(it, Action::Expect { conditions, .. } if conditions.attribute.contains_key("class")));
    let (before, after) = (result.before.lists(), result.after.lists());
    let resized =
        after.iter().find(|(list, items)| before.get(*list).is_some_and(|earlier| earlier.len() != items.len()));
    if let Some((list, items)) = resized.filter(|_| result.stayed_on_document() && result.writes().next().is_none()) {
        expectations.push(expect(css(list), Conditions { count: Some(items.len()), ..Conditions::default() }));
    }
    expectations
}

/// A phrase to name a journey by, whose last move leads from one address to another.
pub fn title(made: &Move, from: &str, to: &str) -> String {
    // An icon's name, such as "×", has no word to give.
    let has_words = |name: &&str| name.contains(char::is_alphabetic);
    let names = made.control().map(|control| [control.caption(), &control.id, &control.class]);
    let caption = names.into_iter().flatten().find(has_words).unwrap_or_default();
    let place = |url: &str| if page_of(url) == "/" { "home".to_owned() } else { page_of(url).replace(".html", "") };
    match &made.intent {
        Intent::Load => format!("open {}", place(to)),
        Intent::Follow if caption.contains(UNIQUE) => format!("open one of {}", place(to)),
        Intent::Follow => format!("open {caption}"),
        Intent::Misfill(flaw) => format!("{caption} refuses {flaw}"),
        Intent::Submit if page_of(from) != "/" && !made.scripted => format!("{caption} on {}", place(from)),
        Intent::Adjust if caption.is_empty() => "edit in place".to_owned(),
        Intent::Adjust => format!("change {caption}"),
        _ => caption.to_owned(),
    }
}

/// Cuts the draft to the waypoints that it needs, and makes it again to see what it causes by itself.
async fn shorten(lab: &Lab, draft: &Draft) -> Result<Option<Draft>> {
    let Some(mut draft) = draft.shrink(SHRINK_TRIALS, &Passes(lab, lab.baseline())).await? else { return Ok(None) };
    let mut driver = Driver::open(lab, lab.baseline(), &draft.setting).await?;
    let mut last = None;
    for step in stitch(draft.waypoints.iter().chain([&draft.last])) {
        last = driver.make(&step).await?.filter(|result| result.went_through()).map(outcome);
    }
    driver.finish(&draft.setting).await?;
    let Some(expectations) = last.filter(|expectations| !expectations.is_empty()) else { return Ok(None) };
    draft.expectations = expectations;
    draft.expectations.push(Action::ExpectNoErrors);
    Ok(Some(draft))
}

/// The draft's journey, signing in by the project's own steps.
fn with_login(mut draft: Draft, login: Option<&Login>) -> Journey {
    let Some(login) = login.filter(|_| draft.waypoints.iter().any(|waypoint| waypoint.made.scripted)) else {
        return draft.journey("");
    };
    let landing = draft
        .waypoints
        .iter()
        .rfind(|waypoint| waypoint.made.scripted)
        .map(|waypoint| Action::Goto(waypoint.to.clone()));
    draft.waypoints.retain(|waypoint| !waypoint.made.scripted);
    let mut journey = draft.journey("");
    if journey.steps.len() > draft.expectations.len() + 1
        && journey.steps.first().map(|step| &step.action) == landing.as_ref()
    {
        journey.steps.remove(0);
    }
    journey.steps.splice(0..0, Journey::new("", login.actions.clone()).steps);
    journey
}

/// Runs the journeys again and again, dropping each expectation that does not hold every time.
async fn steady(lab: &Lab, subject: &Subject, journeys: Vec<Journey>) -> Result<Vec<(Journey, JourneyResult)>> {
    let options = lab.options();
    let mut standings: Vec<(Journey, Vec<JourneyResult>)> =
        journeys.into_iter().map(|journey| (journey, Vec::new())).collect();
    for _ in 0..MAX_RUNS {
        let mut open: Vec<_> = standings
            .iter_mut()
            .filter(|(journey, passes)| passes.len() < STEADY_RUNS && ends_in_a_check(journey))
            .collect();
        let results = try_join_all(open.iter().map(|(journey, _)| subject.run(journey, &options))).await?;
        for ((journey, passes), result) in open.iter_mut().zip(results) {
            let Some(step) = result.failure.as_ref().map(|failure| failure.step) else {
                passes.push(result);
                continue;
            };
            passes.clear();
            match journey.steps.get(step) {
                Some(failed) if failed.action.is_expectation() => drop(journey.steps.remove(step)),
                _ => journey.steps.clear(),
            }
        }
    }
    Ok(standings
        .into_iter()
        .filter_map(|(journey, passes)| Some((journey, passes.into_iter().nth(STEADY_RUNS - 1)?)))
        .collect())
}

/// Whether the journey still expects something of its last action, beyond that nothing throws.
fn ends_in_a_check(journey: &Journey) -> bool {
    let mut tail = journey.steps.iter().rev().map(|step| &step.action).take_while(|action| !action.acts());
    tail.any(|action| action.is_expectation() && *action != Action::ExpectNoErrors)
}
