//! A run as Markdown, for a pull request's comment and a CI job's summary.
//!
//! A backslash does not stop GitHub or GitLab from mentioning people, linking issues or running quick actions. So any
//! word that could mean something there is set as code.

use super::explain;
use super::run_report::RunReport;
use super::tone::Tone;
use crate::base::text::{count, cut, duration, one_line, printable, visible, words};
use crate::data::record::{ProbeOutcome, Status};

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
    let summary =
        if report.summary.contains('\n') { block("text", &cut(&report.summary, 4000)) } else { prose(&report.summary) };
    let mut blocks = vec![format!("### {mark} proofloop: {}", report.headline()), summary];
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
    let mut room = limit.saturating_sub(notes.as_ref().map_or(0, String::len) + footer.len() + LEFT_OUT.len() + 8);
    let all = blocks.len();
    blocks.retain(|block| room.checked_sub(block.len() + 2).inspect(|left| room = *left).is_some());
    blocks.extend((blocks.len() < all).then(|| LEFT_OUT.to_owned()));
    blocks.extend(notes);
    blocks.push(footer);
    blocks.join("\n\n") + "\n"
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
    let conditions = review
        .conditions
        .iter()
        .map(|condition| format!("- {} {}", Tone::of(condition.holds).mark(), prose(&condition.detail)));
    blocks.push(folded("The proof", &conditions.collect::<Vec<_>>().join("\n")));
    let applied = report.probes.iter().filter(|probe| probe.outcome != ProbeOutcome::NotApplicable);
    let probes: Vec<_> = applied
        .map(|probe| format!("- {} {}: {}", Tone::from(probe.outcome).mark(), code(&probe.name), prose(&probe.result)))
        .collect();
    blocks.push(folded(&format!("{} against fake fixes", count(probes.len(), "probe")), &probes.join("\n")));
    blocks
}

fn findings(report: &RunReport) -> Vec<String> {
    let Some(review) = &report.change_review else { return Vec::new() };
    let mut blocks = Vec::new();
    for finding in &review.findings {
        blocks.push(format!("**Regression** {}: {}", code(&finding.name), prose(&finding.description)));
        blocks.extend((!finding.steps.is_empty()).then(|| block("toml", &cut(&finding.steps.join("\n"), 4000))));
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
    let tried = report.attempts.iter().map(|attempt| {
        let outcome = attempt.outcome.map_or("unfinished".to_owned(), words);
        prose(&format!("From {}, {outcome}: {}", attempt.proposer, attempt.detail))
    });
    Some(folded(&count(report.attempts.len(), "attempt"), &bullets(tried)?))
}

fn footer(report: &RunReport, context: &Context) -> String {
    let parts = [
        (report.baseline.total > 0).then(|| format!("{} journeys pass", report.baseline.score())),
        context.commit.map(|commit| format!("commit {}", code(commit.get(..7).unwrap_or(commit)))),
        // The query may hold a pass for the preview's protection.
        report.url.as_deref().and_then(|url| url.split('?').next()).map(code),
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
    lines.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("- and {more} more")));
    (!lines.is_empty()).then(|| lines.join("\n"))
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
    let quoting = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let (mut tokens, mut quoted) = (Vec::new(), false);
    for token in text.split(|c| {
        quoted ^= quoting && c == '`';
        c == ' ' && !quoted
    }) {
        let core = token.trim_start_matches('(').trim_end_matches(['.', ',', ';', ':', ')', '?', '!']);
        let starts_list = tokens.is_empty() && token != core && core.chars().all(|c| c.is_ascii_digit());
        tokens.push(match token.split_once(core) {
            _ if starts_list || core.is_empty() => code(token),
            Some((before, after)) if !is_plain(core) => {
                let inner = core.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
                format!("{before}{}{after}", code(inner.filter(|inner| !inner.contains('`')).unwrap_or(core)))
            }
            _ => token.to_owned(),
        });
    }
    tokens.join(" ")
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
