//! `neighbours`: finds wrong patches for a scenario among the built-in search's guesses.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::base::error::usage;
use crate::base::text::count;
use crate::data::config::Config;
use crate::data::evidence::{JourneyResult, RunOutcome};
use crate::data::journey::Suite;
use crate::data::patch::Edit;
use crate::data::settings::Settings;
use crate::propose::builtin;
use crate::referee::{Referee, Screening};
use crate::scenario::Scenario;
use crate::source::Source;
use crate::workflow::detect::Detected;
use crate::workflow::{Conclusion, Finished, Plan, Run, execute, folders};

/// Returns the run, and a `[[patch]]` table for each guess that passes the visible journeys and fails the oracle.
pub async fn neighbours(file: &Path, settings: &Settings) -> Result<(Finished, Vec<String>)> {
    let scenario = Scenario::load(file)?;
    let oracle = scenario.oracle.as_ref().ok_or_else(|| usage!("{} names no oracle", file.display()))?;
    let copy = scenario.broken_copy()?;
    if settings.out.is_none() {
        folders::create_ignored(Path::new(super::FOLDER))?;
    }
    let out = settings.out.clone().unwrap_or_else(|| Path::new(super::FOLDER).join("neighbours").join(&scenario.name));
    let settings = Settings { config: Some(copy.config()), out: Some(out), no_memory: true, ..settings.clone() };
    let mut tables = Vec::new();
    let plan = Plan { command: "neighbours", settings, ..Plan::default() };
    let finished = execute(plan, async |run| search(run, oracle, &mut tables).await).await?;
    Ok((finished, tables))
}

async fn search(run: &Run, oracle: &Path, tables: &mut Vec<String>) -> Result<Conclusion> {
    let mut config = Config::clone(&run.config);
    (config.journeys.paths, config.journeys.hidden) = (Some(vec![oracle.to_owned()]), Vec::new());
    let oracle = Suite::load(&config)?;
    let lab = run.open_lab().await?;
    let detection = match run.detect(&lab).await? {
        Detected::Steady(found) if found.targets.is_empty() => return Ok(Conclusion::healthy("No journey fails.")),
        Detected::Steady(detection) => detection,
        Detected::Unsteady(why) => return Ok(Conclusion::inconclusive(why)),
    };
    let source = Source::load(&run.config)?;
    let history = run.history(&lab, &detection.results, &detection.targets, &source, None);
    let referee = Referee::new(&lab, &run.ledger, &detection, &source, &history);
    let visible: Vec<JourneyResult> = detection.results.iter().filter(|result| !result.hidden).cloned().collect();
    let guesses = builtin::guesses(&run.config, &source, lab.suite.visible(), &visible);

    let deadline = Instant::now() + Duration::from_secs(run.config.repair.budget_seconds);
    let (mut tried, mut green) = (0, HashSet::new());
    for edits in guesses.iter().take_while(|_| Instant::now() < deadline) {
        tried += 1;
        run.ledger.progress(&format!("trying edit {tried} of {}", guesses.len()));
        let Screening::Green(patch) = referee.screen(edits).await? else { continue };
        if green.insert(patch.diff())
            && let Ok(candidate) = lab.candidate(&patch).await?
        {
            let graded = candidate.run_all(&oracle.journeys, &lab.options()).await?;
            if graded.iter().any(|result| matches!(result.outcome(), RunOutcome::FailsAt(_))) {
                tables.push(table(tables.len() + 1, &patch.edits()));
            }
        }
    }
    let (tried, green, wrong) = (count(tried, "edit"), green.len(), tables.len());
    Ok(Conclusion::healthy(format!(
        "Tried {tried}: {green} passed the journeys, and {wrong} of those failed the oracle."
    )))
}

fn table(number: usize, edits: &[Edit]) -> String {
    let edit = |edit: &Edit| {
        let [file, find, replace] =
            [&edit.file_path, &edit.find_text, &edit.replace_text].map(|it| toml::Value::from(&**it));
        format!("{{ file = {file}, find = {find}, replace = {replace} }}")
    };
    let edits: Vec<String> = edits.iter().map(edit).collect();
    format!("\n[[patch]]\nname = \"neighbour-{number}\"\nis = \"fake\"\nedits = [{}]", edits.join(", "))
}
