//! Reads page text and addresses so that two runs can be compared: words, numbers, and what differs by itself.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// Marks a value that the walk typed.
pub const UNIQUE: &str = "{{unique}}";

/// Times, dates, durations, versions, addresses and tokens.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let month =
        r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?";
    let day = r"[0-9]{1,2}(?:st|nd|rd|th)?";
    let kinds = [
        r"[0-9]+(?:[./-][0-9]+){2,}(?:T[0-9:.]+Z?|:[0-9]+)?",
        r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?:\.[0-9]+)?(?: ?[ap]\.?m\b\.?)?",
        &format!(r"\b(?:{day} {month}|{month} {day})\b(?:,? [0-9]{{4}})?|\b{month} [0-9]{{4}}"),
        r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b",
        r"\b(?:[0-9]+|an?) ?[a-z]+ ago\b|\bjust now\b|[0-9.]+ ?(?:ms|s|seconds?)\b",
        r"(?:©|copyright) ?[0-9]{4}(?:[-–][0-9]{4})?|localhost:[0-9]+",
        r"\b[0-9a-f]{8}(?:-?[0-9a-f]{4,})*\b|[0-9]{8,}",
    ];
    // ASCII rules keep the automaton small, which matters because every run compiles it.
    Regex::new(&format!("(?i){}", kinds.join("|").replace(r"\b", r"(?-u:\b)"))).expect("the pattern is valid")
});

/// The text in lower case, with whatever differs between two runs of the same code blanked.
pub fn steady(text: &str) -> String {
    VOLATILE.replace_all(text, "…").to_lowercase()
}

/// The longest stretch of the text that is the same in every run.
pub fn steady_part(text: &str) -> &str {
    VOLATILE.split(text).map(str::trim).max_by_key(|part| part.len()).unwrap_or_default()
}

/// The steady text without its numbers, so that "Inbox (2)" and "Inbox (3)" are one name.
pub fn skeleton(text: &str) -> String {
    words(&steady(text)).join(" ")
}

/// Whether the text shows a value that another run left on the server.
pub fn is_leftover(text: &str) -> bool {
    !text.contains(UNIQUE) && pattern!(r"[A-Za-z][ ._-][0-9a-f]{8}(?-u:\b)").is_match(text)
}

pub fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

pub fn word_set(text: &str) -> BTreeSet<String> {
    words(text).into_iter().collect()
}

/// Words and numbers in their order.
pub fn tokens(text: &str) -> Vec<String> {
    let found = pattern!(r"[0-9]+(?:[.,][0-9]+)*|[^\x00-\x40\x5B-\x60\x7B-\xBF\x{2000}-\x{2BFF}]+").find_iter(text);
    found.map(|token| token.as_str().to_lowercase()).collect()
}

/// Words, numbers and signs just as they are written, without punctuation: "Sum: -1,50 €" is `Sum`, `-1,50` and `€`.
pub fn exact_tokens(text: &str) -> Vec<&str> {
    let number = r"[-−]?[0-9]+(?:[.,:][0-9]+)*";
    let word = r"[A-Za-z\xC0-\xD6\xD8-\x{1FFF}\x{3040}-\x{D7FF}]+";
    let sign = r"[$%&<>\xA2-\xA5\x{20A0}-\x{2BFF}\x{FF10}-\x{10FFFF}]";
    static TOKEN: OnceLock<Regex> = OnceLock::new();
    let token = TOKEN.get_or_init(|| Regex::new(&[number, word, sign].join("|")).expect("the pattern is valid"));
    token.find_iter(text).map(|token| token.as_str()).collect()
}

/// "Café" is "Cafe".
pub fn unaccented(text: &str) -> String {
    text.nfd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}')).nfc().collect()
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// The values of the text's numbers, sorted, however they are written: "1,200.50" and "1200,5" are the same.
pub fn numbers(text: &str) -> Vec<String> {
    let text = steady(text);
    let found = pattern!(r"[0-9]+(?:[.,][0-9]+|[ \x{A0}\x{202F}][0-9]{3}(?-u:\b))*").find_iter(&text);
    let mut values: Vec<String> = found.map(|number| value_of(number.as_str())).collect();
    values.sort();
    values
}

