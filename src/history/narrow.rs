//! Finds a smallest sufficient part of a list, with a number of trials that grows with the logarithm of its length.

use anyhow::Result;

use crate::data::evidence::JourneyResult;

/// A repair that needs more separate changes than this is not worth narrowing one by one.
const MOST_NEEDED: usize = 8;

/// What came of undoing some changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Enough,
    NotEnough,
    /// The app got worse, as a mix of two revisions easily does. That says nothing of the cause.
    Breaks,
    OutOfTime,
}

impl Answer {
    /// For one run of a journey, beside its run on the project as it is `today`.
    pub fn of(result: &JourneyResult, today: &JourneyResult) -> Answer {
        let step = |result: &JourneyResult| result.failure.as_ref().map_or(usize::MAX, |failure| failure.step);
        let errors = |result: &JourneyResult| {
            let has_failed = |status: Option<u16>| status.is_some_and(|status| status >= 500);
            [!result.exceptions.is_empty(), result.requests.iter().any(|request| has_failed(request.status))]
        };
        let has_new_error = errors(result).into_iter().zip(errors(today)).any(|(now, before)| now && !before);
        match () {
            _ if result.passed && result.unknown.is_none() => Answer::Enough,
            _ if result.unknown.is_some() || step(result) < step(today) || has_new_error => Answer::Breaks,
            _ => Answer::NotEnough,
        }
    }
}

pub trait Oracle<T> {
    async fn try_out(&mut self, items: &[T]) -> Result<Answer>;

    /// Whether these items are enough. It may say no when in doubt: only a yes ever narrows the search.
    async fn suffices(&mut self, items: &[T]) -> Result<bool> {
        Ok(self.try_out(items).await? == Answer::Enough)
    }

    /// Whether it has begun to answer without trying.
    fn is_out_of_time(&self) -> bool {
        false
    }

    /// The same question for a final answer, which neither a cache nor a lack of time may decide.
    async fn confirms(&mut self, items: &[T]) -> Result<bool> {
        self.suffices(items).await
    }
}

/// An oracle for what must join `given`.
struct Beside<'a, T, O> {
    given: &'a [T],
    oracle: &'a mut O,
}

impl<T: Clone, O: Oracle<T>> Oracle<T> for Beside<'_, T, O> {
    async fn try_out(&mut self, items: &[T]) -> Result<Answer> {
        self.oracle.try_out(&[self.given, items].concat()).await
    }
}

/// A part of `groups` that suffices beside `given`, as all of them together must. Earlier groups are preferred.
pub async fn smallest<T: Clone>(given: &[T], groups: Vec<Vec<T>>, oracle: &mut impl Oracle<T>) -> Result<Vec<T>> {
    let oracle = &mut Beside { given, oracle };
    let (mut needed, mut rest) = (Vec::new(), groups);
    while !rest.is_empty() && needed.len() < MOST_NEEDED && !oracle.oracle.is_out_of_time() {
        rest.truncate(shortest_prefix(&needed, &rest, oracle).await?);
        needed.extend(rest.pop());
        if !rest.is_empty() && oracle.suffices(&needed.concat()).await? {
            rest.clear();
        }
    }
    rest.extend(needed.into_iter().rev());
    while !oracle.oracle.is_out_of_time()
        && let Some(fewer) = without_spare_groups(&rest, oracle).await?
    {
        rest = fewer;
    }
    Ok(rest.concat())
}

/// How many of `rest` must join `needed`. All of them are enough, and none is not.
async fn shortest_prefix<T: Clone>(needed: &[Vec<T>], rest: &[Vec<T>], oracle: &mut impl Oracle<T>) -> Result<usize> {
    let (mut too_few, mut enough) = (0, rest.len());
    // The first group is the most suspect one, so it gets a trial of its own.
    let mut guess = if needed.is_empty() { 1 } else { enough / 2 };
    while enough - too_few > 1 {
        if oracle.suffices(&[needed, &rest[..guess]].concat().concat()).await? {
            enough = guess;
        } else {
            too_few = guess;
        }
        guess = too_few.midpoint(enough);
    }
    Ok(enough)
}

/// Groups that work only together, like the two halves of a refactoring, each look needed while the other is there.
/// So this tries each group alone, and then leaves out runs of groups.
async fn without_spare_groups<T: Clone>(groups: &[Vec<T>], oracle: &mut impl Oracle<T>) -> Result<Option<Vec<Vec<T>>>> {
    let count = groups.len();
    if count < 2 {
        return Ok(None);
    }
    let alone = groups.iter().take(2 * MOST_NEEDED).map(|group| vec![group.clone()]);
    let lengths = (2..count - 1).rev().filter(|_| count <= MOST_NEEDED);
    let runs = lengths.flat_map(|length| (0..=count - length).map(move |start| start..start + length));
    for fewer in alone.chain(runs.map(|run| [&groups[..run.start], &groups[run.end..]].concat())) {
        if oracle.suffices(&fewer.concat()).await? {
            return Ok(Some(fewer));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Rule<F>(F, usize);

    impl<F: Fn(&[usize]) -> bool> Oracle<usize> for Rule<F> {
        async fn try_out(&mut self, items: &[usize]) -> Result<Answer> {
            self.1 += 1;
            Ok(if (self.0)(items) { Answer::Enough } else { Answer::NotEnough })
        }
    }

    fn narrowed(count: usize, rule: impl Fn(&[usize]) -> bool) -> (Vec<usize>, usize) {
        let mut oracle = Rule(rule, 0);
        let groups = (0..count).map(|item| vec![item]).collect();
        (futures::executor::block_on(smallest(&[], groups, &mut oracle)).unwrap(), oracle.1)
    }

    #[test]
    fn one_culprit_takes_a_logarithmic_number_of_trials_wherever_it_is() {
        for (count, most_trials) in [(1, 0), (51, 8), (1000, 12)] {
            for culprit in (0..count).step_by(count / 51 + 1) {
                let (found, trials) = narrowed(count, |items| items.contains(&culprit));
                assert_eq!(found, [culprit]);
                assert!(trials <= most_trials, "{trials} trials for {culprit} of {count}");
            }
        }
    }

    #[test]
    fn changes_that_must_be_undone_together_are_found_together() {
        let (found, trials) = narrowed(50, |items| items.contains(&7) && items.contains(&40));
        assert_eq!(found, [7, 40]);
        assert!(trials <= 18, "{trials}");
    }

    #[test]
    fn a_refactoring_that_works_only_whole_is_kept() {
        let rule = |items: &[usize]| items.contains(&20) && items.contains(&3) == items.contains(&45);
        assert_eq!(narrowed(50, rule).0, [20]);
    }

    #[test]
    fn without_any_yes_everything_is_left() {
        assert_eq!(narrowed(30, |_| false).0, (0..30).collect::<Vec<_>>());
    }
}
