//! Compares collections in which repeats count.

use std::collections::HashMap;
use std::hash::Hash;

/// What is left of `ours` when each of `theirs` has taken away the first that has it as its key.
pub fn surplus<T, K: Eq + Hash>(
    ours: impl IntoIterator<Item = T>,
    theirs: impl IntoIterator<Item = K>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut unmatched: HashMap<K, usize> = HashMap::new();
    for key in theirs {
        *unmatched.entry(key).or_default() += 1;
    }
    let mut left = Vec::new();
    for item in ours {
        match unmatched.get_mut(&key(&item)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(item),
        }
    }
    left
}
