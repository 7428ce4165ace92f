//! The closing summary on a terminal: what failed and why, what was proved, and what to do next.

use std::path::Path;

use console::{Style, style};

use super::run_report::RunReport;
use super::tone::Tone;
use super::{HTML_FILE, LISTED_VARIATIONS, explain};
use crate::base::text::{count, cut, duration, nearby, one_line, printable, quoted, words};
use crate::data::evidence::JourneyResult;
use crate::data::record::{AttemptOutcome, Status};

const EXPLAINED_FAILURES: usize = 10;
const LISTED_PASSES: usize = 20;
const SUSPECTS: usize = 3;
const DIFF_LINES: usize = 80;

pub fn render(folder: &Path, report: &RunReport) -> String {
    let mut page = Page::default();
    counterexample(&mut page, folder, report);
    journeys(&mut page, report);
    findings(&mut page, folder, report);
    if report.proof.is_some() {
        fix(&mut page, report);
    } else {
        suspects(&mut page, report);
        attempts(&mut page, report);
        unproved_suggestion(&mut page, report);
    }
    verdict(&mut page, folder, report);
    page.0
}

/// Lines for stdout. All text goes in through [`Page::line`], which makes it printable before styling it.
#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, indent: usize, parts: &[(&Style, &str)]) {
        let margin = " ".repeat(indent);
        let styled = parts
            .iter()
            .map(|(style, text)| style.apply_to(printable(text).replace('\n', &format!("\n{margin}"))).to_string());
        self.0 += &format!("{margin}{}\n", styled.collect::<Vec<_>>().join(" ").trim_end());
    }

    fn text(&mut self, indent: usize, text: &str) {
        self.line(indent, &[(&Style::new(), text)]);
    }

    fn marked(&mut self, tone: Tone, title: &str, aside: &str) {
        self.line(2, &[(&tone.style(), tone.mark()), (&Style::new(), title), (&Style::new().dim(), aside)]);
    }

    fn labelled(&mut self, indent: usize, label: &str, value: &str) {
        self.line(indent, &[(&Style::new().dim(), &format!("{label:<10}")), (&Style::new(), value)]);
    }

    fn steps(&mut self, indent: usize, steps: &[String]) {
        for (index, step) in steps.iter().enumerate() {
            self.labelled(indent, if index == 0 { "steps" } else { "" }, &cut(step, 400));
        }
    }

    fn heading(&mut self, title: &str) {
        self.0 += &format!("\n{}\n", style(printable(title)).bold());
    }

    fn diff(&mut self, indent: usize, diff: &str) {
        for line in diff.lines().take(DIFF_LINES) {
            let colour = match line.as_bytes() {
                [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => Style::new().dim(),
                [b'+', ..] => Style::new().green(),
                [b'-', ..] => Style::new().red(),
                _ => Style::new(),
            };
            self.line(indent, &[(&colour, &cut(line, 400))]);
        }
        self.more(diff.lines().count(), DIFF_LINES, "line");
    }

    fn more(&mut self, total: usize, shown: usize, noun: &str) {
        if total > shown {
            self.marked(
                Tone::Neutral,
                "",
                &format!("and {} in the report", count(total - shown, &format!("more {noun}"))),
            );
        }
    }
}

fn counterexample(page: &mut Page, folder: &Path, report: &RunReport) {
    let Some((probe, example)) = report.counterexample() else { return };
    page.heading("The experiment that refused the patch");
    if probe.result != report.brief_summary() {
        page.text(2, &cut(&probe.result, 1200));
    }
    page.steps(2, &example.steps);
    for (tone, observation) in [(Tone::Good, &example.expected), (Tone::Bad, &example.actual)] {
        if let Some(sentence) = observation.sentence() {
            page.marked(tone, &one_line(&sentence, 600), "");
        }
        if let Some(file) = observation.picture.as_ref().and_then(|picture| picture.file.as_ref()) {
            page.labelled(2, "picture", &nearby(&folder.join(file)));
        }
    }
    if let Some(file) = &example.journey_file {
        page.labelled(2, "keep", &nearby(&folder.join(file)));
    }
}

fn journeys(page: &mut Page, report: &RunReport) {
    // Of a working tree that is not proved, the failures to read are its own.
    let with_change = report.candidate.as_ref().filter(|_| report.since.is_some() && report.proof.is_none());
    let run = with_change.unwrap_or(&report.baseline);
    if run.journeys.iter().all(|journey| report.is_finding(&journey.name)) {
        return;
    }
    let side = match (with_change, &report.candidate) {
        (Some(_), _) => " with the change",
        (None, Some(_)) => " without the patch",
        (None, None) => "",
    };
    page.heading(&format!("Journeys: {} passed{side}", run.score()));
    if run.passed <= LISTED_PASSES {
        for journey in run.journeys.iter().filter(|journey| journey.passed) {
            page.marked(Tone::Good, &journey.name, &duration(journey.duration_ms));
        }
    }
    for (index, journey) in run.failures().enumerate() {
        let scope = if report.fails_only_live(&journey.name) { " (only on the preview)" } else { "" };
        page.marked(Tone::Bad, &format!("{}{scope}", journey.name), &explain::position(journey).unwrap_or_default());
        if index < EXPLAINED_FAILURES {
            failure(page, journey);
        }
    }
}

fn failure(page: &mut Page, journey: &JourneyResult) {
    page.text(6, &explain::message(journey));
    for (label, value) in explain::facts(journey) {
        page.labelled(6, label, &value);
    }
}

