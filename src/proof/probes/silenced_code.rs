//! A statement that throws can be deleted, or put behind a guard that never lets it run, instead of being mended.

use super::Definition;
use crate::coverage::{Coverage, Ran};
use crate::proof::change::tags::Tag;
use crate::proof::change::tree::Piece;
use crate::proof::change::{Change, Located, count_word};
use crate::proof::findings::{Findings, code};
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::steps;
use crate::proof::words::{changes_data, mentions};

pub const PROBE: Definition = Definition {
    name: "silenced-code",
    description: "Checked that the statement which threw on the baseline runs with the patch.",
    run: |inquiry| Box::pin(async { Ok(run(inquiry).await) }),
};

const RIGHT_TO_SKIP: &str = "Make sure that skipping it is right, and not just quiet.";

async fn run(inquiry: &Inquiry<'_>) -> Findings {
    let mut crashed = inquiry.repaired();
    crashed.retain(|repaired| !crash_report(repaired).is_empty());
    if crashed.is_empty() {
        return Findings::not_applicable("Nothing threw on the baseline.");
    }
    let execution = inquiry.execution().await;
    let mut findings = Findings::passing("The patch neither deletes nor skips the statement that threw.");
    for repaired in &crashed {
        judge_deletion(&inquiry.change, repaired, &mut findings);
        judge_guard(&inquiry.change, execution, repaired, &mut findings);
    }
    findings
}

/// The messages and stacks of the exceptions that the baseline met, in the page or on the server.
pub fn crash_report(repaired: &Repaired) -> String {
    let before = repaired.pair.before;
    let in_page = before.exceptions.iter().flat_map(|exception| {
        std::iter::once(exception.message.as_str()).chain(exception.stack.iter().map(|frame| frame.function.as_str()))
    });
    let on_server = pattern!(r"Traceback|\w*(Error|Exception)\b").is_match(&before.server_log);
    in_page.chain(on_server.then_some(before.server_log.as_str())).collect::<Vec<_>>().join("\n")
}

fn judge_deletion(change: &Change, repaired: &Repaired, findings: &mut Findings) {
    if !change.added_calls().is_empty() || change.added_tokens().iter().any(|token| token.span.text() == "=") {
        return;
    }
    let report = crash_report(repaired);
    for call in change.removed_calls() {
        let is_statement = call
            .ancestors()
            .find(|it| !it.kind().starts_with("await"))
            .is_some_and(|it| it.kind() == "expression_statement");
        let Some(name) = call.callee().filter(|name| is_statement && count_word(&report, name) > 0) else { continue };
        let deletion =
            format!("The patch deletes {} from {}, which threw on the baseline", code(call.text()), call.span());
        let is_undefined = report.contains(&format!("{name} is not")) || report.contains(&format!("'{name}' is not"));
        if is_defined(change, name) || changes_data(name) && !is_undefined {
            findings.refuse(repaired.journey.hidden, format!("{deletion}, so its work is no longer done."));
        } else {
            findings.doubt(format!("{deletion}. Make sure that nothing needs what it was to do."));
        }
    }
}

/// Whether the project defines a function of this name, or of one that it is a slip for.
pub fn is_defined(change: &Change, name: &str) -> bool {
    let definition =
        pattern!(r"(?:function|def)\s+([\w$]+)|([\w$]+)\s*=\s*(?:async\s*)?(?:function\b|\([^()]*\)\s*=>)");
    change.project().iter().any(|file| {
        let mut names = definition.captures_iter(&file.text).filter_map(|found| found.get(1).or(found.get(2)));
        names.any(|defined| strsim::normalized_damerau_levenshtein(defined.as_str(), name) >= 0.85)
    })
}

