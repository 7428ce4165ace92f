//! Finds the hunks that make up the breaking change, and the smaller and larger sets that a proposer may offer.

use anyhow::Result;

use super::changes::{Changes, Hunk, without};
use super::dependencies::Dependencies;
use super::narrow::{self, Oracle};
use super::{cause, cut, related};

/// After so many reversals that did not hold, everything is taken back.
const MOST_ROUNDS: usize = 3;
/// How many further hunks are offered. Each costs a proof.
const MOST_NEIGHBOURS: usize = 3;

pub struct Reversal {
    /// The hunks that the journeys need undone.
    pub needed: Vec<Hunk>,
    /// Those with their twins, the rest of their functions, and what they depend on.
    pub hunks: Vec<Hunk>,
    /// The changed values of attributes, if they are all that the journeys need of `needed`.
    values: Option<Vec<Hunk>>,
}

/// Parts of a reversal. All but `least` take the twins along.
pub struct Parts {
    /// The reversal without what merely shares a hunk with the slip: other functions, and the words of comments.
    pub focused: Vec<Hunk>,
    /// The needed hunks, lines and tokens. Empty if they belong to a larger rewrite of their function.
    pub smaller: Vec<Vec<Hunk>>,
    /// The needed tokens alone.
    pub least: Vec<Hunk>,
}

impl Reversal {
    /// Undoing all of `changes` must be known to suffice.
    pub async fn find(changes: &Changes, oracle: &mut impl Oracle<Hunk>) -> Result<Reversal> {
        let found = Reversal::in_hunks(changes, oracle).await?;
        if oracle.is_out_of_time() || changes.is_release() {
            return Ok(found);
        }
        let tokens = tokens_of(changes, &found.needed);
        let values: Vec<Hunk> = tokens.iter().filter(|token| changes.is_in_attribute_value(token)).cloned().collect();
        let is_enough = (1..tokens.len()).contains(&values.len()) && oracle.suffices(&values).await?;
        Ok(Reversal { values: is_enough.then_some(values), ..found })
    }

    /// What a reference takes back. The markup around a slip in an attribute is the author's, and stays.
    pub fn for_reference(&self, changes: &Changes) -> Vec<Hunk> {
        match &self.values {
            Some(values) => related::widened(changes, values, &tokens_of(changes, &self.hunks)),
            None => self.hunks.clone(),
        }
    }

    async fn in_hunks(changes: &Changes, oracle: &mut impl Oracle<Hunk>) -> Result<Reversal> {
        let all = changes.hunks();
        let mut found = Reversal { needed: Vec::new(), hunks: Vec::new(), values: None };
        for _ in 0..MOST_ROUNDS {
            found.needed.extend(cause::needed_beside(&found.hunks, changes, oracle).await?);
            if found.needed.len() == all.len() {
                break;
            }
            let mut choices = vec![related::widened(changes, &found.needed, all)];
            // In a release, a change that merely looks related may not be undone without yet others.
            if changes.is_release() {
                let own = related::belonging(changes, &found.needed, all);
                choices.extend([Dependencies::new(changes).with_definitions(&own), own]);
                choices.dedup_by(|one, other| one.len() == other.len());
            }
            for hunks in choices {
                found.hunks = hunks;
                if found.hunks.len() == all.len() || oracle.confirms(&found.hunks).await? {
                    return Ok(found);
                }
            }
            if oracle.is_out_of_time() {
                break;
            }
        }
        Ok(Reversal { hunks: all.to_vec(), ..found })
    }

    pub async fn parts(&self, changes: &Changes, oracle: &mut impl Oracle<Hunk>) -> Result<Parts> {
        // Hunks of a release are far from the revision's other code, and a part of one could mean anything there.
        if changes.is_release() {
            let focused = self.hunks.iter().filter(|hunk| changes.can_undo(hunk) || self.needed.contains(hunk));
            return Ok(Parts { focused: focused.cloned().collect(), smaller: Vec::new(), least: self.needed.clone() });
        }
        let mut lines = cut::into_lines(changes, &self.needed);
        if let Some(values) = &self.values {
            lines.retain(|line| {
                cut::into_tokens(changes, std::slice::from_ref(line)).iter().any(|it| values.contains(it))
            });
        }
        let lines = narrow::smallest(&[], related::groups(changes, &lines), oracle).await?;
        let mut tokens = cut::into_tokens(changes, &lines);
        if self.values.as_ref().is_some_and(|values| values.iter().all(|value| tokens.contains(value))) {
            tokens.retain(|token| changes.is_in_attribute_value(token));
        }
        let tokens = narrow::smallest(&[], related::groups(changes, &tokens), oracle).await?;
        let least = narrow::smallest(&[], related::moves(changes, &tokens), oracle).await?;

        let mut all_hunks = self.hunks.clone();
        all_hunks.retain(|hunk| changes.can_undo(hunk) || self.needed.contains(hunk));
        let all_lines = cut::into_lines(changes, &all_hunks);
        let mut all_tokens = cut::into_tokens(changes, &all_lines);
        all_tokens.retain(|token| least.contains(token) || !changes.is_in_comment(token));
        let focused = related::widened(changes, &least, &all_tokens);

        let taken = [cut::into_tokens(changes, &lines), related::twins(changes, &least, &all_tokens)].concat();
        let left = without(&all_tokens, &taken);
        if lines.iter().any(|line| related::was_rewritten_with(changes, line, &left)) {
            return Ok(Parts { focused, smaller: Vec::new(), least });
        }
        let smaller = [(&self.needed, &all_hunks), (&lines, &all_lines), (&least, &all_tokens)];
        let smaller = smaller.map(|(part, among)| [part.clone(), related::twins(changes, &least, among)].concat());
        Ok(Parts { focused, smaller: smaller.into(), least })
    }

    /// The reversal with each of the nearest further hunks, and then with all of those.
    pub fn wider(&self, changes: &Changes) -> Vec<Vec<Hunk>> {
        let mut rest = without(changes.hunks(), &self.hunks);
        rest.retain(|hunk| changes.can_undo(hunk));
        let mut nearest = related::nearest_first(changes, &self.needed, rest.clone());
        nearest.truncate(MOST_NEIGHBOURS);
        let additions = nearest.chunks(1).chain(Some(&nearest[..]).filter(|all| all.len() > 1));
        additions.map(|added| [self.hunks.clone(), related::widened(changes, added, &rest)].concat()).collect()
    }
}

fn tokens_of(changes: &Changes, hunks: &[Hunk]) -> Vec<Hunk> {
    cut::into_tokens(changes, &cut::into_lines(changes, hunks))
}
