//! The phrases that only one copy's source has. A page that shows one is worded differently, which is no defect.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::page::view::View;
use crate::source::SourceFile;
use crate::source::change::phrases;

#[derive(Clone, Debug, Default)]
pub struct Wording {
    phrases: BTreeSet<String>,
}

impl Wording {
    /// The phrases of the files `own` that the files `other` lack.
    pub fn only_in(own: &[Arc<SourceFile>], other: &[Arc<SourceFile>]) -> Wording {
        let read = |files: &[Arc<SourceFile>]| -> BTreeSet<String> {
            // A string may be a template itself, as in "Only %s seats left".
            let holes = pattern!(r"[$%:]\(?[A-Za-z_][A-Za-z0-9_]*|\{[^}]*\}");
            let whole: Vec<String> = files.iter().flat_map(|file| phrases(file)).collect();
            let pieces = whole.iter().flat_map(|phrase| holes.split(phrase));
            pieces
                .map(|piece| piece.trim_matches(|c: char| c.is_whitespace() || c.is_ascii_punctuation()).to_lowercase())
                .collect()
        };
        let (mut phrases, known) = (read(own), read(other));
        phrases.retain(|phrase| phrase.len() >= 3 && phrase.contains(char::is_alphabetic) && !known.contains(phrase));
        Wording { phrases }
    }

    /// Whether the text has one of the phrases, and `other`, the other copy's page, shows it nowhere.
    pub fn explains(&self, text: &str, other: &View) -> bool {
        let text = text.to_lowercase();
        self.phrases.iter().any(|phrase| text.contains(phrase) && !other.shows(phrase))
    }
}

#[cfg(test)]
impl Wording {
    pub fn of_scripts(own: &str, other: &str) -> Wording {
        let file = |text: &str| [Arc::new(SourceFile::new("app.js", text.to_owned()))];
        Wording::only_in(&file(own), &file(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_between_a_templates_holes_in_any_script() {
        let wording = Wording::of_scripts("say(`Nur noch ${n} Plätze`); say('残り' + n); say('Danke')", "say('Danke')");
        let explains = |text| wording.explains(text, &View::default());
        assert_eq!([explains("Nur noch 3 Plätze"), explains("残り3"), explains("Danke")], [true, true, false]);
    }
}
