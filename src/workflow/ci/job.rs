//! What the CI job itself shows and hands on: its summary, outputs, annotations and test report.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::http::variable;
use crate::base::text::{self, cut, printable, visible};
use crate::data::record::Status;
use crate::forge::Vendor;
use crate::forge::suggestion::from_root;
use crate::report::{self, RunReport, diff, explain, junit, markdown};
use crate::workflow::Finished;

const SUMMARY_FILE: &str = "summary.md";
/// As `junit.xml`, but its screenshots are named from the root of the checkout, which is where CI servers look.
const JUNIT_FILE: &str = "junit-ci.xml";

/// GitHub drops a step's summary of over 1024 KiB whole. This leaves room for what else the step wrote.
const SUMMARY_LIMIT: usize = 512 * 1024;
/// GitHub shows this many of each level for a step.
const MOST_ANNOTATIONS: usize = 10;
const ANNOTATED_SUSPECTS: usize = 3;

const OUTPUT_FILES: [(&str, &str); 6] = [
    ("report", report::HTML_FILE),
    ("report_json", report::JSON_FILE),
    ("summary", SUMMARY_FILE),
    ("junit", JUNIT_FILE),
    ("patch", crate::ledger::PATCH_FILE),
    ("before_after", "before_after.png"),
];

pub fn skipped(why: &str, json: bool) {
    let summary = format!("Skipped: {}.", printable(why));
    let as_json = text::json(&serde_json::json!({ "status": "skipped", "summary": summary }));
    report::say(if json { &as_json } else { &summary });
    end_without_run("skipped", &summary);
}

/// Later steps read the status even if no run began.
pub fn end_without_run(status: &str, summary: &str) {
    append("GITHUB_STEP_SUMMARY", &format!("**proofloop** {}\n", markdown::prose(summary)));
    append("GITHUB_OUTPUT", &output("status", status));
}

pub fn finish(finished: &Finished, context: &markdown::Context, vendor: Option<Vendor>, json: bool) -> Result<()> {
    let Finished { folder, report, .. } = finished;
    let summary = markdown::render(report, context, SUMMARY_LIMIT);
    let tests = junit::render([(from_checkout(folder), report)])?;
    for (file, text) in [(SUMMARY_FILE, &summary), (JUNIT_FILE, &tests)] {
        report::replace_file(folder, file, text)?;
    }
    append("GITHUB_STEP_SUMMARY", &summary);

    let files = OUTPUT_FILES.map(|(name, file)| (name, folder.join(file)));
    let paths = [("folder", folder.clone())].into_iter().chain(files).filter(|(_, path)| path.exists());
    let paths: String = paths.map(|(name, path)| output(name, &path.to_string_lossy())).collect();
    append("GITHUB_OUTPUT", &(output("status", &report.status.to_string()) + &paths));

    if vendor == Some(Vendor::GitHub) {
        // The runner reads commands from both streams, and with --json stdout is the report's alone.
        for command in annotations(report, context.prefix) {
            if json { eprint!("{command}") } else { report::say(command) }
        }
    }
    Ok(())
}

fn from_checkout(folder: &Path) -> String {
    let root = variable("CI_PROJECT_DIR").or(variable("GITHUB_WORKSPACE")).map_or(PathBuf::from("."), PathBuf::from);
    let inside = root.canonicalize().ok().and_then(|root| Some(folder.strip_prefix(root).ok()?.to_owned()));
    format!("{}/", inside.as_deref().unwrap_or(folder).display())
}

/// Appends to the file that the variable names, if it is set. A file that cannot be written changes no verdict.
fn append(name: &str, text: &str) {
    let Some(path) = variable(name) else { return };
    let file = std::fs::File::options().create(true).append(true).open(&path);
    if let Err(cause) = file.and_then(|mut file| file.write_all(text.as_bytes())) {
        eprintln!("warning: cannot write {name} ({}): {cause}", printable(&path));
    }
}

fn output(name: &str, value: &str) -> String {
    if !value.contains(['\n', '\r']) {
        return format!("{name}={value}\n");
    }
    let delimiter = uuid::Uuid::new_v4();
    format!("{name}<<{delimiter}\n{value}\n{delimiter}\n")
}

fn annotations(report: &RunReport, prefix: &str) -> Vec<String> {
    let at = |file: &str, line: usize| Some((from_root(prefix, file), line));
    let mut errors = Vec::new();
    for file in report.verified_patch().iter().flat_map(|patch| diff::numbered(&patch.diff)) {
        for hunk in &file.hunks {
            let above = hunk.iter().take_while(|line| line.is_context()).count();
            let line = hunk.iter().find_map(|line| line.old).map_or(1, |first| first + above);
            errors.push(annotation(
                "error",
                at(&file.path, line),
                "A verified fix changes this",
                &report.review.root_cause,
            ));
        }
    }
    errors.extend(report.findings().iter().map(|finding| {
        let place = finding.file.as_ref().and_then(|file| at(file, finding.line.unwrap_or(1)));
        annotation("error", place, &format!("Regression: {}", finding.name), &finding.description)
    }));
    errors.extend(report.baseline.failures().filter(|journey| !report.is_finding(&journey.name)).map(|journey| {
        let position = journey.failure.as_ref().and_then(|failure| failure.position.as_ref());
        let place = position.and_then(|position| at(&position.file, position.line));
        annotation("error", place, &format!("{} fails", journey.name), &explain::plain(journey))
    }));
    if report.status == Status::Error {
        errors.insert(0, annotation("error", None, report.headline(), &report.summary));
    }
    errors.truncate(MOST_ANNOTATIONS);

    let suspects = report.diagnosis.iter().filter(|_| report.proof.is_none()).flat_map(|it| &it.suspects);
    errors.extend(suspects.take(ANNOTATED_SUSPECTS).map(|suspect| {
        annotation("warning", at(&suspect.file, suspect.first_line), "Suspect line", &suspect.reasons.join("\n"))
    }));
    errors
}

fn annotation(level: &str, place: Option<(String, usize)>, title: &str, message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&visible(text)).replace(':', "%3A").replace(',', "%2C");
    let place = place.map(|(file, line)| format!("file={},line={line},", property(&file))).unwrap_or_default();
    let (title, message) = (printable(&cut(title, 200)), printable(&cut(message, 4000)));
    format!("::{level} {place}title={}::{}\n", property(&title), data(&message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_an_annotation_or_begin_another() {
        let command = annotation("error", Some(("a,b.js".into(), 3)), "x::y", "100%\n::stop-commands::z");
        assert_eq!(command, "::error file=a%2Cb.js,line=3,title=x%3A%3Ay::100%25%0A: :stop-commands::z\n");
    }

    #[test]
    fn a_line_break_in_a_value_cannot_set_another_output() {
        let written = output("folder", "a\nstatus=healthy");
        let delimiter = written.lines().next().unwrap().strip_prefix("folder<<").unwrap();
        assert!(written.ends_with(&format!("\na\nstatus=healthy\n{delimiter}\n")));
    }
}
