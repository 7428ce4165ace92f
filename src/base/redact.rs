//! Keeps secrets out of everything that proofloop writes or sends.
//!
//! Secrets come from the process's environment, so the registry is process-wide: no writer can lack one that another
//! part of the program has read.

use std::collections::BTreeSet;

use base64::Engine;
use encoding_rs::WINDOWS_1252;
use parking_lot::RwLock;
use regex::Regex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

pub const MASK: &str = "[redacted]";

/// Shorter secrets are masked only as whole words, or they would shred all other text.
const SHORT: usize = 6;

/// So many characters in a row of a token give it away, wherever they are cut from.
const PIECE: usize = 12;

/// Keys whose values are proofloop's own vocabulary, hashes and times. A record must still parse when a secret happens
/// to be a word such as `test`.
const STRUCTURAL_KEYS: &[&str] = &["type", "kind", "status", "outcome", "stage", "side", "decision", "at", "run_id"];

static SECRETS: RwLock<Secrets> = RwLock::new(Secrets { values: Vec::new(), pattern: None, pieces: BTreeSet::new() });

struct Secrets {
    values: Vec<String>,
    pattern: Option<Regex>,
    /// Each stretch of [`PIECE`] characters in the secrets' tokens.
    pieces: BTreeSet<String>,
}

impl Secrets {
    /// The words of a text that hold a piece of a token.
    fn pieces_in<'t>(&self, text: &'t str) -> impl Iterator<Item = regex::Match<'t>> {
        let text = if self.pieces.is_empty() { "" } else { text };
        long_words(text).filter(|word| stretches(word.as_str()).any(|stretch| self.pieces.contains(stretch)))
    }
}

fn long_words(text: &str) -> regex::Matches<'static, '_> {
    pattern!("[A-Za-z0-9]{12,}").find_iter(text)
}

fn stretches(word: &str) -> impl Iterator<Item = &str> {
    (PIECE..=word.len()).map(|end| &word[end - PIECE..end])
}

pub fn register(secret: &str) {
    let secret = secret.trim();
    let mut secrets = SECRETS.write();
    if secret.is_empty() || secrets.values.iter().any(|known| known == secret) {
        return;
    }
    secrets.values.push(secret.to_owned());
    // A plain word, as in `postgresql://localhost`, is no secret by itself.
    let is_token = |word: &&str| word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic);
    let tokens = long_words(secret).map(|word| word.as_str()).filter(is_token);
    secrets.pieces.extend(tokens.flat_map(stretches).map(str::to_owned));
    secrets.values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let alternatives: Vec<String> = secrets.values.iter().flat_map(|value| patterns(value)).collect();
    let pattern = regex::RegexBuilder::new(&alternatives.join("|")).size_limit(usize::MAX).build();
    secrets.pattern = Some(pattern.expect("escaped text is a valid pattern"));
}

/// Reads a secret from the environment and registers it. An empty variable counts as unset.
pub fn env_secret(name: &str) -> Option<String> {
    let value = std::env::var(name).ok().filter(|value| !value.is_empty())?;
    register(&value);
    Some(value)
}

pub fn text(text: &str) -> String {
    let secrets = SECRETS.read();
    let Some(pattern) = &secrets.pattern else { return text.to_owned() };
    let mut masked = pattern.replace_all(text, MASK).into_owned();
    let pieces: Vec<_> = secrets.pieces_in(&masked).map(|word| word.range()).collect();
    pieces.into_iter().rev().for_each(|piece| masked.replace_range(piece, MASK));
    masked
}

/// Masks one secret that is not registered.
pub fn only(secret: &str, text: &str) -> String {
    let pattern = Regex::new(&patterns(secret).join("|"));
    pattern.map_or_else(|_| text.replace(secret, MASK), |pattern| pattern.replace_all(text, MASK).into_owned())
}

/// Whether there is any secret to mask.
pub fn is_active() -> bool {
    SECRETS.read().pattern.is_some()
}

pub fn holds_secret(text: &str) -> bool {
    let secrets = SECRETS.read();
    secrets.pattern.as_ref().is_some_and(|it| it.is_match(text)) || secrets.pieces_in(text).next().is_some()
}

/// Masks secrets in every string of a JSON document.
pub fn json(value: &mut Value) {
    match value {
        Value::String(string) => *string = text(string),
        Value::Array(items) => items.iter_mut().for_each(json),
        Value::Object(fields) => {
            for (key, field) in fields {
                let structural = STRUCTURAL_KEYS.contains(&key.as_str()) || key.ends_with("sha256");
                if !(structural && field.is_string()) {
                    json(field);
                }
            }
        }
        _ => {}
    }
}

