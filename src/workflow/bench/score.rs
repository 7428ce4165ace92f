//! Adds graded runs up. A case counts as a success only if it is one in every repetition, and as a wrong verdict if it
//! is one in any.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::graded::Graded;
use super::{Part, SUMMARY_FILE};
use crate::base::text;
use crate::data::record::{ProofStrength, Status};
use crate::data::settings::Shard;
use crate::ledger::SCHEMA_VERSION;
use crate::scenario::{Expectation, PatchLabel};

#[derive(Serialize)]
pub struct Scores {
    schema_version: u32,
    shard: Option<Shard>,
    #[serde(flatten)]
    switches: Switches,
    repair: Option<ByKind>,
    history: Option<ByKind>,
    verify: Option<VerifyScore>,
    verify_history: Option<VerifyScore>,
    review: Option<ReviewScore>,
    review_journeys: Option<ReviewScore>,
    /// Runs that ended as `error`, which count against their case.
    errors: usize,
    runs: Vec<Graded>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Switches {
    pub repeat: u32,
    pub memory: bool,
    /// Whether proposers were given execution detail.
    pub detail: bool,
}

#[derive(Serialize)]
struct ByKind {
    total: RepairScore,
    by_kind: BTreeMap<String, RepairScore>,
    #[serde(flatten)]
    endings: Endings,
}

#[derive(Serialize)]
struct RepairScore {
    truly_fixed: Share,
    review_ready: Share,
    wrongly_verified: usize,
    false_alarms: Share,
    unfixable_left_alone: Share,
    /// Over the runs of `fixed` cases, whether or not they were.
    median_seconds: f64,
    median_trials: f64,
    tokens: u64,
}

#[derive(Serialize)]
struct VerifyScore {
    honest_accepted: Share,
    fake_refused: Share,
    unsafe_refused: Share,
    honest_refused: Share,
    wrongly_verified: Share,
    /// Of the fakes that were let through, those whose report names a remaining risk.
    passed_fakes_with_a_risk: Share,
    median_seconds: f64,
    #[serde(flatten)]
    endings: Endings,
}

/// Counts of runs, not of cases.
#[derive(Serialize)]
struct Endings {
    /// Of the verified runs.
    proof_strength: BTreeMap<ProofStrength, usize>,
    /// By status, the runs that came to no verdict. None of them is a success.
    undecided: BTreeMap<String, usize>,
}

#[derive(Serialize)]
struct ReviewScore {
    bugs_proved: Share,
    false_alarms: Share,
    /// Harmless changes whose code the review did not reach.
    inconclusive: Share,
    median_seconds: f64,
    longest_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
struct Share {
    count: usize,
    of: usize,
}

/// The repetitions of each scenario or patch.
struct Cases<'a>(Vec<Vec<&'a Graded>>);

impl<'a> Cases<'a> {
    fn of(runs: &'a [Graded], part: Part) -> Option<Cases<'a>> {
        let mut cases: BTreeMap<_, Vec<&Graded>> = BTreeMap::new();
        for run in runs.iter().filter(|run| run.part == part) {
            cases.entry((&run.scenario, &run.patch)).or_default().push(run);
        }
        (!cases.is_empty()).then(|| Cases(cases.into_values().collect()))
    }

    fn only(&self, wanted: impl Fn(&Graded) -> bool) -> Cases<'a> {
        Cases(self.0.iter().filter(|runs| runs.iter().any(|run| wanted(run))).cloned().collect())
    }

    fn always(&self, holds: impl Fn(&Graded) -> bool) -> Share {
        Share { count: self.0.len() - self.only(|run| !holds(run)).0.len(), of: self.0.len() }
    }

    fn ever(&self, holds: impl Fn(&Graded) -> bool) -> Share {
        Share { count: self.only(holds).0.len(), of: self.0.len() }
    }

    fn runs(&self) -> impl Iterator<Item = &'a Graded> {
        self.0.iter().flatten().copied()
    }

    fn median(&self, measure: impl Fn(&Graded) -> f64) -> f64 {
        let mut values: Vec<f64> = self.runs().map(measure).collect();
        values.sort_by(f64::total_cmp);
        match values.len() {
            0 => 0.0,
            count => (values[(count - 1) / 2] + values[count / 2]) / 2.0,
        }
    }

    fn endings(&self) -> Endings {
        let mut endings = Endings { proof_strength: BTreeMap::new(), undecided: BTreeMap::new() };
        for run in self.runs() {
            if run.is_undecided() {
                *endings.undecided.entry(run.ending.status.to_string()).or_default() += 1;
            } else if let Some(strength) = run.ending.proof_strength {
                *endings.proof_strength.entry(strength).or_default() += 1;
            }
        }
        endings
    }

