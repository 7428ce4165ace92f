//! Errors are for being unable to run. Those that the user's input caused exit 2; all others exit 3.

/// A mistake in flags, config, journeys or another file that the user gave.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Builds an [`anyhow::Error`] that holds a [`UsageError`], from a format string.
macro_rules! usage {
    ($($format:tt)*) => {
        anyhow::Error::new($crate::base::error::UsageError(format!($($format)*)))
    };
}
pub(crate) use usage;

pub fn exit_code(error: &anyhow::Error) -> u8 {
    if error.chain().any(|cause| cause.is::<UsageError>()) { 2 } else { 3 }
}

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    known
        .into_iter()
        .map(|candidate| (likeness(&word, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness >= 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Edit distance finds slips of the hand, and Jaro-Winkler finds words that were cut short.
fn likeness(a: &str, b: &str) -> f64 {
    (strsim::normalized_damerau_levenshtein(a, b) + strsim::jaro_winkler(a, b)) / 2.0
}

/// The end of a message about an unknown `word`: the nearest known one, or else what there is to choose from.
pub fn did_you_mean(word: &str, known: &[&str]) -> String {
    const LISTED: usize = 40;
    match nearest(word, known.iter().copied()) {
        Some(meant) => format!("; did you mean `{meant}`?"),
        None if known.is_empty() => String::new(),
        None if known.len() > LISTED => format!("; choose from {} and more", known[..LISTED].join(", ")),
        None => format!("; choose from {}", known.join(", ")),
    }
}
