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
    /// The phrases of the files `own` that the files `other` lack, and the other way round.
    pub fn of_each(own: &[Arc<SourceFile>], other: &[Arc<SourceFile>]) -> [Wording; 2] {
        let read = |files: &[Arc<SourceFile>]| -> BTreeSet<String> {
            // A string may be a template itself, as in "Only %s seats left".
            let holes = pattern!(r"[$%:]\(?[A-Za-z_][A-Za-z0-9_]*|\{[^}]*\}");
            let whole: Vec<String> = files.iter().flat_map(|file| phrases(file)).collect();
            let pieces = whole.iter().flat_map(|phrase| holes.split(phrase));
            pieces
                .map(|piece| piece.trim_matches(|c: char| c.is_whitespace() || c.is_ascii_punctuation()).to_lowercase())
                .collect()
        };
        let (ours, theirs) = (read(own), read(other));
        [ours.difference(&theirs), theirs.difference(&ours)].map(|phrases| {
            let phrases = phrases.filter(|phrase| phrase.len() >= 3 && phrase.contains(char::is_alphabetic));
            Wording { phrases: phrases.cloned().collect() }
        })
    }

    /// Whether whole phrases make up much of the text. Among a release's thousands, one is in nearly any text.
    pub fn spells(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        let letters = |text: &str| text.chars().filter(|letter| letter.is_alphabetic()).count();
        let joins = |letter: char| letter.is_ascii_alphabetic();
        let stands_in = |phrase: &&String| {
            let mut places = text.match_indices(phrase.as_str());
            places.any(|(at, _)| !text[..at].ends_with(joins) && !text[at + phrase.len()..].starts_with(joins))
        };
        let spelt: usize = self.phrases.iter().filter(stands_in).map(|phrase| letters(phrase)).sum();
        spelt > 0 && 2 * spelt >= letters(&text)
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
        let [ours, _] = Wording::of_each(&file(own), &file(other));
        ours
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