/// A copy of `data` with its secrets masked. Fields that are not serialised are reset.
pub fn data<T: Serialize + DeserializeOwned>(data: &T) -> anyhow::Result<T> {
    let mut value = serde_json::to_value(data)?;
    json(&mut value);
    Ok(serde_json::from_value(value)?)
}

fn patterns(secret: &str) -> Vec<String> {
    let spelled: String = secret.chars().map(spellings).collect();
    if secret.len() < SHORT {
        let edge = |c: Option<char>| if c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
        return vec![format!("{}{spelled}{}", edge(secret.chars().next()), edge(secret.chars().last()))];
    }
    std::iter::once(spelled).chain((0..3).map(|offset| base64_core(secret, offset))).collect()
}

/// One character as URLs, forms, HTML and JSON write it. Each encoder escapes a different set, so any mix must match.
/// Text may also be escaped again and again, as in JSON within JSON.
fn spellings(c: char) -> String {
    if c.is_ascii_alphanumeric() {
        // Host names and some headers come back in another case.
        return format!("(?i-u:{c})");
    }
    let code = c as u32;
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("%(?:25)*{byte:02x}")).collect::<String>();
    let own = c.to_string();
    let mut percent = escaped(own.as_bytes());
    let mut garbled = String::new();
    if !c.is_ascii() {
        // A page that declares no encoding sends its forms as Windows-1252, and reads UTF-8 as that too.
        percent += &format!("|{}|%26%23{code}%3b", escaped(&WINDOWS_1252.encode(&own).0));
        garbled = format!("|{}|\u{fffd}", regex::escape(&WINDOWS_1252.decode_without_bom_handling(own.as_bytes()).0));
    }
    let unicode: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let named = match c {
        ' ' => r"|\+",
        '&' => "|&(?:amp;)+",
        '<' => "|&(?:amp;)*lt;",
        '>' => "|&(?:amp;)*gt;",
        '"' => "|&(?:amp;)*quot;",
        '\'' => "|&(?:amp;)*apos;",
        '\n' => r"|\\+n|\r\n| ",
        _ => "",
    };
    let literal = regex::escape(&own);
    format!(
        r"(?:(?i-u:{percent}|{unicode}|&(?:amp;)*#(?:0*{code}|x0*{code:x});){named}{garbled}|(?:\\|%5[Cc])*{literal})"
    )
}

/// The base64 characters that depend on the secret alone, when it starts `offset` bytes into a group of three.
fn base64_core(secret: &str, offset: usize) -> String {
    let padded = [&[0; 2][..offset], secret.as_bytes()].concat();
    let encoded = base64::engine::general_purpose::STANDARD_NO_PAD.encode(&padded);
    let core = &encoded[(offset * 8).div_ceil(6)..padded.len() * 8 / 6];
    core.replace('+', "(?:[+-]|%2[Bb])").replace('/', "(?:[/_]|%2[Ff])")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_however_it_is_encoded() {
        register("p@ss wörd&\"Q7");
        let basic_auth = base64::engine::general_purpose::STANDARD.encode("user:p@ss wörd&\"Q7");
        for spelled in [
            "p@ss wörd&\"Q7",
            "p%40ss%20w%C3%B6rd%26%22Q7",
            "p%40ss+w%c3%b6rd%26%22Q7",
            "p%2540ss%2520w%25C3%25B6rd%2526%2522Q7",
            "p%40ss+w%F6rd%26%22Q7",
            "p@ss wÃ¶rd&\"Q7",
            "p@ss wörd&amp;&#34;Q7",
            r#"p@ss w\u00f6rd&\"Q7"#,
            r#"p@ss w\\u00f6rd&\\\"Q7"#,
            "p@ss wörd&amp;amp;&amp;quot;Q7",
        ] {
            assert_eq!(text(&format!("a={spelled};")), "a=[redacted];", "{spelled}");
        }
        assert!(text(&basic_auth).contains(MASK));
    }

    #[test]
    fn a_piece_of_a_token_is_masked_but_not_a_plain_word_of_a_secret() {
        register("postgresql://administrator:Zq7vK9wXp2Lm4Rt8Yb6N@localhost");
        assert_eq!(
            text("key Zq7vK9wXp2Lm4… of the administrator, …wXp2Lm4Rt8Yb6N"),
            "key [redacted]… of the administrator, …[redacted]"
        );
    }

    #[test]
    fn a_short_secret_is_masked_only_as_a_word() {
        register("zq9");
        assert_eq!(text("pin=zq9 azq9b"), "pin=[redacted] azq9b");
    }
}