fn findings(page: &mut Page, folder: &Path, report: &RunReport) {
    let Some(review) = &report.change_review else { return };
    if !review.findings.is_empty() {
        page.heading(&format!("Proved regressions since {}", review.base));
    }
    for finding in &review.findings {
        let cause = finding.file.as_ref().map(|file| format!("{file}:{}", finding.line.unwrap_or(1)));
        page.marked(Tone::Bad, &finding.name, &cause.unwrap_or_default());
        page.text(6, &finding.description);
        page.steps(6, &finding.steps);
        if !finding.journey_file.is_empty() {
            page.labelled(6, "journey", &nearby(&folder.join(&finding.journey_file)));
        }
    }
    for (title, notes) in [("Changes, which fail nothing", &review.changes), ("Withheld: not proved", &review.withheld)]
    {
        if !notes.is_empty() {
            page.heading(title);
            notes.iter().take(EXPLAINED_FAILURES).for_each(|note| page.marked(Tone::Neutral, &one_line(note, 300), ""));
            page.more(notes.len(), EXPLAINED_FAILURES, "note");
        }
    }
}

fn suspects(page: &mut Page, report: &RunReport) {
    let Some(diagnosis) = report.diagnosis.as_ref().filter(|diagnosis| !diagnosis.suspects.is_empty()) else { return };
    page.heading("Where to look");
    for suspect in diagnosis.suspects.iter().take(SUSPECTS) {
        let place = format!("{}:{}", suspect.file, suspect.first_line);
        page.marked(Tone::Neutral, &place, &one_line(&suspect.reasons.join("; "), 200));
    }
}

fn attempts(page: &mut Page, report: &RunReport) {
    if !report.attempts.is_empty() {
        page.heading("Attempts");
    }
    let suggested = report.unproved_suggestion.as_ref().map(|suggestion| suggestion.attempt);
    let refuted = report.main_attempt().filter(|main| main.counterexample().is_some()).map(|main| main.number);
    for attempt in &report.attempts {
        let tone = match attempt.outcome {
            // This list is of a run whose proof does not count.
            None | Some(AttemptOutcome::Verified) => Tone::Doubtful,
            Some(outcome) => Tone::from(outcome),
        };
        let outcome = attempt.outcome.map_or("unfinished".to_owned(), words);
        page.marked(tone, &format!("{}. {outcome}", attempt.number), &format!("from {}", attempt.proposer));
        let has_own_section = [suggested, refuted].contains(&Some(attempt.number));
        if !has_own_section && !report.summary.contains(&attempt.detail) {
            page.text(6, &cut(&attempt.detail, 1200));
        }
    }
}

fn unproved_suggestion(page: &mut Page, report: &RunReport) {
    let Some(suggestion) = &report.unproved_suggestion else { return };
    page.heading(&format!("Unproved suggestion, from {}", suggestion.proposer));
    page.diff(2, &suggestion.diff);
    page.marked(Tone::Doubtful, &cut(&suggestion.reason, 1200), "");
}

fn fix(page: &mut Page, report: &RunReport) {
    let review = &report.review;
    page.heading("Cause");
    page.text(2, &review.root_cause);
    if let (Some(attempt), Some(patch)) = (report.verified_attempt(), report.verified_patch()) {
        page.heading(&format!("Patch, from {}", attempt.proposer));
        page.diff(2, &patch.diff);
    }
    let score = report.candidate.as_ref().map(|run| format!(": {} passed with the patch", run.score()));
    page.heading(&format!("Proof{}", score.unwrap_or_default()));
    for condition in &review.conditions {
        page.marked(Tone::of(condition.holds), &condition.detail, "");
    }
    let tried = report.tried();
    if !tried.is_empty() {
        page.heading("What was tried");
        for variation in tried.iter().take(LISTED_VARIATIONS) {
            page.marked(Tone::Neutral, &one_line(variation, 200), "");
        }
        page.more(tried.len(), LISTED_VARIATIONS, "variation");
    }
    if !review.remaining_risk.is_empty() {
        page.heading("Remaining risk");
        review.remaining_risk.iter().for_each(|risk| page.marked(Tone::Doubtful, risk, ""));
    }
    if let Some(steps) = report.pinning_text() {
        page.heading("Steps that would pin this fix down, to paste into the journey");
        page.text(2, &steps);
    }
}

fn verdict(page: &mut Page, folder: &Path, report: &RunReport) {
    let tone = Tone::from(report);
    let title = format!("{} {}", tone.mark(), report.headline());
    page.0.push('\n');
    let (status, time) = (report.status, duration(report.duration_ms));
    let repeats_headline = report.headline().eq_ignore_ascii_case(&words(status));
    let aside = if repeats_headline { format!("({time})") } else { format!("({status}, {time})") };
    page.line(0, &[(&tone.style().bold(), &title), (&Style::new().dim(), &aside)]);
    page.text(2, report.brief_summary());
    if let Some(strength) = report.strength() {
        page.text(2, &strength.sentence);
    }
    page.0.push('\n');
    page.labelled(2, "report", &nearby(&folder.join(HTML_FILE)));
    let run = quoted(&nearby(folder));
    if report.review.ready_for_human_review && report.decision.is_none() {
        page.labelled(2, "review", &format!("proofloop show {run}"));
        if report.since.is_none() {
            page.labelled(2, "apply", &format!("proofloop approve --apply {run}"));
            page.labelled(2, "reject", &format!("proofloop reject {run}"));
        }
    } else if !matches!(report.status, Status::Healthy | Status::Error) {
        page.labelled(2, "next", &super::next_action(report, folder));
    }
}
