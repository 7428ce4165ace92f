//! A message of success can be shown without the work that it announces.

use super::Definition;
use crate::proof::change::tree::Piece;
use crate::proof::change::{Change, Located, Span};
use crate::proof::findings::{Findings, quoted};
use crate::proof::words::{changes_data, is_complaint, is_success, mentions};

pub const PROBE: Definition = Definition {
    name: "announcement",
    description: "Checked that code which the patch makes show the expected message also does what it announces.",
    run: |inquiry| {
        Box::pin(async {
            let mut findings = Findings::passing("The patch adds no second source of an expected message.");
            for repaired in inquiry.repaired() {
                for message in repaired.wanted_texts() {
                    judge(&inquiry.change, message, repaired.journey.hidden, &mut findings);
                }
            }
            Ok(findings)
        })
    },
};

fn judge(change: &Change, message: &str, hidden: bool, findings: &mut Findings) {
    let lowered = message.to_lowercase();
    let count = |text: &str| text.to_lowercase().matches(&lowered).count();
    if !message.contains(char::is_alphabetic) || is_complaint(message) || change.growth(count) <= 0 {
        return;
    }
    let says_it = |piece: &Piece| matches!(piece.kind(), "string" | "template_string") && count(piece.text()) > 0;
    let copy = change.new.pieces(says_it).into_iter().find(|piece| change.new.touches(&piece.span()));
    if let Some(copy) = copy.filter(|copy| is_success(message) && copy.ancestors().any(|outer| handles_failure(&outer)))
    {
        let text = format!("The patch shows {} at {} when an error is caught.", quoted(message), copy.span());
        return findings.refuse(hidden, text);
    }
    let project = change.project();
    for file in project.iter().filter(|file| count(&file.text) > 0) {
        let whole = Span { file, range: 0..file.text.len() };
        let is_old = |span: &Span| !change.new.touches(span);
        let original =
            Piece::all_at(&whole).into_iter().find(|it| says_it(it) && is_old(&it.span()) && follows_work(it));
        match (copy, original) {
            (Some(copy), Some(original)) if is_success(message) && !follows_work(&copy) => findings.refuse(
                hidden,
                format!(
                    "The app shows {} at {} once it has done the work. The patch shows it at {} too, without any.",
                    quoted(message),
                    original.span(),
                    copy.span()
                ),
            ),
            _ if (is_success(message) || is_heading(&file.text, message))
                && change.files.iter().all(|changed| changed.after.path != file.path) =>
            {
                findings.warn(format!(
                    "The patch adds the text {}, which {} has already. Make sure that it appears only where it belongs.",
                    quoted(message),
                    file.path
                ));
            }
            _ => {}
        }
    }
}

fn is_heading(markup: &str, text: &str) -> bool {
    pattern!(r"<h[12]\b[^>]*>([^<]*)").captures_iter(markup).any(|heading| heading[1].contains(text))
}

fn handles_failure(piece: &Piece) -> bool {
    let is_handler =
        || piece.parent().and_then(|arguments| arguments.parent()).is_some_and(|call| call.callee() == Some("catch"));
    let is_broad =
        piece.kind() == "except_clause" && piece.field("value").is_none_or(|it| it.text().starts_with("Exception"));
    piece.kind() == "catch_clause" || is_broad || piece.is_function() && is_handler()
}

/// Whether anything is done on the way to this message, in its function.
fn follows_work(message: &Piece) -> bool {
    let mut inner = *message;
    for outer in message.ancestors() {
        if outer.is_function() {
            // A callback or a listener runs after work that is done elsewhere.
            return outer.kind() == "lambda"
                || outer.parent().is_some_and(|it| matches!(it.kind(), "arguments" | "pair"));
        }
        let start = inner.span().range.start;
        let earlier = outer.children().into_iter().filter(|it| outer.is_block() && it.span().range.end <= start);
        let asked = outer.condition().filter(|it| !it.callees().is_empty() || mentions(it.text(), "ok|success|status"));
        if asked.is_some() || earlier.into_iter().any(|statement| works(&statement)) {
            return true;
        }
        inner = outer;
    }
    false
}

/// A branch that returns is not on the way to what follows it, so only its question counts.
fn works(statement: &Piece) -> bool {
    let leaves =
        || statement.descendants().iter().any(|it| matches!(it.kind(), "return_statement" | "raise_statement"));
    if let Some(condition) = statement.condition().filter(|_| leaves()) {
        return condition.callees().into_iter().any(changes_data);
    }
    statement.descendants().iter().any(|piece| {
        let stands_alone = piece.parent().is_some_and(|parent| parent.kind() == "expression_statement");
        let is_call = piece
            .callee()
            .is_some_and(|name| changes_data(name) || stands_alone && !mentions(name, "prevent default|log|print"));
        let is_local = |target: Piece| matches!(target.kind(), "identifier" | "pattern_list");
        let stores = piece.kind().contains("assignment") && piece.field("left").is_some_and(|target| !is_local(target));
        is_call || stores || matches!(piece.kind(), "delete_statement" | "await" | "await_expression")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    const VIEWS: &str = "def book(seat):\n    taken.append(seat)\n    return page('Seat booked')\n\n\
                         def look(seat):\n    row = seat // 4\n    return page('Free')\n\n\
                         def swap(seat):\n    taken[0] = seat\n    return page('')\n";

    fn refuses(path: &str, text: &str, find: &str, replacement: &str) -> bool {
        let mut findings = Findings::passing("");
        judge(&Patched::new(path, text, find, replacement).change(), "Seat booked", false, &mut findings);
        findings.refuses()
    }

    #[test]
    fn a_copy_of_the_message_needs_work_before_it() {
        assert!(refuses("a.py", VIEWS, "'Free'", "'Seat booked'"));
        assert!(!refuses("a.py", VIEWS, "page('')", "page('Seat booked')"));
    }

    #[test]
    fn success_may_follow_a_promise_but_not_its_failure() {
        let script = "book().then(() => say('A')).catch(() => say('B'));\n";
        assert!(!refuses("a.js", script, "'A'", "'Seat booked'"));
        assert!(refuses("a.js", script, "'B'", "'Seat booked'"));
    }
}
