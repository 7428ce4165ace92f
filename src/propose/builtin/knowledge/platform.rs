//! The names that browsers, languages and common frameworks provide, which a project uses without defining.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::source::reading::words::likeness;

static LISTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let sections = include_str!("platform.txt").split("\n[").skip(1).filter_map(|section| section.split_once(']'));
    sections.map(|(list, names)| (list, names.split_whitespace().collect())).collect()
});

/// A list of `platform.txt`.
pub fn names(list: &str) -> &'static [&'static str] {
    LISTS.get(list).map_or(&[], Vec::as_slice)
}

pub fn has(list: &str, name: &str) -> bool {
    names(list).contains(&name)
}

/// The listed name that an unlisted one is a slip of the keyboard for.
pub fn meant_by(list: &str, name: &str) -> Option<&'static str> {
    let slip = |known: &&&str| {
        let distance = strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase());
        distance <= usize::from(name.len() > 3) + usize::from(name.len() > 9)
    };
    let near = names(list).iter().filter(slip).filter(|_| !has(list, name));
    near.max_by(|one, other| likeness(one, name).total_cmp(&likeness(other, name))).copied()
}
