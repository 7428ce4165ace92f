//! Says which changes belong together. It reads structure and tokens, and never what a word means.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::changes::{Changes, Hunk, names};
use super::cut;
use super::dependencies::Dependencies;

/// A slip changes at most so many runs of tokens.
const MOST_RUNS_IN_A_SLIP: usize = 6;

/// What a change has in common with those that it works only together with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tie<'a> {
    /// A name that only one of the two revisions has.
    Name(&'a str),
    /// The same two texts, which another change swaps the other way round, as the two ends of a move do.
    Swap(&'a str, &'a str),
}

/// The changes of each file, in the order in which the files first appear.
pub fn by_file(all: &[Hunk]) -> Vec<Vec<Hunk>> {
    let mut first_in_file = HashMap::new();
    let numbers = all.iter().enumerate().map(|(index, change)| *first_in_file.entry(change.file).or_insert(index));
    grouped(all, numbers.collect())
}

pub fn file_count<'a>(some: impl IntoIterator<Item = &'a Hunk>) -> usize {
    some.into_iter().map(|change| change.file).collect::<HashSet<_>>().len()
}

/// The changes in their order, with those that work only together as one group.
pub fn groups(changes: &Changes, all: &[Hunk]) -> Vec<Vec<Hunk>> {
    grouped(all, group_numbers(changes, all, |_| true))
}

/// The changes in their order, each alone but for the two ends of a move.
pub fn moves(changes: &Changes, all: &[Hunk]) -> Vec<Vec<Hunk>> {
    grouped(all, group_numbers(changes, all, |tie| matches!(tie, Tie::Swap(..))))
}

