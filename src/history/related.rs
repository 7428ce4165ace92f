//! Says which changes belong together. It reads structure and tokens, and never what a word means.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::changes::{Changes, Hunk, names};
use super::{cut, structure};

/// Changes that are tied to others in more files than this are a release, and no one piece of work.
const MOST_TIED_FILES: usize = 12;
/// What a rewrite does in more places than this is its style, as `var` to `const` is.
const MOST_TWINS_OF_A_REWRITE: usize = 4;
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

/// Those of `among` that are `seeds` or their twins, that share a function with those, or that all these depend on.
pub fn widened(changes: &Changes, seeds: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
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
    with_ties(changes, &among.iter().filter(belongs).cloned().collect::<Vec<_>>(), among)
}

/// Those of `among` that work only together with `own`. In a release nearly all changes are tied by some name, so there
/// it is only what the earlier code of `own` needs.
pub fn with_ties(changes: &Changes, own: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
    let tied = tied_to(changes, own, among);
    if file_count(&tied) <= MOST_TIED_FILES.max(file_count(own)) {
        return tied;
    }
    let needed = Definitions::new(changes).with_needed(own);
    among.iter().filter(|change| needed.contains(change)).cloned().collect()
}

/// Those of `among` that are in a group with one of `some`.
fn tied_to(changes: &Changes, some: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
    let numbered: Vec<(&Hunk, usize)> = among.iter().zip(group_numbers(changes, among, |_| true)).collect();
    let taken: HashSet<usize> = numbered.iter().filter(|(change, _)| some.contains(change)).map(|it| it.1).collect();
    numbered.into_iter().filter(|(_, group)| taken.contains(group)).map(|(change, _)| change.clone()).collect()
}

/// Finds the removed imports, functions and constants that earlier code cannot run without.
pub struct Definitions<'a> {
    changes: &'a Changes,
    /// The hunks whose earlier text has a name.
    holders: HashMap<&'a str, Vec<&'a Hunk>>,
    /// The names that each file has today.
    today: HashMap<usize, HashSet<&'a str>>,
}

impl<'a> Definitions<'a> {
    pub fn new(changes: &'a Changes) -> Definitions<'a> {
        let mut holders: HashMap<&str, Vec<&Hunk>> = HashMap::new();
        for hunk in changes.hunks().iter().filter(|hunk| !changes.is_aside(hunk)) {
            let earlier: HashSet<&str> = changes.texts(hunk).into_iter().flat_map(|(_, then)| names(then)).collect();
            earlier.into_iter().for_each(|name| holders.entry(name).or_default().push(hunk));
        }
        Definitions { changes, holders, today: HashMap::new() }
    }

    /// `some`, and the hunks outside any function that bring back a name which their earlier code uses.
    pub fn with_needed(&mut self, some: &[Hunk]) -> Vec<Hunk> {
        let (changes, mut all, mut next) = (self.changes, some.to_vec(), 0);
        while let Some(user) = all.get(next).cloned() {
            next += 1;
            let Some(versions) = changes.versions(&user) else { continue };
            let today = self.today.entry(user.file).or_insert_with(|| names(&versions.now.text).collect());
            for name in earlier_code_names(changes, &user, |name| !today.contains(name)) {
                let is_in_reach = |other: &&&Hunk| other.file == user.file || changes.is_one_sided(name);
                for other in self.holders.get(name).into_iter().flatten().filter(is_in_reach) {
                    let defines = || !earlier_code_names(changes, other, |own| own == name).is_empty();
                    if !all.contains(other) && !was_in_a_function(changes, other) && defines() {
                        all.push((*other).clone());
                    }
                }
            }
        }
        all
    }
}

/// The `wanted` names in the change's earlier text, outside comments and strings.
fn earlier_code_names<'a>(changes: &'a Changes, change: &Hunk, wanted: impl Fn(&str) -> bool) -> HashSet<&'a str> {
    let Some((versions, place)) = changes.versions(change).zip(change.place.as_ref()) else { return HashSet::new() };
    let file = &versions.then;
    let is_code = |name: &&str| {
        let start = name.as_ptr().addr() - file.text.as_ptr().addr();
        !structure::is_prose(file, start..start + name.len())
    };
    names(&file.text[place.added.clone()]).filter(|name| wanted(name)).filter(is_code).collect()
}

fn was_in_a_function(changes: &Changes, change: &Hunk) -> bool {
    let Some((versions, place)) = changes.versions(change).zip(change.place.as_ref()) else { return false };
    let function = structure::function_at(&versions.then, place.added.start);
    function.is_some_and(|function| function.start < place.added.start && place.added.end <= function.end + 1)
}

/// Those of `among` that change a token as one of `seeds` does. One slip is often made in two places.
pub fn twins(changes: &Changes, seeds: &[Hunk], among: &[Hunk]) -> Vec<Hunk> {
    let mut slips = replacements(changes, seeds);
    // Brackets and separators come and go with every change, so they count only where there is nothing else.
    let is_telling = |(now, then): &(&str, &str)| now.chars().chain(then.chars()).any(|c| !"()[]{},;'\" ".contains(c));
    if slips.iter().any(is_telling) {
        slips.retain(is_telling);
    }
    let mut by_slip: HashMap<(&str, &str), Vec<&Hunk>> = HashMap::new();
    for change in among.iter().filter(|change| !changes.is_aside(change)) {
        // The plain search spares most hunks of a release from being cut up.
        let may_hold =
            |(now, then): (&str, &str)| slips.iter().any(|slip| now.contains(slip.0) && then.contains(slip.1));
        if changes.texts(change).is_some_and(may_hold) {
            for slip in replacements(changes, std::slice::from_ref(change)).intersection(&slips) {
                by_slip.entry(*slip).or_default().push(change);
            }
        }
    }
    let is_rewrite = slips.len() > MOST_RUNS_IN_A_SLIP;
    let twins = by_slip.into_values().filter(|twins| !is_rewrite || twins.len() <= MOST_TWINS_OF_A_REWRITE);
    let twins: HashSet<&Hunk> = twins.flatten().collect();
    among.iter().filter(|change| twins.contains(change)).cloned().collect()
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
    others.retain(|other| !changes.is_aside(other));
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
        let one_sided = names(now).chain(names(then)).filter(|name| changes.is_one_sided(name));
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
