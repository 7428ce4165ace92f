//! Reads `.env` files.
//!
//! The `dotenvy` crate expands `$` inside passwords and quotes the whole line in its errors, so it cannot be used for
//! secrets.

use std::path::Path;

use anyhow::Result;

use crate::base::error::usage;
use crate::base::input::{self, MEGABYTE};

pub const FILE_NAME: &str = ".env";

/// The variables in `folder`'s `.env`, if it has one. A folder of that name is a Python environment.
pub fn read(folder: &Path) -> Result<Vec<(String, String)>> {
    read_file(&folder.join(FILE_NAME))
}

/// Whether the file is a `.env`, or one such as `.env.local`.
pub fn is_named_like_one(path: &Path) -> bool {
    path.file_name().and_then(|name| name.to_str()).is_some_and(|name| name == FILE_NAME || name.starts_with(".env."))
}

pub fn register_secrets(path: &Path) -> Result<()> {
    read_file(path)?.iter().for_each(|(name, value)| register_if_secret(name, value));
    Ok(())
}

/// Has the value masked if its name is a credential's, or else the password that it has as a URL.
pub fn register_if_secret(name: &str, value: &str) {
    /// A shorter value, such as `dev` or `true`, is a setting or a stand-in, and masking it would shred other text.
    const SHORTEST: usize = 8;
    let credential =
        pattern!(r"(?i)secret|token|passw|passphrase|credential|private|(^|_)(key|pass|pwd|salt|dsn)($|_)");
    let url = url::Url::parse(value).ok();
    let secret = url.as_ref().and_then(url::Url::password).or(credential.is_match(name).then_some(value));
    secret.into_iter().filter(|secret| secret.len() >= SHORTEST).for_each(crate::base::redact::register);
}

fn read_file(path: &Path) -> Result<Vec<(String, String)>> {
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let text = input::read_text(path, ".env file", MEGABYTE)?;
    parse(&text).map_err(|(line, cause)| usage!("{}:{line}: {cause}", path.display()))
}

/// Whether the variable holds a credential for one of the services that proofloop itself talks to.
pub fn is_service_credential(name: &str) -> bool {
    const SERVICES: &[&str] = &[
        "ANTHROPIC",
        "OPENAI",
        "OPENROUTER",
        "AWS",
        "DAYTONA",
        "ANCHOR",
        "ARIZE",
        "PHOENIX",
        "SURREAL",
        "SPECTRON",
        "GITHUB",
        "GH_",
        "GITLAB",
        "PROOFLOOP",
    ];
    const CREDENTIALS: &[&str] = &["_KEY", "_TOKEN", "_TOKEN_BEDROCK", "_CDP_URL"];
    SERVICES.iter().any(|service| name.starts_with(service)) && CREDENTIALS.iter().any(|kind| name.ends_with(kind))
}

/// Errors give a line's number and never its text, which may be a secret.
fn parse(text: &str) -> Result<Vec<(String, String)>, (usize, &'static str)> {
    let mut variables: Vec<(String, String)> = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start();
        let (line, following) = rest.split_once('\n').unwrap_or((rest, ""));
        if line.is_empty() {
            return Ok(variables);
        }
        if line.starts_with('#') {
            rest = following;
            continue;
        }
        let offset = text.len() - rest.len();
        let fail = |cause| (text[..offset].matches('\n').count() + 1, cause);
        let equals = line.find('=').ok_or_else(|| fail("write each line as NAME=value"))?;
        let name = match line[..equals].split_whitespace().collect::<Vec<_>>()[..] {
            [name] | ["export", name] if name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)) => name,
            _ => return Err(fail("a name may hold only letters, digits and underscores")),
        };
        let (value, after) = value(&rest[equals + 1..]).map_err(fail)?;
        variables.retain(|(earlier, _)| earlier != name);
        variables.push((name.to_owned(), value));
        rest = after;
    }
}

/// Splits the value off the start of `text`. A quoted one may span lines.
fn value(text: &str) -> Result<(String, &str), &'static str> {
    let trimmed = text.trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
    let quote = match trimmed.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => quote,
        Some('“' | '‘' | '„' | '”') => return Err("the value is in curly quotes; use straight ones"),
        _ => {
            let (line, after) = text.split_once('\n').unwrap_or((text, ""));
            let end = [" #", "\t#"].iter().filter_map(|comment| line.find(comment)).min().unwrap_or(line.len());
            return Ok((line[..end].trim().to_owned(), after));
        }
    };
    let mut value = String::new();
    let mut characters = trimmed[1..].chars();
    loop {
        match characters.next().ok_or("the value's opening quote is never closed")? {
            c if c == quote => break,
            '\\' if quote == '"' => match characters.next() {
                Some('n') => value.push('\n'),
                Some(escaped @ ('"' | '\\' | '$')) => value.push(escaped),
                other => value.extend(std::iter::once('\\').chain(other)),
            },
            c => value.push(c),
        }
    }
    let (trailing, after) = characters.as_str().split_once('\n').unwrap_or((characters.as_str(), ""));
    if !trailing.trim().is_empty() && !trailing.trim().starts_with('#') {
        return Err("there is text after the value's closing quote");
    }
    Ok((value, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_type_them() {
        let text = "\n# keys\nexport A=old\n  B = two words # note\nC=\"pa$$ \\\"é\\\"\"\nD='x#y\nz' # c\nE=\nA=a#1";
        let expected = [("B", "two words"), ("C", "pa$$ \"é\""), ("D", "x#y\nz"), ("E", ""), ("A", "a#1")];
        assert_eq!(parse(text).unwrap(), expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }

    #[test]
    fn a_mistake_is_given_by_line_and_cause() {
        assert_eq!(parse("A=1\n\nsk-secret"), Err((3, "write each line as NAME=value")));
        assert_eq!(parse("A=\"open\nB=2"), Err((1, "the value's opening quote is never closed")));
        assert_eq!(parse("A=“x”"), Err((1, "the value is in curly quotes; use straight ones")));
    }
}
