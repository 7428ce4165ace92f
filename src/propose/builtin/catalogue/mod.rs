//! Reads the files in the repository's `rules` folder, which give each rule's name, description and examples.
//!
//! A rule makes its offers by rows of patterns in that file, by a function of its name in [`super::rules`], or by both.

mod condition;
#[cfg(test)]
mod examples;
mod pattern;

use serde::Deserialize;

use self::condition::{Conditions, Template};
use self::pattern::{Match, Pattern};
use super::facts::Facts;
use super::knowledge::guards;
use super::offer::{Grounds, Offer};
use crate::source::reading::Node;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    #[cfg_attr(not(test), expect(dead_code, reason = "for the manual"))]
    about: String,
    /// Its rules count for less when no failed step waits for a number.
    #[serde(default)]
    pub changes_numbers: bool,
    #[serde(rename = "rule")]
    pub rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    #[cfg_attr(not(test), expect(dead_code, reason = "for the manual"))]
    about: String,
    /// For the rows that have none of their own.
    why: Option<Template>,
    /// For all rows, beside their own.
    #[serde(default)]
    when: Conditions,
    #[serde(default)]
    unless: Conditions,
    #[serde(default, rename = "row")]
    rows: Vec<Row>,
    #[serde(rename = "example")]
    #[cfg_attr(not(test), expect(dead_code, reason = "for the tests"))]
    examples: Vec<toml::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    edits: Vec<Pattern>,
    weight: f64,
    #[serde(default)]
    grounds: RowGrounds,
    why: Option<Template>,
    #[serde(default)]
    when: Conditions,
    #[serde(default)]
    unless: Conditions,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum RowGrounds {
    #[default]
    Guess,
    Source,
    Browser,
    /// The edit turns around `$test`, or else the whole match. See [`guards::inversion`].
    Inversion,
}

impl Rule {
    /// What its rows offer for a node. Of the rows that give one edit, the first decides its weight.
    pub fn offers_by_rows(&self, node: Node, facts: &Facts) -> Vec<Offer> {
        let mut offers: Vec<Offer> = Vec::new();
        for row in &self.rows {
            let matches = row.edits.iter().filter_map(|pattern| pattern.matches(node));
            for offer in matches.filter_map(|found| self.offer(row, &found, facts)) {
                if offers.iter().all(|earlier| earlier.rewrite != offer.rewrite) {
                    offers.push(offer);
                }
            }
        }
        offers
    }

    fn offer(&self, row: &Row, found: &Match, facts: &Facts) -> Option<Offer> {
        let applies = self.when.all_hold(found, facts)
            && row.when.all_hold(found, facts)
            && !self.unless.any_holds(found, facts)
            && !row.unless.any_holds(found, facts);
        if !applies {
            return None;
        }
        let grounds = match row.grounds {
            RowGrounds::Guess => Grounds::Guess,
            RowGrounds::Source => Grounds::Source,
            RowGrounds::Browser => Grounds::Browser,
            RowGrounds::Inversion => {
                let test = found.capture("test").map_or(found.code, Node::unbracketed);
                return guards::inversion(facts, test, row.weight, found.rewrite()?);
            }
        };
        let why = row.why.as_ref().or(self.why.as_ref())?.sentence(found, facts);
        Some(grounds.offer(row.weight, found.rewrite()?, why))
    }
}
