//! Live progress on stderr: a spinner under the lines on a terminal, plain lines anywhere else.

use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use console::Style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::evidence::{place, tally};
use super::tone::Tone;
use crate::base::text::{count, cut, one_line, printable, words};
use crate::data::record::{AttemptOutcome, Event, ProbeOutcome};
use crate::ledger::{Observer, Record};

/// Runs that share the terminal draw through this, so that their spinners stack.
static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Live progress on stderr. `label` tells apart runs that share the terminal.
pub fn progress(label: Option<&str>) -> Box<dyn Observer> {
    let prefix = label.map(|label| format!("[{}] ", printable(label))).unwrap_or_default();
    let spinner = (!SCREEN.is_hidden()).then(|| {
        let style = ProgressStyle::with_template("{elapsed:>6.dim} {spinner:.cyan} {prefix:.dim}{wide_msg}");
        let spinner = SCREEN.add(ProgressBar::new_spinner().with_style(style.expect("the template is valid")));
        spinner.set_prefix(prefix.clone());
        spinner.enable_steady_tick(Duration::from_millis(100));
        spinner
    });
    Box::new(Progress { prefix, spinner, started: Instant::now() })
}

struct Progress {
    prefix: String,
    spinner: Option<ProgressBar>,
    started: Instant,
}

impl Observer for Progress {
    fn recorded(&self, record: &Record) {
        if let (Event::RunFinished { .. }, Some(spinner)) = (&record.event, &self.spinner) {
            spinner.finish_and_clear();
        }
        let Some((tone, text)) = line(&record.event) else { return };
        let dim = Style::new().for_stderr().dim();
        let line = format!(
            "{} {} {}{}",
            dim.apply_to(format!("{:>5.1}s", self.started.elapsed().as_secs_f64())),
            tone.style().for_stderr().apply_to(tone.mark()),
            dim.apply_to(&self.prefix),
            printable(&text),
        );
        SCREEN.suspend(|| {
            let _ = writeln!(std::io::stderr(), "{line}");
        });
    }

    fn progress(&self, text: &str) {
        if let Some(spinner) = &self.spinner {
            spinner.set_message(one_line(&printable(text), 200));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(spinner) = &self.spinner {
            spinner.finish_and_clear();
        }
    }
}

/// What is worth a line while the run goes on.
fn line(event: &Event) -> Option<(Tone, String)> {
    let (tone, text) = match event {
        Event::Warning { message } => return Some((Tone::Doubtful, format!("warning: {}", cut(message, 2000)))),
        Event::RunResumed => (Tone::Neutral, "resuming from the record".to_owned()),
        Event::Provisioned { sandbox_provider, isolation, browser_provider, .. } => {
            (Tone::Neutral, format!("ready: browser {browser_provider}, sandbox {sandbox_provider} ({isolation})"))
        }
        Event::JourneysRun { side, repeat, results, .. } if !results.is_empty() => {
            let again = if *repeat > 1 { format!(", run {repeat}") } else { String::new() };
            let place = place(*side).trim_start_matches("the ");
            (Tone::of(results.iter().all(|result| result.passed)), format!("{place}{again}: {}", tally(results)))
        }
        Event::Diagnosed(diagnosis) => {
            let suspect = diagnosis.suspects.first()?;
            (Tone::Neutral, format!("most suspect: {}:{}", suspect.file, suspect.first_line))
        }
        Event::MemoryRecalled { hits } if !hits.is_empty() => {
            (Tone::Neutral, format!("memory: {}", count(hits.len(), "similar outcome")))
        }
        Event::ModelReplied(reply) => {
            (Tone::Neutral, format!("{} replied ({} tokens)", reply.model, reply.input_tokens + reply.output_tokens))
        }
        Event::Searched { proposer, summary, .. } => (Tone::Neutral, format!("{proposer} search: {summary}")),
        Event::Proposed { attempt, proposal } => {
            let cause = if proposal.root_cause.is_empty() { "" } else { ": " };
            (Tone::Neutral, format!("attempt {attempt}, from {}{cause}{}", proposal.proposer, proposal.root_cause))
        }
        Event::GatePassed { changed_files, .. } => (Tone::Good, format!("gate: accepted {}", changed_files.join(", "))),
        Event::Checked { result, .. } => (Tone::of(result.passed), format!("check: {}", result.command)),
        Event::Probed { probe, .. } => match probe.outcome {
            ProbeOutcome::Warned | ProbeOutcome::Unknown => {
                (Tone::Doubtful, format!("probe {}: {}", probe.name, probe.result))
            }
            ProbeOutcome::Refused => (Tone::Bad, format!("probe {}: {}", probe.name, probe.result)),
            ProbeOutcome::Passed | ProbeOutcome::NotApplicable => return None,
        },
        Event::AttemptEnded { attempt, outcome: AttemptOutcome::Verified, .. } => {
            (Tone::Good, format!("attempt {attempt}: verified"))
        }
        Event::AttemptEnded { attempt, outcome, detail } => {
            (Tone::from(*outcome), format!("attempt {attempt}: {}: {detail}", words(outcome)))
        }
        Event::Reviewed(review) => (
            Tone::of(review.findings.is_empty()),
            format!("review: {}", count(review.findings.len(), "proved regression")),
        ),
        _ => return None,
    };
    Some((tone, one_line(&text, 200)))
}
