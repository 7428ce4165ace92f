//! Small pieces of wording, and the escaping that keeps other people's text from being obeyed.

use std::path::Path;

use serde::Serialize;

/// Text from a page, a model or a user, without secrets and without anything that a terminal or CI log would obey.
pub fn printable(text: &str) -> String {
    let text = visible(&crate::base::redact::text(text));
    let lines = text.split('\n').map(|line| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.to_owned(),
    });
    let text = lines.collect::<Vec<_>>().join("\n");
    LOG_COMMANDS.iter().fold(text, |text, command| text.replace(command, &command.replacen("##", "## ", 1)))
}

/// What GitHub's, Azure's and TeamCity's runners obey anywhere in a line.
const LOG_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// The text without colour codes, and with each other character that would move the cursor or reorder the line spelled
/// out. Line breaks and tabs stay.
pub fn visible(text: &str) -> String {
    static COLOUR: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));
    if !text.contains(is_hidden) {
        return text.to_owned();
    }
    let mut shown = String::with_capacity(text.len());
    for c in COLOUR.replace_all(text, "").replace("\r\n", "\n").chars() {
        if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Indented JSON that is also safe to print: what a terminal or CI log would obey is written as `\u` escapes.
pub fn json(data: &impl Serialize) -> String {
    let plain = serde_json::to_string_pretty(data).expect("reports have only string keys");
    let mut text = String::with_capacity(plain.len() + 1);
    for c in plain.chars() {
        if is_hidden(c) { text.push_str(&format!("\\u{:04x}", c as u32)) } else { text.push(c) }
    }
    LOG_COMMANDS.iter().fold(text, |text, command| text.replace(command, &command.replacen("##", "#\\u0023", 1))) + "\n"
}

/// The text on one line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    cut(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit)
}

/// At most `limit` characters of the text, ending in an ellipsis if it was longer.
pub fn cut(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// The runs of letters and digits, in lower case.
pub fn split_words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// Such as `1 journey` or `2 journeys`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 4;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

pub fn duration(milliseconds: u64) -> String {
    match milliseconds {
        0..1000 => format!("{milliseconds} ms"),
        1000..59_950 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => format!("{} min {} s", (milliseconds + 500) / 60_000, (milliseconds + 500) / 1000 % 60),
    }
}

/// An enum's name in reports, with spaces for underscores.
pub fn words(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| Some(name.as_str()?.replace('_', " "))).unwrap_or_default()
}

/// The text as one segment of a URL's path.
pub fn url_segment(text: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    percent_encoding::utf8_percent_encode(text, ESCAPED).to_string()
}

/// The path as short as it can be written from the working folder.
pub fn nearby(path: &Path) -> String {
    let inside = std::env::current_dir().ok().and_then(|here| Some(path.strip_prefix(here).ok()?.to_owned()));
    let path = inside.as_deref().unwrap_or(path);
    if path.as_os_str().is_empty() { ".".to_owned() } else { path.display().to_string() }
}

/// The word as a shell needs it.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_controls_are_spelled_out_and_colours_dropped() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07\rx"), "red\n\\u{1b}]0;title\\u{7}\\rx");
        assert_eq!(printable("a\u{202e}b\tZoë 名前"), "a\\u{202e}b\tZoë 名前");
    }

    #[test]
    fn ci_log_commands_become_plain_text() {
        assert_eq!(printable("ok\n  ::error::no\nsay ##[group]x a::b"), "ok\n  : :error::no\nsay ## [group]x a::b");
    }

    #[test]
    fn printed_json_holds_no_command_and_reads_back_the_same() {
        let original = "###[error] \u{9b}2J \u{202e} \\##vso[x]";
        let printed = json(&original);
        assert!(printed.is_ascii() && !printed.contains("##[") && !printed.contains("##vso["), "{printed}");
        assert_eq!(serde_json::from_str::<String>(&printed).unwrap(), original);
    }

    #[test]
    fn durations_round_without_reaching_sixty_seconds() {
        assert_eq!([999, 1049, 59_960, 119_700].map(duration), ["999 ms", "1.0 s", "1 min 0 s", "2 min 0 s"]);
    }

    #[test]
    fn text_is_cut_between_characters() {
        assert_eq!(one_line(" é\n é  é ", 4), "é é…");
        assert_eq!(cut("éé", 2), "éé");
    }
}