fn value_of(number: &str) -> String {
    let (whole, fraction) = number.rsplit_once(['.', ',']).filter(|(_, tail)| tail.len() != 3).unwrap_or((number, ""));
    let whole: String = whole.chars().filter(char::is_ascii_digit).collect();
    format!("{}.{}", whole.trim_start_matches('0'), fraction.trim_end_matches('0'))
}

/// The path of an address, with `*` for each segment that is an id.
pub fn path_pattern(url: &str) -> String {
    let path = url.split(['?', '#']).next().unwrap_or_default();
    path.split('/').map(|segment| if is_id(segment) { "*" } else { segment }).collect::<Vec<_>>().join("/")
}

fn is_id(segment: &str) -> bool {
    let digits = segment.chars().filter(char::is_ascii_digit).count();
    segment.contains(UNIQUE) || (digits > 0 && !segment.contains('.') && (digits == segment.len() || digits >= 5))
}

/// The route in the fragment of a single-page app's address, such as `/open` in `/#/open?page=2`.
pub fn hash_route(url: &str) -> Option<&str> {
    let route = url.split_once('#')?.1.trim_start_matches('!').split('?').next()?;
    (route.starts_with('/') && route.len() > 1).then_some(route)
}

/// What names a page, whichever record it shows.
pub fn page_of(url: &str) -> String {
    let path = path_pattern(url);
    let path = path.trim_end_matches("index.html").trim_end_matches('/');
    let route = hash_route(url).map(|route| format!("#{}", path_pattern(route))).unwrap_or_default();
    format!("{}{route}", if path.is_empty() { "/" } else { path })
}

/// Page text in quotes, short enough for a sentence.
pub fn quote(text: &str) -> String {
    let text = text.replace(&format!(" {UNIQUE}"), "").replace(UNIQUE, "…");
    match text.char_indices().nth(70) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// A journey's name made from a phrase. `taken` keeps names apart.
pub fn identifier(phrase: &str, taken: &mut BTreeSet<String>) -> String {
    let words: Vec<String> = words(&phrase.replace(UNIQUE, "")).into_iter().take(8).collect();
    let stem: String = if words.is_empty() { "journey".into() } else { words.join("_").chars().take(60).collect() };
    let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| taken.insert(name.clone())).expect("the numbers do not run out")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_differs_by_itself_is_blanked() {
        for (one, other) in [
            ("Saved at 9:41 PM", "Saved at 10:02:07"),
            ("Due 2031-03-01", "Due March 2, 2031"),
            ("Posted 3 minutes ago", "Posted just now"),
            ("Build 1.4.2 took 31 ms", "Build 1.5.0 took 7ms"),
            ("Key 0f8fad5b-d9cb-469f-a165-70867728950e", "Key 7c9e6679-7425-40de-944b-e07fc1f90ae7"),
        ] {
            assert_eq!(steady(one), steady(other));
        }
        assert_ne!(steady("Total 16.95"), steady("Total 12.00"));
        assert_eq!(steady_part("Your changes were saved at 9:41"), "Your changes were saved at");
    }

    #[test]
    fn a_number_has_one_value_however_it_is_written() {
        assert_eq!(numbers("$1,200.50"), numbers("1 200,5 €"));
        assert_eq!(numbers("12.00"), numbers("12"));
        assert_ne!(numbers("12.00"), numbers("1200"));
    }

    #[test]
    fn records_of_one_kind_share_a_page() {
        assert_eq!(page_of("/posts/12/edit?tab=2"), "/posts/*/edit");
        assert_eq!(page_of("/index.html#top"), "/");
        assert_eq!(page_of("/#/users/7?sort=name"), "/#/users/*");
        assert_eq!(page_of("/v2/404.html"), "/v2/404.html");
    }

    #[test]
    fn names_are_kept_apart() {
        let mut taken = BTreeSet::new();
        assert_eq!(identifier("Open ../Café {{unique}}!", &mut taken), "open_café");
        assert_eq!(identifier("open café", &mut taken), "open_café_2");
        assert_eq!(identifier("×", &mut taken), "journey");
    }
}
