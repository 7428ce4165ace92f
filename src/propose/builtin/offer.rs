//! An edit as a rule offers it, before it is weighed against the others.

use super::rewrite::{Rewritable, Rewrite};
use crate::source::reading::Span;

/// What speaks for an edit before it is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grounds {
    /// People often get this wrong, and the place is suspect.
    Guess,
    /// The source contradicts itself here.
    Source,
    /// The browser saw this very thing fail.
    Browser,
}

pub struct Offer {
    pub grounds: Grounds,
    /// From 0 to about 1: the rule's estimate of how likely the edit is right. It is set by hand, not measured.
    pub weight: f64,
    pub rewrite: Rewrite,
    /// What is wrong, in one sentence.
    pub why: String,
}

impl Grounds {
    pub fn offer(self, weight: f64, rewrite: Rewrite, why: impl Into<String>) -> Offer {
        Offer { grounds: self, weight, rewrite, why: why.into() }
    }

    /// These grounds if the condition holds, and else the next weaker ones.
    pub fn only_if(self, condition: bool) -> Grounds {
        match self {
            _ if condition => self,
            Grounds::Browser => Grounds::Source,
            Grounds::Source | Grounds::Guess => Grounds::Guess,
        }
    }

    /// Offers one name in place of another.
    pub fn mix_up<'a>(self, weight: f64, written: impl Into<Span<'a>>, meant: impl std::fmt::Display) -> Offer {
        let written: Span = written.into();
        self.offer(weight, written.becomes(&meant), format!("`{written}` is used where `{meant}` belongs."))
    }
}

/// Lets a rule return one offer or several, and `None` where it does not apply.
pub trait IntoOffers {
    fn into_offers(self) -> Vec<Offer>;
}

impl IntoOffers for Offer {
    fn into_offers(self) -> Vec<Offer> {
        vec![self]
    }
}

impl<T: IntoOffers> IntoOffers for Option<T> {
    fn into_offers(self) -> Vec<Offer> {
        self.map_or_else(Vec::new, T::into_offers)
    }
}

impl<T: IntoOffers> IntoOffers for Vec<T> {
    fn into_offers(self) -> Vec<Offer> {
        self.into_iter().flat_map(T::into_offers).collect()
    }
}

/// Makes offers of the few definitions, values or places that fit best where something is missing or wrong.
pub fn nearest<T, O: IntoOffers>(
    count: usize,
    scored: impl IntoIterator<Item = (T, f64)>,
    mut offer: impl FnMut(T, f64) -> O,
) -> Vec<Offer> {
    best_few(count, scored).into_iter().flat_map(|(item, weight)| offer(item, weight).into_offers()).collect()
}

/// The best few of some scored alternatives, each scoring less than the one before even where they tie.
pub fn best_few<T>(count: usize, scored: impl IntoIterator<Item = (T, f64)>) -> Vec<(T, f64)> {
    let mut scored: Vec<(T, f64)> = scored.into_iter().filter(|(_, score)| *score > 0.0).collect();
    scored.sort_by(|one, other| other.1.total_cmp(&one.1));
    let fading = std::iter::successors(Some(1.0), |factor| Some(factor * 0.75));
    scored.into_iter().take(count).zip(fading).map(|((item, score), factor)| (item, score * factor)).collect()
}
