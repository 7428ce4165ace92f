//! `{{unique}}` and `{{env.NAME}}` in the strings of journeys and headers.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::base::redact;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{([^{}]*)\}\}").expect("a valid pattern"));

/// Fills in the placeholders. Other text in double braces stays, since pages and inputs may really hold it.
pub fn fill(text: &str, unique: &str) -> String {
    if !text.contains("{{") {
        return text.to_owned();
    }
    let value = |found: &Captures| match &found[1] {
        "unique" => unique.to_owned(),
        inside => variable(inside).and_then(redact::env_secret).unwrap_or_else(|| found[0].to_owned()),
    };
    PLACEHOLDER.replace_all(text, value).into_owned()
}

/// Registers the secrets that `text` names. The error says which is unset or misspelt.
pub fn check(text: &str) -> Result<(), String> {
    if !text.contains("{{") {
        return Ok(());
    }
    for found in PLACEHOLDER.captures_iter(text) {
        let (whole, inside) = (&found[0], &found[1]);
        let tidy = inside.trim().to_lowercase();
        if let Some(name) = variable(inside) {
            redact::env_secret(name).ok_or_else(|| unset(name))?;
        } else if tidy.starts_with("env.") || tidy.starts_with("env:") {
            return Err(format!("write `{whole}` as `{{{{env.NAME}}}}`, with no spaces"));
        } else if inside != "unique" && strsim::damerau_levenshtein(&tidy, "unique") <= 1 {
            return Err(format!("unknown placeholder `{whole}`; did you mean `{{{{unique}}}}`?"));
        }
    }
    Ok(())
}

pub fn unset(name: &str) -> String {
    format!("the secret {name} is unset or empty; export it, or put it in .env")
}

fn variable(inside: &str) -> Option<&str> {
    let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    inside.strip_prefix("env.").filter(is_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_text_in_braces_is_left_alone() {
        assert_eq!(check("{{7*7}} {{name}}"), Ok(()));
        assert_eq!(fill("{{7*7}} a-{{unique}}", "0f"), "{{7*7}} a-0f");
    }

    #[test]
    fn slips_and_unset_secrets_are_named() {
        assert!(check("{{ unique }}").unwrap_err().contains("did you mean `{{unique}}`"));
        assert!(check("{{ env.KEY }}").unwrap_err().contains("no spaces"));
        assert!(check("{{env.PROOFLOOP_NEVER_SET}}").unwrap_err().contains("PROOFLOOP_NEVER_SET is unset"));
    }
}
