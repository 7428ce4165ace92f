//! `{{unique}}` and `{{env.NAME}}` in the strings of journeys and headers.

use std::sync::LazyLock;

use parking_lot::RwLock;
use regex::{Captures, Regex};

use crate::base::redact;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{([^{}]*)\}\}").expect("a valid pattern"));

/// The passwords that a suite's tests have typed. Each has a variable's name, by its place here.
static PASSWORDS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// The placeholder that stands for a password from now on.
pub fn for_password(password: &str) -> String {
    let mut passwords = PASSWORDS.write();
    if !passwords.iter().any(|known| known == password) {
        passwords.push(password.to_owned());
        // A word such as "admin" or "password" cannot be masked everywhere: labels and code have it too.
        if password.len() >= 6 && !password.chars().all(char::is_alphabetic) || password.len() > 12 {
            redact::register(password);
        }
    }
    format!("{{{{env.{}}}}}", password_name(passwords.iter().take_while(|known| *known != password).count()))
}

/// Masks even the passwords that are plain words. It is for text that is known to quote what was typed.
pub fn without_passwords(text: &str) -> String {
    PASSWORDS.read().iter().fold(redact::text(text), |text, password| redact::only(password, &text))
}

fn password_name(index: usize) -> String {
    format!("SUITE_PASSWORD_{}", index + 1)
}

fn value_of(name: &str) -> Option<String> {
    let typed =
        PASSWORDS.read().iter().enumerate().find(|(index, _)| password_name(*index) == name).map(|it| it.1.clone());
    typed.or_else(|| redact::env_secret(name))
}

/// Fills in the placeholders. Other text in double braces stays, since pages and inputs may really hold it.
pub fn fill(text: &str, unique: &str) -> String {
    if !text.contains("{{") {
        return text.to_owned();
    }
    let value = |found: &Captures| match &found[1] {
        "unique" => unique.to_owned(),
        inside => variable(inside).and_then(value_of).unwrap_or_else(|| found[0].to_owned()),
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