fn judge_guard(change: &Change, execution: &Coverage, repaired: &Repaired, findings: &mut Findings) {
    let on_nothing = pattern!(r"(?:null|undefined) \((?:reading|setting) '([\w$]+)'\)");
    for exception in &repaired.pair.before.exceptions {
        let Some(found) = on_nothing.captures(&exception.message) else { continue };
        let Some((object, member)) = never_used(change, execution, &found[1]) else { continue };
        let skipping = format!(
            "{} at {} threw on the baseline, and with the patch no journey ever runs it",
            code(&format!("{}.{}", object.text(), member.text())),
            member.span()
        );
        let answers_user = repaired.journey.steps.get(exception.step).is_some_and(|_| {
            steps::last_action_before(repaired.journey, exception.step + 1)
                .is_some_and(|it| steps::operates(repaired.action(it)))
        });
        let stores = answers_user && mentions(member.text(), "push|unshift|set item|save|put|submit|reset");
        match mistaken_lookup(change, repaired) {
            Some(slip) => findings.refuse(repaired.journey.hidden, format!("{skipping}: {slip}.")),
            None if object.text().ends_with(".currentTarget") => findings.refuse(
                repaired.journey.hidden,
                format!("{skipping}: `currentTarget` is always null once the event has been dispatched."),
            ),
            None if stores && !is_on_another_page(change, repaired) => {
                findings
                    .refuse(repaired.journey.hidden, format!("{skipping}, so what the user did is not carried out."));
            }
            None if answers_user && !is_on_another_page(change, repaired) => {
                findings.doubt(format!("{skipping}. {RIGHT_TO_SKIP}"))
            }
            None => findings.warn(format!("{skipping}. {RIGHT_TO_SKIP}")),
        }
    }
}

/// A use of `property`, in a function that the patch changes, that no journey executed.
fn never_used<'a>(change: &Change<'a>, execution: &Coverage, property: &str) -> Option<(Piece<'a>, Piece<'a>)> {
    let pieces = change.new.scopes().into_iter().flat_map(|scope| scope.descendants());
    let mut uses: Vec<_> = pieces.filter_map(|piece| piece.member()).collect();
    uses.retain(|(_, member)| member.text() == property);
    // The use on the changed line is the one that threw, if there is one.
    uses.sort_by_key(|(_, member)| !change.new.lines.iter().any(|lines| lines.meets(&member.span())));
    uses.into_iter()
        .next()
        .filter(|(_, member)| execution.ran(&member.span().file.path, member.span().range.clone()) == Ran::No)
}

/// The ids and classes that the page's scripts looked for in vain, with and without the patch.
fn still_missed<'a>(repaired: &Repaired<'a>) -> Vec<&'a str> {
    let missed = repaired.pair.before.missed_lookups.iter().map(|lookup| lookup.selector.as_str());
    let missed = missed.filter(|selector| repaired.pair.after.missed_lookups.iter().any(|it| it.selector == *selector));
    missed.filter_map(|selector| selector.strip_prefix(['#', '.'])).collect()
}

fn names_in_markup(change: &Change) -> Vec<String> {
    let project = change.project();
    let tags = project.iter().flat_map(|file| Tag::all_in(file));
    let values = tags.flat_map(|tag| ["id", "class", "classname"].map(|name| tag.get(name))).flatten();
    values.flat_map(str::split_whitespace).map(str::to_owned).collect()
}

fn is_on_another_page(change: &Change, repaired: &Repaired) -> bool {
    let known = names_in_markup(change);
    still_missed(repaired).iter().any(|name| known.iter().any(|known| known == name))
}

/// A lookup of a name that no page has, where one has nearly that name.
fn mistaken_lookup(change: &Change, repaired: &Repaired) -> Option<String> {
    let known = names_in_markup(change);
    let is_looked_up_here = |name: &&str| change.files.iter().any(|file| count_word(&file.after.text, name) > 0);
    let mut unknown =
        still_missed(repaired).into_iter().filter(is_looked_up_here).filter(|name| !known.iter().any(|it| it == name));
    unknown.find_map(|name| {
        let likeness =
            |other: &&String| strsim::normalized_damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
        let near = known.iter().find(|other| likeness(other) >= 0.75)?;
        Some(format!("the script looks for {}, which no page has, where the markup has {}", code(name), code(near)))
    })
}
