//! Other values for a field, the most telling first. They follow the shape of the journey's value, the rules that the
//! field declares, and the numbers and strings in the page and near the change.

use chrono::{Datelike, Days, Months, NaiveDate, NaiveTime, TimeDelta};

use super::clues::Clues;
use crate::page::values::alike;
use crate::page::view::{Control, Kind, View};
use crate::page::words::{exact_tokens, has_digit, unaccented};

/// Typed into a text field, to see whether it stays text.
pub const MARKUP: &str = "<i>l'été</i> & \"co\"";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// As like the journey's value as another can be.
    Alike,
    /// The app may take it or not.
    Edge,
    /// It breaks a rule that the field declares, or is empty, negative or a wrong password.
    Invalid,
}

pub type Entry = (String, Fit);

/// `known` are values that other fields and journeys use.
pub fn others(control: &Control, value: &str, view: &View, clues: &Clues, known: &[String]) -> Vec<Entry> {
    let mut entries = match () {
        _ if control.kind == Kind::Select => {
            // A journey names its option by the label or by the value.
            let all = control.field.options.iter().zip(&control.field.option_values);
            let others = all.filter(|(label, own)| *label != value && *own != value);
            let mut options: Vec<String> = others.map(|(label, _)| label.clone()).collect();
            // The ends of a long list are the likeliest to be special.
            if options.len() > 2 {
                options.rotate_right(1);
            }
            options.into_iter().take(7).map(|option| (option, Fit::Alike)).collect()
        }
        _ if control.is_password() => vec![(format!("{value}x"), Fit::Invalid), (String::new(), Fit::Invalid)],
        _ => (dates(value, clues).or_else(|| times(value)).or_else(|| numbers(control, value, view, clues)))
            .unwrap_or_else(|| texts(control, value, view, clues)),
    };
    if control.kind != Kind::Select && !control.is_password() {
        let longer =
            with_second_separator(value).filter(|_| ["text", "tel", "search"].contains(&&*control.field.r#type));
        entries.splice(1..1, longer.map(|longer| (longer, Fit::Edge)));
        let shape = |text: &str| (has_digit(text), day_in(text).is_some(), times(text).is_some());
        let has_its_shape = |other: &&String| shape(other) == shape(value) && other.len().abs_diff(value.len()) < 9;
        let place = entries.len().min(4);
        entries
            .splice(place..place, known.iter().filter(has_its_shape).take(2).map(|other| (other.clone(), Fit::Edge)));
    }
    let mut seen = vec![value.to_owned()];
    entries.retain(|(entry, _)| {
        let is_new = !seen.contains(entry) && control.field.max_length.is_none_or(|most| entry.chars().count() <= most);
        seen.push(entry.clone());
        is_new
    });
    entries
}

/// Code that copes with one of a thing may not cope with two: "150.000.000" for "150.000", "06-1234-5678" for
/// "06-12345678". A decimal point cannot come twice.
fn with_second_separator(value: &str) -> Option<String> {
    let [head, separator, tail] = pattern!(r"^(\w+)([^\w\s])(\w{3,})$").captures(value)?.extract().1;
    if value.replace(',', ".").parse::<f64>().is_ok() {
        return (tail.len() == 3).then(|| format!("{value}{separator}{tail}"));
    }
    let (left, right) = tail.split_at(tail.floor_char_boundary(tail.len() / 2));
    Some([head, left, right].join(separator))
}

fn numbers(control: &Control, value: &str, view: &View, clues: &Clues) -> Option<Vec<Entry>> {
    // "007" and a telephone number are codes, not amounts.
    let is_amount = pattern!(r"^-?(?:0|[1-9][0-9]{0,6})(?:[.,][0-9]+)?$").is_match(value);
    let own: f64 = value.replace(',', ".").parse().ok().filter(|_| is_amount)?;
    let (min, max) = (control.field.min.parse::<f64>().ok(), control.field.max.parse::<f64>().ok());
    let around = |number: &f64| [*number, number + 1.0, number - 1.0];
    let own_text =
        view.blocks.iter().filter(|block| block.item.as_ref().map(|item| &item.title) == control.item.as_ref());
    let shown = own_text.flat_map(|block| exact_tokens(&block.text)).filter_map(|token| token.parse::<u16>().ok());
    let shown: Vec<f64> = shown.map(f64::from).filter(|number| *number > 1.0).take(3).collect();

    let mut wanted = vec![if Some(own) == max { own - 1.0 } else { own + 1.0 }];
    wanted.extend(clues.numbers.iter().take(1).flat_map(around));
    wanted.extend([max.map_or(99_999.0, |max| max + 1.0), 0.0, own + 0.5, own - 1.0, -1.0]);
    wanted.extend(max.into_iter().chain(min).chain(min.map(|min| min - 1.0)));
    wanted.extend(clues.numbers.iter().skip(1).take(2).flat_map(around));
    wanted.extend(shown.iter().flat_map(|number| [*number, number + 1.0]));
    wanted.extend([own * 2.0 + 1.0, own * 10.0 + 3.0, 1.0, 1234.0]);
    wanted.extend(clues.numbers.iter().skip(3).take(3).flat_map(around));

    let separator = if value.contains(',') { "," } else { "." };
    let entry = |(place, number): (usize, f64)| {
        let is_out = min.is_some_and(|min| number < min) || max.is_some_and(|max| number > max);
        let fit = match () {
            _ if is_out || (number < 0.0 && own >= 0.0 && min.is_none()) => Fit::Invalid,
            _ if place == 0 => Fit::Alike,
            _ => Fit::Edge,
        };
        (((number * 1e6).round() / 1e6).to_string().replace('.', separator), fit)
    };
    let mut entries: Vec<Entry> = wanted.into_iter().enumerate().map(entry).collect();
    entries.insert(5, (String::new(), Fit::Invalid));
    if control.field.r#type != "number" {
        entries.insert(9.min(entries.len()), ("x".into(), Fit::Invalid));
        entries.insert(6, (format!("{},25", own.trunc()), Fit::Edge));
    }
    if let Some((whole, fraction)) = value.split_once(['.', ',']) {
        let other_separator = if separator == "," { "." } else { "," };
        let respelt = (control.field.r#type != "number").then(|| format!("{whole}{other_separator}{fraction}"));
        entries.splice(1..1, [alike(value)].into_iter().chain(respelt).map(|value| (value, Fit::Edge)));
    }
    Some(entries)
}

/// The day that a value names, and how to write another in the same form.
pub fn day_in(value: &str) -> Option<(NaiveDate, impl Fn(NaiveDate) -> String)> {
    let (day, time) = value.split_at(value.find('T').unwrap_or(value.len()));
    let read = |format: &'static str| Some((format, NaiveDate::parse_from_str(day, format).ok()?));
    let (format, own) = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d"].into_iter().find_map(read)?;
    Some((own, move |day: NaiveDate| format!("{}{time}", day.format(format))))
}

fn dates(value: &str, clues: &Clues) -> Option<Vec<Entry>> {
    let (own, write) = day_in(value)?;
    let next_month = own.with_day(1)? + Months::new(1);
    let offsets = clues.numbers.iter().filter(|number| **number < 400.0).take(2).map(|number| *number as i64);
    let shifted = |days: i64| own + TimeDelta::days(days);
    let named = clues.days();
    let (later, earlier) = (named.range(shifted(1)..).next(), named.range(..own).next_back());
    let mut wanted = vec![shifted(7), shifted(1), shifted(-1)];
    wanted.extend(later.into_iter().chain(earlier));
    wanted.extend([next_month - Days::new(1), shifted(2), own - Months::new(12 * 20), next_month]);
    wanted.extend([3, 4, 5, -2].into_iter().chain(offsets.flat_map(|days| [days, -days])).map(shifted));
    wanted.extend([own + Months::new(6), NaiveDate::from_ymd_opt(own.year(), 12, 31)?, own + Months::new(13)]);
    let entry = |(place, day): (usize, NaiveDate)| (write(day), if place == 0 { Fit::Alike } else { Fit::Edge });
    let mut entries: Vec<Entry> = wanted.into_iter().enumerate().map(entry).collect();
    entries.insert(6, (String::new(), Fit::Invalid));
    Some(entries)
}

fn times(value: &str) -> Option<Vec<Entry>> {
    let own = NaiveTime::parse_from_str(value, "%H:%M").ok()?;
    let shifted = |minutes: i64| (own + TimeDelta::minutes(minutes)).format("%H:%M").to_string();
    let mut entries = vec![(shifted(60), Fit::Alike)];
    let fixed = ["13:05", "00:00", "12:00", "23:59", "09:05"].map(String::from);
    entries.extend([shifted(-60), shifted(15), shifted(210)].into_iter().chain(fixed).map(|time| (time, Fit::Edge)));
    entries.insert(5, (String::new(), Fit::Invalid));
    Some(entries)
}

fn texts(control: &Control, value: &str, view: &View, clues: &Clues) -> Vec<Entry> {
    let titles: Vec<String> = view.lists().into_values().flatten().map(|item| item.title.clone()).collect();
    let titles: Vec<&String> = titles
        .iter()
        .filter(|title| view.blocks.iter().any(|block| !block.in_layout && block.text.contains(*title)))
        .collect();
    let letters: Vec<char> = value.chars().collect();
    let is_placeholder = value.contains("{{");
    let edge = |text: String| (text, Fit::Edge);

    let mut entries = vec![(alike(value), Fit::Alike), (String::new(), Fit::Invalid)];
    entries.extend(clues.codes_beside(value).into_iter().take(3).map(edge));
    entries.push(edge(format!("{value} {MARKUP}")));
    entries.extend(titles.last().map(|title| edge((*title).clone())));
    entries.push(edge("   ".into()));
    if !is_placeholder {
        let other_case =
            if value.chars().any(char::is_uppercase) { value.to_lowercase() } else { value.to_uppercase() };
        entries.push(edge(other_case));
        entries.push(edge(unaccented(value)));
    }
    let last_words =
        titles.iter().filter_map(|title| title.split(' ').next_back()).filter(|word| word.chars().count() > 2);
    entries.extend(last_words.take(1).map(|word| edge(word.chars().skip(1).collect::<String>().to_uppercase())));
    let lengths = clues.numbers.iter().filter(|length| **length <= 2000.0).take(2).map(|length| *length as usize);
    let of_length = |length: usize| {
        let filler = if has_digit(value) && !value.contains(char::is_alphabetic) { "7" } else { "a" };
        edge(filler.repeat(length))
    };
    entries.extend(lengths.flat_map(|length| [length + 1, length, length - 1]).map(of_length));
    entries.push(edge(format!(" {value} ")));
    if !is_placeholder && letters.len() > 1 {
        entries.push(edge(letters[..letters.len() - 1].iter().collect()));
        entries.push(edge(format!("{value}{}", letters[letters.len() - 1])));
        entries.push(edge(letters[..letters.len() / 2].iter().collect()));
    }
    entries.extend(clues.strings.iter().take(3).cloned().map(edge));
    entries.extend([of_length(1), of_length(control.field.max_length.unwrap_or(600))]);
    entries
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn entries(field: serde_json::Value, value: &str, numbers: &[f64]) -> Vec<Entry> {
        let control = serde_json::from_value(json!({ "kind": "field", "field": field })).unwrap();
        let mut clues = Clues::default();
        clues.numbers = numbers.to_vec();
        others(&control, value, &View::default(), &clues, &[])
    }

    #[test]
    fn a_limit_near_the_change_is_tried_from_both_sides() {
        let entries = entries(json!({ "type": "number", "max": "50" }), "2", &[12.0]);
        let first: Vec<&str> = entries.iter().take(5).map(|(value, _)| value.as_str()).collect();
        assert_eq!(first, ["3", "12", "13", "11", "51"]);
        assert_eq!(entries[4].1, Fit::Invalid);
    }

    #[test]
    fn the_projects_own_codes_and_days_are_tried() {
        let clues = Clues::of_file(r#"{ "codes": ["TEA-10", "OLD-5"], "booked": ["2031-05-20", "2031-09-01"] }"#);
        let control = serde_json::from_value(json!({ "kind": "field" })).unwrap();
        let nth = |(value, place)| others(&control, value, &View::default(), &clues, &[]).remove(place).0;
        assert_eq!([("TEA-10", 2), ("2031-05-15", 3)].map(nth), ["OLD-5", "2031-05-20"]);
    }

    #[test]
    fn a_separator_comes_a_second_time_unless_it_is_a_decimal_point() {
        let longer = ["150.000", "06-12345678", "0,1234", "Kim Lee"].map(with_second_separator);
        assert_eq!(longer.each_ref().map(Option::as_deref), [Some("150.000.000"), Some("06-1234-5678"), None, None]);
    }

    #[test]
    fn a_fraction_is_tried_with_another_digit_and_the_other_separator() {
        let entries = entries(json!({ "type": "text" }), "45,5", &[]);
        assert_eq!([&entries[1].0, &entries[2].0], ["45,6", "45.5"]);
    }

    #[test]
    fn another_value_keeps_the_shape_of_the_journeys() {
        let first = |value| entries(json!({ "type": "text" }), value, &[]).remove(0).0;
        let firsts = ["28.02.2031", "11:30", "2,5", "AB-129", "Birne {{unique}}", "お茶"].map(first);
        assert_eq!(firsts, ["07.03.2031", "12:30", "3,5", "AB-128", "Cirne {{unique}}", "bお茶"]);
    }
}
