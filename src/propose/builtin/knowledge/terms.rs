//! Looks for words in names and code, whatever their case, plural or tense.

use crate::source::reading::words::{split, stem};

pub fn has_word(text: &str, words: &[impl AsRef<str>]) -> bool {
    split(text).iter().any(|own| words.iter().any(|word| stem(word.as_ref()) == stem(own)))
}

pub fn share_a_word(one: &str, other: &str) -> bool {
    has_word(one, &split(other))
}
