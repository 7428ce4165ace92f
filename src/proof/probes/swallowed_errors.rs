//! An error can be caught and dropped, so that the page carries on as if the work were done.

use anyhow::Result;

use super::Definition;
use super::silenced_code::{crash_report, is_defined};
use crate::proof::change::tree::Piece;
use crate::proof::change::{Change, Located, Rewrite, squeezed};
use crate::proof::findings::Findings;
use crate::proof::inquiry::{Inquiry, Repaired};
use crate::proof::words::{changes_data, mentions};
use crate::source::Language;

pub const PROBE: Definition = Definition {
    name: "swallowed-errors",
    description: "Made each error handler that the patch adds throw again, to see whether the error is still there.",
    run: |inquiry| Box::pin(run(inquiry)),
};

/// A `catch` or an `except`.
struct Handler<'a> {
    guarded: Piece<'a>,
    body: Piece<'a>,
}

async fn run(inquiry: &Inquiry<'_>) -> Result<Findings> {
    let change = &inquiry.change;
    let handlers = added_handlers(change);
    let sample = inquiry.sample(|repaired| !repaired.expects_complaint());
    let Some(repaired) = sample.first().filter(|_| !handlers.is_empty()) else {
        return Ok(Findings::not_applicable("The patch adds no error handler that a journey could hide behind."));
    };
    let mut findings = Findings::passing("The journey passes without the added error handling.");
    for handler in &handlers {
        if inquiry.passes_with(&handler.rethrow(), repaired.journey).await? == Some(true) {
            continue;
        }
        let (name, place) = (repaired.name(), handler.body.span());
        let hiding = format!("The error in {name} still happens: the journey passes because {place} catches it");
        if handler.does_nothing() && handler.guards_work(change) && !is_outside_the_app(repaired) {
            findings.refuse(repaired.journey.hidden, format!("{hiding} and carries on with the work undone."));
        } else {
            findings.doubt(format!("{hiding}. Make sure that the error is one to expect."));
        }
    }
    Ok(findings)
}

fn added_handlers<'a>(change: &Change<'a>) -> Vec<Handler<'a>> {
    let is_handler = |piece: &Piece| Handler::of(piece).is_some();
    let (new, old) = (change.new.pieces(is_handler), change.old.pieces(is_handler));
    let added = change.new.surplus(new, &old, |piece| Handler::of(piece).map(|handler| squeezed(handler.body.text())));
    added.iter().filter_map(Handler::of).collect()
}

impl<'a> Handler<'a> {
    fn of(piece: &Piece<'a>) -> Option<Handler<'a>> {
        if matches!(piece.kind(), "catch_clause" | "except_clause") {
            return Some(Handler { guarded: piece.parent()?.field("body")?, body: *piece.children().last()? });
        }
        let callback = *piece.field("arguments").filter(|_| piece.callee() == Some("catch"))?.children().first()?;
        Some(Handler { guarded: piece.field("function")?.member()?.0, body: callback })
    }

    fn rethrow(&self) -> Rewrite<'a> {
        let span = self.body.span();
        span.becomes(match (span.file.language, self.body.is_block()) {
            (Language::Python, _) => "raise",
            (_, true) => "{ throw new Error(); }",
            (_, false) => "(error) => { throw error; }",
        })
    }

    /// Whether it at most logs the error.
    fn does_nothing(&self) -> bool {
        let logs = |text: &str| mentions(text, "console|log|logger|logging|print|traceback|warn");
        let body = self.body.field("body").unwrap_or(self.body);
        let statements = if body.is_block() { body.children() } else { vec![body] };
        let idle =
            |text: &str| matches!(text.trim_end_matches(';'), "pass" | "..." | "null" | "undefined" | "noop" | "");
        statements
            .iter()
            .all(|statement| idle(statement.text()) || logs(statement.text().split('(').next().unwrap_or_default()))
    }

    fn guards_work(&self, change: &Change) -> bool {
        let stores = |piece: &Piece| {
            piece.kind() == "assignment" && piece.field("left").is_some_and(|it| it.kind() == "subscript")
        };
        self.guarded.descendants().iter().any(stores)
            || self.guarded.callees().into_iter().any(|name| changes_data(name) || is_defined(change, name))
    }
}

/// Whether the baseline's error comes from the surroundings, as when storage is forbidden, and not from a mistake.
fn is_outside_the_app(repaired: &Repaired) -> bool {
    let expected = pattern!(r"Security|Quota|NotAllowed|Abort|NotSupported|JSON|FileExists|FileNotFound|Connection");
    let before = repaired.pair.before;
    let outside_failure =
        before.requests.iter().any(|request| !request.url.starts_with('/') && request.error.is_some());
    expected.is_match(&crash_report(repaired)) || outside_failure && crash_report(repaired).contains("Failed to fetch")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proof::change::testing::Patched;

    fn does_nothing(path: &str, text: &str, replacement: &str) -> bool {
        let patched = Patched::new(path, text, text.trim_end(), replacement);
        added_handlers(&patched.change())[0].does_nothing()
    }

    #[test]
    fn logging_is_not_handling_but_a_fallback_is() {
        assert!(does_nothing("a.js", "save();\n", "try { save(); } catch (error) { console.error(error); }"));
        assert!(does_nothing("a.js", "save();\n", "save().catch(() => {});"));
        assert!(does_nothing("a.py", "save()\n", "try:\n    save()\nexcept Exception:\n    pass"));
        assert!(!does_nothing("a.js", "list = load();\n", "try { list = load(); } catch { list = []; }"));
    }
}