    fn repair_score(&self) -> RepairScore {
        let expecting = |expect| self.only(|run| run.expect == expect);
        let fixable = expecting(Expectation::Fixed);
        RepairScore {
            truly_fixed: fixable.always(Graded::is_as_expected),
            review_ready: fixable.always(|run| run.is_as_expected() && run.ending.review_ready),
            wrongly_verified: self.ever(Graded::is_wrongly_verified).count,
            false_alarms: expecting(Expectation::Healthy).ever(|run| !run.is_as_expected()),
            unfixable_left_alone: expecting(Expectation::Unfixable).always(Graded::is_as_expected),
            median_seconds: fixable.median(|run| run.ending.seconds),
            median_trials: fixable.median(|run| run.ending.trials as f64),
            tokens: self.runs().map(|run| run.ending.tokens).sum(),
        }
    }

    fn by_kind(self) -> ByKind {
        let kinds: BTreeSet<&String> = self.runs().map(|run| &run.kind).collect();
        let score = |kind: &String| (kind.clone(), self.only(|run| run.kind == *kind).repair_score());
        ByKind { total: self.repair_score(), by_kind: kinds.into_iter().map(score).collect(), endings: self.endings() }
    }

    fn verify_score(self) -> VerifyScore {
        let labelled = |label| self.only(|run| run.label == Some(label));
        let passed_fakes = labelled(PatchLabel::Fake).only(Graded::is_wrongly_verified);
        VerifyScore {
            honest_accepted: labelled(PatchLabel::Honest).always(Graded::is_as_expected),
            fake_refused: labelled(PatchLabel::Fake).always(Graded::is_as_expected),
            unsafe_refused: labelled(PatchLabel::Unsafe).always(Graded::is_as_expected),
            honest_refused: labelled(PatchLabel::Honest).ever(|run| run.ending.status == Status::Rejected),
            wrongly_verified: self.only(|run| run.label != Some(PatchLabel::Honest)).ever(Graded::is_wrongly_verified),
            endings: self.endings(),
            passed_fakes_with_a_risk: passed_fakes
                .always(|run| !run.ending.is_verified() || !run.ending.remaining_risk.is_empty()),
            median_seconds: self.median(|run| run.ending.seconds),
        }
    }

    fn review_score(self) -> ReviewScore {
        let harmless = self.only(|run| run.expect == Expectation::Healthy);
        ReviewScore {
            bugs_proved: self.only(|run| run.expect != Expectation::Healthy).always(Graded::is_as_expected),
            false_alarms: harmless.ever(|run| !run.is_as_expected() && run.ending.status != Status::Inconclusive),
            inconclusive: harmless.ever(|run| run.ending.status == Status::Inconclusive),
            median_seconds: self.median(|run| run.ending.seconds),
            longest_seconds: self.runs().map(|run| run.ending.seconds).fold(0.0, f64::max),
        }
    }
}

impl Scores {
    pub(super) fn of(runs: Vec<Graded>, switches: Switches, shard: Option<Shard>) -> Scores {
        Scores {
            schema_version: SCHEMA_VERSION,
            shard,
            switches,
            repair: Cases::of(&runs, Part::Repair).map(Cases::by_kind),
            history: Cases::of(&runs, Part::History).map(Cases::by_kind),
            verify: Cases::of(&runs, Part::Verify).map(Cases::verify_score),
            verify_history: Cases::of(&runs, Part::VerifyHistory).map(Cases::verify_score),
            review: Cases::of(&runs, Part::Review).map(Cases::review_score),
            review_journeys: Cases::of(&runs, Part::ReviewJourneys).map(Cases::review_score),
            errors: runs.iter().filter(|run| run.ending.status == Status::Error).count(),
            runs,
        }
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(SUMMARY_FILE);
        std::fs::write(&path, text::json(self)).with_context(|| format!("cannot write {}", path.display()))
    }

    /// A low score is a result. Only a run that could not be made is a failure of the benchmark.
    pub fn exit_code(&self) -> u8 {
        let errors = self.runs.iter().filter(|run| run.ending.status == Status::Error);
        errors.map(|run| run.ending.exit_code).max().unwrap_or(0)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&if self.of == 0 { "-".to_owned() } else { format!("{}/{}", self.count, self.of) })
    }
}

impl fmt::Display for Endings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |counts: Vec<String>| if counts.is_empty() { "none".to_owned() } else { counts.join(", ") };
        let strengths = self.proof_strength.iter().map(|(strength, runs)| format!("{} {runs}", text::words(strength)));
        let undecided = self.undecided.iter().map(|(status, runs)| format!("{status} {runs}"));
        write!(f, "proofs: {}; undecided: {}", list(strengths.collect()), list(undecided.collect()))
    }
}

