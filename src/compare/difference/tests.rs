use serde_json::json;

use super::*;

fn view(blocks: &[(&str, &str)]) -> View {
    let blocks: Vec<_> = blocks.iter().map(|(css, text)| json!({ "css": css, "slot": css, "text": text })).collect();
    View::read(&json!({ "url": "/", "blocks": blocks }).to_string()).unwrap()
}

fn facts(tolerance: &Tolerance, expected: &[(&str, &str)], actual: &[(&str, &str)]) -> Vec<String> {
    tolerance.in_views(&view(expected), &view(actual)).into_iter().flat_map(|found| found.facts).collect()
}

#[test]
fn a_value_counts_and_its_layout_does_not() {
    let (strict, total) = (Tolerance::default(), [("p", "Total: 12,50 €")]);
    assert_eq!(facts(&strict, &total, &[("p", "Total: 12,5 €")]), ["+12,5", "-12,50"]);
    assert_eq!(facts(&strict, &total, &[("dt", "Total"), ("dd", "12,50 €")]), [""; 0]);
    assert_eq!(facts(&strict, &[("a", "1"), ("b", "2")], &[("a", "2"), ("b", "1")]).len(), 4);
}

#[test]
fn a_fixs_own_wording_excuses_its_words_and_not_its_numbers() {
    let tolerance =
        Tolerance { actual_wording: Wording::of_scripts("say('Amount due')", "say('Total')"), ..Tolerance::default() };
    assert_eq!(facts(&tolerance, &[("p", "Total 12")], &[("p", "Amount due 12")]), [""; 0]);
    assert_eq!(facts(&tolerance, &[("p", "Total 12")], &[("p", "Amount due 13")]), ["+13", "-12"]);
}

#[test]
fn a_longer_label_and_a_new_labelled_figure_are_wording() {
    let actual_wording = Wording::of_scripts("say('Trips', 'Net total', '← Back')", "say('Total', 'Back')");
    let tolerance = Tolerance { actual_wording, asserted: vec!["total".into()], ..Tolerance::default() };
    let old = [("a", "Back"), ("dt1", "Total"), ("dd1", "12")];
    let new = |total| [("a", "← Back"), ("dt0", "Trips"), ("dd0", "4"), ("dt2", "Net total"), ("dd2", total)];
    assert_eq!(facts(&tolerance, &old, &new("12")), [""; 0]);
    assert_eq!(facts(&tolerance, &old, &new("13")), ["-12", "+13"]);
}

#[test]
fn text_that_a_patch_deletes_is_missed() {
    let tolerance = Tolerance { expected_wording: Wording::of_scripts("say('Few left')", ""), ..Tolerance::default() };
    assert_eq!(facts(&tolerance, &[("h1", "Tea"), ("p", "Few left")], &[("h1", "Tea")]), ["-Few", "-left"]);
}

#[test]
fn what_differs_between_two_runs_of_one_copy_is_ignored() {
    let mut tolerance = Tolerance::default();
    tolerance.learn_volatile(&view(&[("p", "Order k7x costs 5")]), &view(&[("p", "Order 9q2 costs 5")]));
    assert_eq!(facts(&tolerance, &[("p", "Order a1 costs 5")], &[("p", "Order b2 costs 6")]), ["+6", "-5"]);
}
