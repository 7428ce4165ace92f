//! Names and addresses as words, and how alike two of them are.

use crate::base::text::split_words;
use crate::source::markup::{braces_end, placeholder_end};

/// Stands for a placeholder in [`skeleton`].
pub const HOLE: char = '\u{1}';

/// The lower-case words of a text or a name: `showCount` and `show-count` both give `show` and `count`.
pub fn split(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    split_words(&spaced).collect()
}

/// A word without its plural or tense.
pub fn stem(word: &str) -> &str {
    let stems = ["ing", "ed", "es", "s", "e"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() >= 3).unwrap_or(word)
}

/// Whether the text has one of the words, whatever its case, plural or tense.
pub fn has_word(text: &str, words: &[impl AsRef<str>]) -> bool {
    split(text).iter().any(|own| words.iter().any(|word| stem(word.as_ref()) == stem(own)))
}

pub fn share_a_word(one: &str, other: &str) -> bool {
    has_word(one, &split(other))
}

/// From 0 to 1: how likely one name is a slip for the other, by letters or by shared words.
pub fn likeness(one: &str, other: &str) -> f64 {
    let (ones, others) = (split(one), split(other));
    let (one, other) = (ones.concat(), others.concat());
    if one.is_empty() || other.is_empty() {
        return 0.0;
    }
    if one == other {
        return 1.0;
    }
    let shared = ones.iter().filter(|word| others.iter().any(|other| stem(word) == stem(other))).count();
    let by_words = 0.9 * (2 * shared) as f64 / (ones.len() + others.len()).max(2 * shared) as f64;
    let longest = one.chars().count().max(other.chars().count());
    let by_letters = 1.0 - strsim::osa_distance(&one, &other) as f64 / longest as f64;
    let abbreviates = one.len().min(other.len()) >= 3 && (one.contains(&other) || other.contains(&one));
    by_words.max(by_letters * by_letters).max(if abbreviates { 0.6 } else { 0.0 })
}

pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text on one line, cut to a length that fits in a sentence.
pub fn brief(text: &str) -> String {
    let text = collapse(text);
    text.char_indices().nth(90).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// The text with a [`HOLE`] for each part that a template or an interpolation fills in.
pub fn skeleton(text: &str) -> String {
    let (mut result, mut at) = (String::new(), 0);
    while let Some(letter) = text[at..].chars().next() {
        let variable = || pattern!(r#"^(\$[A-Za-z_]\w*|%[sd]|["'] ?\+.*?\+ ?["'])"#).find(&text[at..]);
        let mut end = placeholder_end(text, at).or_else(|| braces_end(text, at));
        if end.is_none() && matches!(letter, '$' | '%' | '"' | '\'') {
            end = variable().map(|variable| at + variable.end());
        }
        result.push(if end.is_some() { HOLE } else { letter });
        at = end.unwrap_or(at + letter.len_utf8());
    }
    result
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(['{', '$', '%', '<', '+']) && skeleton(text).contains(HOLE)
}

/// Whether filling in the template's placeholders can give `text`.
pub fn can_render(template: &str, text: &str) -> bool {
    let skeleton = skeleton(template);
    let mut parts = skeleton.split(HOLE);
    let Some(mut rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_more_alike_than_strangers() {
        assert_eq!(likeness("userName", "user_name"), 1.0);
        for (one, other) in [("lenght", "length"), ("item", "items"), ("about-us", "about"), ("desc", "description")] {
            assert!(likeness(one, other) > 0.5, "{one}");
        }
        assert!(likeness("basket", "profile") < 0.1);
    }

    #[test]
    fn placeholders_of_any_engine_stand_for_anything() {
        for template in ["/a/${x.id}/b", "/a/{{ x['id'] }}/b", "/a/$id/b", "/a/{id}/b", "/a/<%= id %>/b"] {
            assert!(can_render(template, "/a/17/b"), "{template}");
            assert!(!can_render(template, "/a/17/c"), "{template}");
        }
        assert!(!can_render("/a", "/a/b"));
    }
}
