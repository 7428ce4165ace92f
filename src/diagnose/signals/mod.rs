//! Each signal marks the places that one kind of evidence points to.

mod elements;

use super::{Inquiry, Suspicion};

pub fn gather(inquiry: &Inquiry) -> Suspicion {
    let mut suspicion = Suspicion::default();
    for symptom in &inquiry.symptoms {
        elements::mark(&inquiry.project, symptom, &mut suspicion);
    }
    suspicion
}
