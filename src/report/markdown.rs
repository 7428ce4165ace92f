//! A run as Markdown, for a pull request's comment and a CI job's summary.
//!
//! A backslash does not stop GitHub or GitLab from mentioning people, linking issues or running quick actions. So any
//! word that could mean something there is set as code.

use super::run_report::RunReport;
use super::tone::Tone;
use super::{LISTED_VARIATIONS, explain};
use crate::base::address::path_of;
use crate::base::text::{count, cut, duration, one_line, printable, visible, words};
use crate::data::record::{AttemptOutcome, ProbeOutcome, Status};

const EXPLAINED_FAILURES: usize = 10;
const LISTED: usize = 10;
const LEFT_OUT: &str = "_Some of this is too long to show here. The run's `report.html` has all of it._";

/// What the reader is told besides the run itself.
#[derive(Default)]
pub struct Context<'a> {
    pub commit: Option<&'a str>,
    /// The page of the CI job.
    pub link: Option<&'a str>,
    /// The way from the repository's root to the project, ending in `/`.
    pub prefix: &'a str,
    /// Whether the patch is also on offer as a suggestion.
    pub suggested: bool,
    pub notes: &'a [String],
}

/// At most `limit` bytes. Blocks are left out whole, so a patch is never shown cut short.
pub fn render(report: &RunReport, context: &Context, limit: usize) -> String {
    let mark = match Tone::from(report) {
        Tone::Good if report.status == Status::Healthy => "✅",
        Tone::Good => "🔧",
        Tone::Bad => "❌",
        Tone::Doubtful | Tone::Neutral => "⚠️",
    };
    let summary = report.brief_summary();
    let summary = if summary.contains('\n') { block("text", &cut(summary, 4000)) } else { prose(summary) };
    let mut blocks = vec![format!("### {mark} proofloop: {}", report.headline()), summary];
    blocks.extend(report.strength().map(|strength| format!("**Proof:** {}", prose(&strength.sentence))));
    blocks.extend(counterexample(report));
    blocks.extend(unproved_suggestion(report));
    blocks.extend(why_inconclusive(report));
    blocks.extend(fix(report, context));
    blocks.extend(findings(report));
    blocks.extend(failures(report));
    if report.proof.is_none() {
        blocks.extend(suspects(report, context.prefix));
        blocks.extend(attempts(report));
    }
    let notes = list("Notes", context.notes.iter().chain(&report.warnings).map(|note| prose(note)));

    let footer = footer(report, context);
    // What could not be posted, and why, must not be crowded out.
    let notes = notes.filter(|notes| notes.len() < limit / 2);
    let room = limit.saturating_sub(notes.as_ref().map_or(0, String::len) + footer.len() + LEFT_OUT.len() + 8);
    let mut blocks = fitting(blocks, room);
    blocks.extend(notes);
    blocks.push(footer);
    blocks.join("\n\n") + "\n"
}

/// The blocks that fit in `room` bytes, and a notice if some did not.
fn fitting(blocks: Vec<String>, mut room: usize) -> Vec<String> {
    let total = blocks.len();
    let mut kept = Vec::new();
    for block in blocks {
        if let Some(left) = room.checked_sub(block.len() + "\n\n".len()) {
            room = left;
            kept.push(block);
        }
    }
    if kept.len() < total {
        kept.push(LEFT_OUT.to_owned());
    }
    kept
}

fn counterexample(report: &RunReport) -> Option<String> {
    let (probe, example) = report.counterexample()?;
    let mut parts = vec!["**The experiment that refused the patch**".to_owned()];
    if probe.result != report.brief_summary() {
        parts.push(prose(&probe.result));
    }
    parts.extend(steps(&example.steps));
    let mut observed = Vec::new();
    for observation in [&example.expected, &example.actual] {
        let Some(sentence) = observation.sentence() else { continue };
        match observation.picture.as_ref().and_then(|picture| picture.file.as_ref()) {
            Some(file) => observed.push(format!("{} Picture: {}", prose(&sentence), code(file))),
            None => observed.push(prose(&sentence)),
        }
    }
    parts.extend(bullets(observed.into_iter()));
    if let Some(file) = &example.journey_file {
        parts.push(format!("Journey to keep: {} in the run's folder.", code(file)));
    }
    Some(parts.join("\n\n"))
}

/// One block, so that the diff is never shown without its warning.
fn unproved_suggestion(report: &RunReport) -> Option<String> {
    let suggestion = report.unproved_suggestion.as_ref()?;
    let (reason, diff) = (prose(&suggestion.reason), block("diff", &suggestion.diff));
    Some(format!("**Unproved suggestion:** {reason}\n\n{diff}\n\n{}", report.review.human_review_action))
}

