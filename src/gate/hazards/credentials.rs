//! Recognises keys, tokens and passwords.

use super::{Hazards, Rule};
use crate::base::redact;
use crate::data::record::Refusal;
use crate::gate::ChangedFile;

pub fn search(hazards: &mut Hazards, text: &str) {
    let issued = pattern!(
        r"(?x-u)
        \b(?:AKIA|ASIA)[A-Z0-9]{16}
        | \b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|hf_|whsec_|AIza|SG\.)[\w.-]{20,}
        | \b(?:[sr]k_(?:live|test)_|sk-(?:ant|proj|or|live|test)-)[\w-]{8,}
        | \bsk-[A-Za-z0-9]{20,}
        | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
        | -----BEGIN[A-Z\ ]*PRIVATE\ KEY
        | ://[\w.%-]*:[\w.%!*-]{3,}@"
    );
    for found in issued.find_iter(text) {
        hazards.add(Rule::Credential, found.as_str(), found.as_str());
    }
    let assigned = pattern!(
        r#"(?xi)
        (?-u:passw(?:or)?d|passphrase|secret|token|(?:api|access|private|auth)[_-]?key)[a-z_-]{0,12}
            ["'\]]{0,2} [\ \t]* (?: (?:[:=]|[=!]==?|=>|,|(?:value|content)=) [\ \t]* ["'`] | = )
            (?<value>[^\s"'`&<>;,(){}\[\]]{6,}) (?<end>["'`&]|(?m:\r?$))
        | (?-u:\b)(?:bearer|basic)\ (?<header>[a-z0-9._~+/=-]{12,})"#
    );
    for found in assigned.captures_iter(text) {
        let Some(value) = found.name("value").or(found.name("header")).map(|value| value.as_str()) else { continue };
        let is_plain_phrase = found.name("end").is_some_and(|end| end.as_str().starts_with(['"', '\'']))
            && pattern!(r#"(?i)^(?:passw|secret|api)[a-z_-]*["'\]]*\s*(?:[:=]|[=!]==?)\s*["']"#).is_match(&found[0]);
        if looks_secret(value, is_plain_phrase) {
            hazards.add(Rule::Credential, value, value);
        }
    }
}

/// Field names, selectors, paths and labels are assigned to such names far more often than secrets are.
fn looks_secret(value: &str, may_be_plain_phrase: bool) -> bool {
    let is_reference = pattern!(r"(?i)^[#./$%_]|^(?:sha|utf|base)-?\d+$|^[a-z_.:/-]*(?:password|token)[a-z_.:/-]*\d?$");
    let has = |wanted: fn(&u8) -> bool| value.as_bytes().iter().any(wanted);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let is_phrase = value.len() >= 12 || value.bytes().all(|byte| byte.is_ascii_digit());
    value.is_ascii() && !is_reference.is_match(value) && (is_mixed || may_be_plain_phrase && is_phrase)
}

/// Refuses a patch that spells one of this run's own secrets.
pub fn check_configured_secrets(ChangedFile { before, after, places, .. }: &ChangedFile) -> Result<(), Refusal> {
    let count = |text: &str| redact::text(text).matches(redact::MASK).count();
    if !redact::holds_secret(&after.text) || count(&after.text) <= count(&before.text) {
        return Ok(());
    }
    let mut lines = places.iter().flat_map(|it| after.line_of(it.added.start)..=after.line_of(it.added.end));
    let line = lines.find(|line| redact::holds_secret(&after.text[after.line_range(*line)])).unwrap_or(1);
    Err(Refusal::at(Rule::Credential.name(), &after.path, line, "adds the value of one of the configured secrets"))
}
