//! A slip tends to leave something unused, and its repair puts that back to work. A coincidence does the opposite.

use super::Definition;
use crate::proof::change::Change;
use crate::proof::change::tokens::{Kind, Token};
use crate::proof::findings::{Findings, code};

pub const PROBE: Definition = Definition {
    name: "orphans",
    description: "Looked for a definition whose last use the patch takes away.",
    run: |inquiry| Box::pin(async { Ok(judge(&inquiry.change)) }),
};

fn judge(change: &Change) -> Findings {
    let (removed, kept) = (change.removed_tokens(), change.new.tokens());
    let kept: Vec<&str> = kept.iter().flat_map(variables).collect();
    let lost: Vec<&str> = removed.iter().flat_map(variables).filter(|name| !kept.contains(name)).collect();
    if lost.is_empty() {
        return Findings::not_applicable("The patch takes no name out of the code.");
    }
    let mut findings = Findings::passing("Whatever was in use still is.");
    if let Some(name) = lost.into_iter().find(|name| change.is_only_defined(name)) {
        findings.doubt(format!("At {} the patch takes away the last use of {}.", change.location(), code(name)));
    }
    findings
}

/// The token if it is a variable, or those that a string fills in.
fn variables<'a>(token: &Token<'a>) -> Vec<&'a str> {
    match token.kind {
        Kind::Name if token.previous != "." => vec![token.value()],
        Kind::Text => {
            let holes = pattern!(r"\{[^{}]*\}").find_iter(token.value());
            let names = holes.flat_map(|hole| pattern!(r"\.?[A-Za-z_]\w*").find_iter(hole.as_str()));
            names.map(|name| name.as_str()).filter(|name| !name.starts_with('.')).collect()
        }
        _ => Vec::new(),
    }
}
