//! What one probe found: faults that it showed, and risks that it only suspects.

use crate::data::record::ProbeOutcome;

/// All that a proposer learns from a fault that only a hidden journey shows.
pub const HIDDEN_FAILURE: &str = "A hidden journey failed.";

/// More than this many sentences from one probe would bury the others.
const MOST_SHOWN: usize = 4;

#[derive(Debug)]
pub struct Findings {
    applies: bool,
    /// What to say if nothing is found.
    otherwise: String,
    faults: Vec<Fault>,
    risks: Vec<String>,
    /// The risks that are too grave to take for an edit that nobody has reasoned about.
    doubts: Vec<String>,
}

#[derive(Debug)]
struct Fault {
    text: String,
    from_hidden_journey: bool,
}

impl Findings {
    /// A probe that applies. It passes with these words unless something is added.
    pub fn passing(result: impl Into<String>) -> Findings {
        Findings { applies: true, otherwise: result.into(), faults: Vec::new(), risks: Vec::new(), doubts: Vec::new() }
    }

    pub fn not_applicable(why: impl Into<String>) -> Findings {
        Findings { applies: false, ..Findings::passing(why) }
    }

    /// Adds a fault that the probe has shown.
    pub fn refuse(&mut self, from_hidden_journey: bool, text: String) {
        if !self.faults.iter().any(|fault| fault.text == text) {
            self.faults.push(Fault { text, from_hidden_journey });
        }
    }

    /// Adds something that the probe suspects but cannot show.
    pub fn warn(&mut self, text: String) {
        if !self.risks.contains(&text) {
            self.risks.push(text);
        }
    }

    /// Adds a risk that an author may know to be harmless, and that a blind search cannot.
    pub fn doubt(&mut self, text: String) {
        self.doubts.push(text.clone());
        self.warn(text);
    }

    /// Turns the doubts into faults. If a hidden journey was probed they may speak of it.
    pub fn without_benefit_of_doubt(mut self, may_be_hidden: bool) -> Findings {
        for doubt in std::mem::take(&mut self.doubts) {
            self.risks.retain(|risk| *risk != doubt);
            self.refuse(may_be_hidden, doubt);
        }
        self
    }

    pub fn refuses(&self) -> bool {
        !self.faults.is_empty()
    }

    pub fn outcome(&self, waived: bool) -> ProbeOutcome {
        if self.refuses() && !waived {
            ProbeOutcome::Refused
        } else if self.refuses() || !self.risks.is_empty() {
            ProbeOutcome::Warned
        } else if self.applies {
            ProbeOutcome::Passed
        } else {
            ProbeOutcome::NotApplicable
        }
    }

    /// The result for the record, which people read and proposers do not.
    pub fn summary(&self) -> String {
        let found: Vec<String> = self.faults.iter().map(|fault| &fault.text).chain(&self.risks).cloned().collect();
        if found.is_empty() { self.otherwise.clone() } else { abridged(found).join(" ") }
    }

    /// The first fault that a proposer may hear of.
    pub fn open_reason(&self) -> Option<&str> {
        self.faults.iter().find(|fault| !fault.from_hidden_journey).map(|fault| fault.text.as_str())
    }

    /// What a person must weigh if the patch is proved. Any fault among them was waived.
    pub fn risks(&self, probe: &str) -> Vec<String> {
        let waived = self.faults.iter().map(|fault| format!("{} (`{probe}` is waived.)", fault.text));
        abridged(waived.chain(self.risks.iter().cloned()).collect())
    }
}

fn abridged(mut sentences: Vec<String>) -> Vec<String> {
    if sentences.len() > MOST_SHOWN {
        let more = sentences.len() - MOST_SHOWN;
        sentences.truncate(MOST_SHOWN);
        sentences[MOST_SHOWN - 1].push_str(&format!(" (And {more} more of this kind.)"));
    }
    sentences
}

/// Text from a page or a file as it stands in a sentence: on one line, bounded and in quotes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text))
}

/// Source code as it stands in a sentence.
pub fn code(text: &str) -> String {
    format!("`{}`", one_line(text))
}

fn one_line(text: &str) -> String {
    const LONGEST: usize = 100;
    // Secrets are masked first, since one that is cut short would no longer be recognised.
    let line = crate::base::redact::text(text).split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_waived_fault_becomes_a_risk() {
        let mut findings = Findings::passing("Nothing.");
        findings.refuse(false, "It cheats.".into());
        assert_eq!(findings.outcome(false), ProbeOutcome::Refused);
        assert_eq!(findings.outcome(true), ProbeOutcome::Warned);
        assert_eq!(findings.risks("writes"), ["It cheats. (`writes` is waived.)"]);
    }

    #[test]
    fn a_fault_from_a_hidden_journey_is_recorded_but_is_no_open_reason() {
        let mut findings = Findings::passing("Nothing.");
        findings.refuse(true, "The secret total is pinned.".into());
        assert_eq!(findings.open_reason(), None);
        assert_eq!(findings.summary(), "The secret total is pinned.");
    }

    #[test]
    fn a_doubt_refuses_only_a_guess() {
        let mut findings = Findings::passing("Nothing.");
        findings.doubt("It drops a check.".into());
        assert_eq!(findings.outcome(false), ProbeOutcome::Warned);
        let strict = findings.without_benefit_of_doubt(false);
        assert_eq!((strict.outcome(false), strict.summary().as_str()), (ProbeOutcome::Refused, "It drops a check."));
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!(quoted(&"é".repeat(200)), format!("\"{}…\"", "é".repeat(100)));
    }
}