fn why_inconclusive(report: &RunReport) -> Option<String> {
    let attempt = report.main_attempt()?;
    if attempt.outcome != Some(AttemptOutcome::Inconclusive) || report.summary.contains(&attempt.detail) {
        return None;
    }
    Some(format!("**A patch was neither proved nor refused:** {}", prose(&attempt.detail)))
}

fn tried(report: &RunReport) -> Option<String> {
    let lines: Vec<_> = report.tried().into_iter().map(|variation| format!("- {}", prose(variation))).collect();
    if lines.is_empty() {
        return None;
    }
    let (listed, rest) = lines.split_at(lines.len().min(LISTED_VARIATIONS));
    let mut text = format!("**What was tried**\n{}", listed.join("\n"));
    if !rest.is_empty() {
        text += &format!("\n\n{}", folded(&format!("and {} more", rest.len()), &rest.join("\n")));
    }
    Some(text)
}

fn steps(steps: &[String]) -> Option<String> {
    if steps.is_empty() { None } else { Some(block("toml", &cut(&steps.join("\n"), 4000))) }
}

fn fix(report: &RunReport, context: &Context) -> Vec<String> {
    let Some(patch) = report.verified_patch() else { return Vec::new() };
    let review = &report.review;
    let folder = if context.prefix.is_empty() { String::new() } else { format!(" in {}", code(context.prefix)) };
    let how = match (review.ready_for_human_review, context.suggested) {
        (false, _) => review.human_review_action.clone(),
        (true, true) => "Nothing has been applied. To take the fix, commit the suggestion on the changed lines.".into(),
        (true, false) => {
            format!("Nothing has been applied. To take the fix, run `git apply`{folder} on the run's `patch.diff`.")
        }
    };
    let mut blocks = vec![format!("**Cause:** {}", prose(&review.root_cause)), block("diff", &patch.diff), how];
    blocks.extend(list("Remaining risk", review.remaining_risk.iter().map(|risk| prose(risk))));
    blocks.extend(tried(report));
    if let Some(steps) = report.pinning_text() {
        blocks.push(format!("To pin this fix down, paste these steps into the journey:\n\n{}", block("toml", &steps)));
    }
    let conditions = review
        .conditions
        .iter()
        .map(|condition| format!("- {} {}", Tone::of(condition.holds).mark(), prose(&condition.detail)));
    blocks.push(folded("The proof", &conditions.collect::<Vec<_>>().join("\n")));
    let applied = report.probes.iter().filter(|probe| probe.outcome != ProbeOutcome::NotApplicable);
    let probes: Vec<_> = applied
        .map(|probe| format!("- {} {}: {}", Tone::from(probe.outcome).mark(), code(&probe.name), prose(&probe.result)))
        .collect();
    blocks.push(folded("What each probe found", &probes.join("\n")));
    blocks
}

fn findings(report: &RunReport) -> Vec<String> {
    let Some(review) = &report.change_review else { return Vec::new() };
    let mut blocks = Vec::new();
    for finding in &review.findings {
        blocks.push(format!("**Regression** {}: {}", code(&finding.name), prose(&finding.description)));
        blocks.extend(steps(&finding.steps));
        if let Some(hunk) = &finding.hunk {
            let file = finding.file.as_deref().unwrap_or("the change");
            blocks.push(format!("Caused by this hunk of {}:\n\n{}", code(file), block("diff", hunk)));
        }
    }
    for (title, notes) in [("Changes, which fail nothing", &review.changes), ("Withheld: not proved", &review.withheld)]
    {
        blocks.extend(bullets(notes.iter().map(|note| prose(note))).map(|notes| folded(title, &notes)));
    }
    blocks
}

fn failures(report: &RunReport) -> Vec<String> {
    let run = &report.baseline;
    let failed = || run.failures().filter(|journey| !report.is_finding(&journey.name));
    let explained = failed().take(EXPLAINED_FAILURES).map(|journey| {
        let scope = if report.fails_only_live(&journey.name) { " only on the preview" } else { "" };
        format!("**Fails{scope}:** {}\n\n{}", code(&journey.name), block("text", &explain::plain(journey)))
    });
    let others = failed().skip(EXPLAINED_FAILURES).map(|journey| code(&journey.name));
    explained.chain(list("Also failing", others)).collect()
}

fn suspects(report: &RunReport, prefix: &str) -> Option<String> {
    let ranked = report.diagnosis.as_ref()?.suspects.iter().take(3).map(|suspect| {
        let place = format!("{prefix}{}:{}", suspect.file, suspect.first_line);
        format!("{} {}", code(&place), prose(&suspect.reasons.join("; ")))
    });
    list("Where to look", ranked)
}

fn attempts(report: &RunReport) -> Option<String> {
    let endings = report.attempts.iter().map(|attempt| {
        let outcome = attempt.outcome.map_or("unfinished".to_owned(), words);
        prose(&format!("From {}, {outcome}: {}", attempt.proposer, attempt.detail))
    });
    Some(folded(&count(report.attempts.len(), "attempt"), &bullets(endings)?))
}