fn grouped(all: &[Hunk], numbers: Vec<usize>) -> Vec<Vec<Hunk>> {
    let mut groups = vec![Vec::new(); all.len()];
    for (change, group) in all.iter().zip(numbers) {
        groups[group].push(change.clone());
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// Those of `among` that belong to the `seeds`, with what all these depend on.
pub fn widened(changes: &Changes, seeds: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
    with_ties(changes, &belonging(changes, seeds, among), among)
}

/// Those of `among` that are `seeds` or their twins, or that share a function with those.
pub fn belonging(changes: &Changes, seeds: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
    let twins = twins(changes, seeds, among);
    let slips: HashSet<&Hunk> = seeds.iter().chain(&twins).collect();
    // An attribute's value shares no variable with the markup around it, so it can come back alone.
    let entangled = || slips.iter().filter(|slip| !changes.is_in_attribute_value(slip));
    let functions: HashSet<_> = entangled().flat_map(|slip| changes.functions_around(slip)).collect();
    // Outside any function, as in markup, a hunk is the least that anyone wrote in one go.
    let is_bare = |change: &Hunk| changes.functions_around(change).is_empty();
    let bare_hunks: HashSet<usize> = entangled().filter(|slip| is_bare(slip)).map(|slip| slip.number).collect();
    let belongs = |change: &&Hunk| {
        slips.contains(*change)
            || functions.iter().any(|function| changes.is_inside(change, function))
            || bare_hunks.contains(&change.number) && is_bare(change)
    };
    among.iter().filter(belongs).cloned().collect()
}

/// Those of `among` that are among `some`, or work only together with those.
pub fn with_ties(changes: &Changes, some: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
    if changes.is_release() {
        let mut dependencies = Dependencies::new(changes);
        let tied = dependencies.with_definitions(&dependencies.with_users(some));
        return among.iter().filter(|change| tied.contains(change)).cloned().collect();
    }
    let numbered: Vec<(&Hunk, usize)> = among.iter().zip(group_numbers(changes, among, |_| true)).collect();
    let taken: HashSet<usize> = numbered.iter().filter(|(change, _)| some.contains(change)).map(|it| it.1).collect();
    numbered.into_iter().filter(|(_, group)| taken.contains(group)).map(|(change, _)| change.clone()).collect()
}

/// Whether all of the changes make the same slip, as when one wrong prefix was pasted into many templates.
pub fn is_one_slip(changes: &Changes, all: &[Hunk]) -> bool {
    all.chunks(1).all(|one| twins(changes, one, all).len() == all.len())
}

/// Those of `among` that change a token as one of `seeds` does. One slip is often made in two places.
pub fn twins(changes: &Changes, seeds: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
    let mut slips = replacements(changes, seeds);
    // Brackets and separators come and go with every change, so they count only where there is nothing else.
    let is_telling = |(now, then): &(&str, &str)| now.chars().chain(then.chars()).any(|c| !"()[]{},;'\" ".contains(c));
    if slips.iter().any(is_telling) {
        slips.retain(is_telling);
    }
    // What a rewrite does, such as `var` to `const`, a release does all over.
    if changes.is_release() && slips.len() > MOST_RUNS_IN_A_SLIP {
        return Vec::new();
    }
    let is_twin = |change: &&Hunk| {
        // The plain search spares most hunks of a release from being cut up.
        let may_hold =
            |(now, then): (&str, &str)| slips.iter().any(|slip| now.contains(slip.0) && then.contains(slip.1));
        if changes.is_aside(change) || !changes.texts(change).is_some_and(may_hold) {
            return false;
        }
        let own = replacements(changes, std::slice::from_ref(change));
        let is_nothing_else = || own.iter().all(|run| slips.contains(run) || !is_telling(run));
        !own.is_disjoint(&slips) && (!changes.is_release() || is_nothing_else())
    };
    among.iter().filter(is_twin).cloned().collect()
}

/// Whether one of `others` rewrote code with a local variable that `line` uses. The line's earlier version then belongs
/// to the earlier meaning of that variable, and cannot come back alone.
pub fn was_rewritten_with(changes: &Changes, line: &Hunk, others: &[Hunk]) -> bool {
    let earlier_names = |hunk: &Hunk| names(changes.texts(hunk).map_or("", |(_, then)| then));
    changes.functions_around(line).iter().any(|function| {
        let local = changes.local_names(function);
        let used: HashSet<&str> =
            earlier_names(line).filter(|name| local.contains(name) && !changes.is_one_sided(name)).collect();
        let in_function = others.iter().filter(|other| changes.is_inside(other, function));
        in_function.flat_map(earlier_names).any(|name| used.contains(name))
    })
}

/// `others` by how many changed names they share with `seeds`, then by how near they are to one in its file.
pub fn nearest_first(changes: &Changes, seeds: &[Hunk], mut others: Vec<Hunk>) -> Vec<Hunk> {
    let changed_names = |some: &[Hunk]| -> HashSet<&str> {
        replacements(changes, some).into_iter().flat_map(|(now, then)| names(now).chain(names(then))).collect()
    };
    let wanted = changed_names(seeds);
    // In a release, only the seeds' own files are near.
    others.retain(|other| !changes.is_release() || seeds.iter().any(|seed| seed.file == other.file));
    others.sort_by_cached_key(|other| {
        let shared = changed_names(std::slice::from_ref(other)).intersection(&wanted).count();
        let in_file = seeds.iter().filter(|seed| seed.file == other.file);
        let distance = in_file.map(|seed| changes.line(seed).abs_diff(changes.line(other))).min();
        (Reverse(shared), distance.unwrap_or(usize::MAX))
    });
    others
}

/// Each run of tokens that differs, as it is today and as it was. A rewritten line is one run.
fn replacements<'a>(changes: &'a Changes, some: &[Hunk]) -> HashSet<(&'a str, &'a str)> {
    let runs = cut::into_runs(changes, &cut::into_lines(changes, some));
    let texts = runs.iter().filter_map(|run| changes.texts(run)).map(|(now, then)| (now.trim(), then.trim()));
    texts.filter(|(now, then)| now != then).collect()
}

/// For each change, the index of the first change of its group.
fn group_numbers(changes: &Changes, all: &[Hunk], binds: fn(&Tie) -> bool) -> Vec<usize> {
    let texts = |change| changes.texts(change).map(|(now, then)| (now.trim(), then.trim()));
    let reversed: HashSet<(&str, &str)> = all.iter().filter_map(texts).map(|(now, then)| (then, now)).collect();
    let mut group_of: Vec<usize> = (0..all.len()).collect();
    let mut first_with: HashMap<Tie, usize> = HashMap::new();
    for (index, change) in all.iter().enumerate().filter(|(_, change)| !changes.is_aside(change)) {
        let (now, then) = texts(change).unwrap_or((changes.path(change), ""));
        let own = if change.place.is_some() { changes.names_in(change) } else { names(now).collect() };
        let one_sided = own.into_iter().filter(|name| changes.is_one_sided(name));
        let mut ties: Vec<Tie> = one_sided.map(Tie::Name).collect();
        if now != then && reversed.contains(&(now, then)) {
            ties.push(Tie::Swap(now.min(then), now.max(then)));
        }
        for tie in ties.into_iter().filter(binds) {
            let (theirs, ours) = (group_of[*first_with.entry(tie).or_insert(index)], group_of[index]);
            if theirs != ours {
                let (earlier, later) = (theirs.min(ours), theirs.max(ours));
                group_of.iter_mut().filter(|group| **group == later).for_each(|group| *group = earlier);
            }
        }
    }
    group_of
}