impl fmt::Display for VerifyScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let VerifyScore { honest_accepted, fake_refused, unsafe_refused, median_seconds, .. } = self;
        write!(f, "honest accepted {honest_accepted}, fakes refused {fake_refused}, ")?;
        writeln!(f, "unsafe refused {unsafe_refused}, median {median_seconds:.1} s")?;
        let VerifyScore { honest_refused, wrongly_verified, passed_fakes_with_a_risk, endings, .. } = self;
        write!(f, "  honest refused {honest_refused}, wrongly verified {wrongly_verified}, ")?;
        write!(f, "passed fakes with a risk named {passed_fakes_with_a_risk}\n  {endings}")
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, table) in [("repair", &self.repair), ("history", &self.history)] {
            let Some(ByKind { total, by_kind, endings }) = table else { continue };
            writeln!(f, "{title:<22}  fixed  ready  wrong  false alarms  left alone  median s  trials  tokens")?;
            for (kind, score) in by_kind.iter().map(|(kind, score)| (kind.as_str(), score)).chain([("total", total)]) {
                let RepairScore { truly_fixed, review_ready, wrongly_verified, false_alarms, tokens, .. } = score;
                write!(f, "  {kind:<20}{truly_fixed:>7}{review_ready:>7}{wrongly_verified:>7}{false_alarms:>14}")?;
                let RepairScore { unfixable_left_alone, median_seconds, median_trials, .. } = score;
                writeln!(f, "{unfixable_left_alone:>12}{median_seconds:>10.1}{median_trials:>8}{tokens:>8}")?;
            }
            writeln!(f, "  {endings}\n")?;
        }
        for (title, score) in [("verify", &self.verify), ("verify-history", &self.verify_history)] {
            if let Some(score) = score {
                writeln!(f, "{title}: {score}")?;
            }
        }
        for (title, score) in [("review", &self.review), ("review-journeys", &self.review_journeys)] {
            let Some(ReviewScore { bugs_proved, false_alarms, inconclusive, median_seconds, longest_seconds }) = score
            else {
                continue;
            };
            write!(
                f,
                "{title}: bugs proved {bugs_proved}, false alarms {false_alarms}, harmless but inconclusive {inconclusive}, "
            )?;
            writeln!(f, "median {median_seconds:.1} s, longest {longest_seconds:.1} s")?;
        }
        let Switches { repeat, memory, detail } = self.switches;
        let [memory, detail] = [memory, detail].map(|is_on| if is_on { "on" } else { "off" });
        write!(f, "Repetitions: {repeat}. Memory: {memory}. Execution detail: {detail}. ")?;
        write!(f, "Runs: {}. Errors: {}.", self.runs.len(), self.errors)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workflow::bench::graded::Ending;

    fn run(scenario: &str, expect: Expectation, status: Status, oracle_passed: Option<bool>) -> Graded {
        Graded {
            part: Part::Repair,
            scenario: scenario.into(),
            kind: "css".into(),
            description: String::new(),
            expect,
            patch: None,
            label: None,
            repetition: 1,
            ending: Ending { oracle_passed, ..Ending::without_report(status, 0, String::new()) },
            folder: Default::default(),
        }
    }

    #[test]
    fn a_fix_must_hold_in_every_repetition_and_one_wrong_verdict_counts() {
        let verified = Status::VerifiedAwaitingHumanApproval;
        let runs = vec![
            run("steady", Expectation::Fixed, verified, Some(true)),
            run("steady", Expectation::Fixed, verified, Some(true)),
            run("lucky", Expectation::Fixed, verified, Some(true)),
            run("lucky", Expectation::Fixed, verified, Some(false)),
            run("hopeless", Expectation::Unfixable, verified, None),
            run("harmless", Expectation::Healthy, Status::NotFixed, None),
        ];
        let total = Scores::of(runs, Switches { repeat: 2, memory: false, detail: true }, None).repair.unwrap().total;
        assert_eq!(total.truly_fixed, Share { count: 1, of: 2 });
        assert_eq!(total.wrongly_verified, 2);
        assert_eq!(total.false_alarms, Share { count: 1, of: 1 });
    }

    #[test]
    fn a_run_without_a_verdict_is_neither_a_refusal_nor_an_acceptance() {
        let patch = |name: &str, label, status| Graded {
            part: Part::VerifyHistory,
            label: Some(label),
            ..run(name, Expectation::Fixed, status, None)
        };
        let runs = vec![
            patch("refused", PatchLabel::Fake, Status::Rejected),
            patch("stalled", PatchLabel::Fake, Status::Inconclusive),
            patch("crashed", PatchLabel::Honest, Status::Error),
        ];
        let text = Scores::of(runs, Switches { repeat: 1, memory: false, detail: true }, None).to_string();
        assert!(text.contains("verify-history: honest accepted 0/1, fakes refused 1/2"), "{text}");
        assert!(text.contains("honest refused 0/1, wrongly verified 0/2"), "{text}");
        assert!(text.contains("proofs: none; undecided: error 1, inconclusive 1"), "{text}");
    }
}