fn footer(report: &RunReport, context: &Context) -> String {
    let parts = [
        (report.baseline.total > 0).then(|| format!("{} journeys pass", report.baseline.score())),
        context.commit.map(|commit| format!("commit {}", code(commit.get(..7).unwrap_or(commit)))),
        // The query may hold a pass for the preview's protection.
        report.url.as_deref().map(path_of).map(code),
        Some(duration(report.duration_ms)),
        context.link.map(|link| format!("[pictures and evidence](<{link}>)")),
    ];
    format!("<sub>{}</sub>", parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}

fn list(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    Some(format!("**{title}**\n{}", bullets(items)?))
}

fn bullets(mut items: impl Iterator<Item = String>) -> Option<String> {
    let mut lines: Vec<String> = items.by_ref().take(LISTED).map(|item| format!("- {item}")).collect();
    let more = items.count();
    if more > 0 {
        lines.push(format!("- and {more} more"));
    }
    if lines.is_empty() { None } else { Some(lines.join("\n")) }
}

fn folded(title: &str, markdown: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{markdown}\n\n</details>")
}

fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// The lines, exactly as they are, in a fence that they cannot close.
pub fn fence(label: &str, lines: &str) -> String {
    let fence = backticks(lines, 3);
    let end = if lines.is_empty() || lines.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{label}\n{lines}{end}{fence}")
}

/// No line starts with a slash, in case GitLab's search for quick actions mistakes where the fence ends.
fn block(label: &str, text: &str) -> String {
    let lines = format!("\n{}", visible(&crate::base::redact::text(text))).replace("\n/", "\n /");
    fence(label, &lines[1..])
}

fn code(text: &str) -> String {
    let text = one_line(&printable(text), 1000);
    let ticks = backticks(&text, 1);
    let padding = if text.is_empty() || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// A sentence on one line. What it quotes in backticks, and each word that Markdown could act on, is set as code.
pub fn prose(text: &str) -> String {
    let text = one_line(&printable(text), 1000);
    let words = split_outside_backticks(&text).into_iter().enumerate();
    let words = words.map(|(index, word)| if index == 0 && is_list_number(word) { code(word) } else { inert(word) });
    words.collect::<Vec<_>>().join(" ")
}

/// Splits at spaces. Backticks keep words together only if they all pair up.
fn split_outside_backticks(text: &str) -> Vec<&str> {
    let are_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut is_inside = false;
    let is_break = |c| {
        if are_paired && c == '`' {
            is_inside = !is_inside;
        }
        c == ' ' && !is_inside
    };
    text.split(is_break).collect()
}

fn without_punctuation(word: &str) -> &str {
    word.trim_start_matches('(').trim_end_matches(['.', ',', ';', ':', ')', '?', '!'])
}

/// Such as `1.` or `2)`.
fn is_list_number(word: &str) -> bool {
    let core = without_punctuation(word);
    core != word && core.chars().all(|c| c.is_ascii_digit())
}

/// The word, set as code inside its punctuation if it is not plain.
fn inert(word: &str) -> String {
    let core = without_punctuation(word);
    if core.is_empty() {
        return code(word);
    }
    if is_plain(core) {
        return word.to_owned();
    }
    let quoted = core.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let content = quoted.filter(|inner| !inner.contains('`')).unwrap_or(core);
    word.replacen(core, &code(content), 1)
}

fn is_plain(word: &str) -> bool {
    let is_number = word.starts_with(|c: char| c.is_ascii_digit()) && word.chars().all(|c| "0123456789./".contains(c));
    let harmless = |c: char| c.is_alphanumeric() || "'\",-…→’“”".contains(c);
    is_number || (word.chars().all(harmless) && !word.starts_with('-') && !word.to_lowercase().contains("gh-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_sentences_stay_as_they_are() {
        let sentence = "The \"Send\" button (in `<form id=a>`) doesn't submit: 2/3 passed, in 1.5 s.";
        assert_eq!(prose(sentence), sentence);
    }

    #[test]
    fn words_that_a_forge_would_act_on_become_code() {
        for word in ["@team", "#12", "GH-3", "<img", "![a](b", "https://x.test", "www.x.test", "/merge", "*b*", "$x$"] {
            assert_eq!(prose(&format!("see\n{word}.")), format!("see `{word}`."));
        }
        assert_eq!(prose("1. - x"), "`1.` `-` x");
    }

    #[test]
    fn backticks_close_neither_a_span_nor_a_fence() {
        assert_eq!(prose("a` <b>"), "`` a` `` `<b>`");
        assert_eq!(prose("`a`<b>`c`"), "`` `a`<b>`c` ``");
        assert_eq!(fence("text", "x\n````\n<b>"), "`````text\nx\n````\n<b>\n`````");
    }
}
