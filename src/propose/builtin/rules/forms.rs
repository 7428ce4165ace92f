//! Forms that are not sent, or not as their server needs.

use super::prelude::*;
use crate::base::address::path_of;
use crate::diagnose::address::spelling;

functions! {
    Tag: submit_type, accidental_submit, button_outside_form, form_method, form_encoding, missing_token;
}

fn is_button(tag: Tag) -> bool {
    tag.is("button") || (tag.is("input") && matches!(tag.value("type"), Some("button" | "submit" | "reset")))
}

fn submits(tag: Tag) -> bool {
    is_button(tag) && tag.value("type").is_none_or(|kind| !matches!(&*kind.to_lowercase(), "button" | "reset"))
}

/// The last step of a failed journey that used the form.
fn use_of<'a>(facts: &'a Facts, form: Tag<'a>) -> Option<&'a Touch<'a>> {
    facts.touches_in(form).max_by(|one, other| one.weight.total_cmp(&other.weight).then(one.step.cmp(&other.step)))
}

fn has_click_listener(touch: &Touch) -> bool {
    let written = touch.tag.attributes().any(|attribute| has_word(attribute.name.text(), &["click", "onclick"]));
    written || touch.element.listeners.iter().any(|listener| listener.distance == 0 && listener.event == "click")
}

/// Whether the control belongs to a form, in the source or on the page.
fn has_form(touch: &Touch) -> bool {
    touch.tag.has("form") || touch.tag.form().is_some() || touch.element.ancestors.iter().any(|it| it.tag == "form")
}

fn submit_type(tag: Tag, facts: &Facts) -> Option<Offer> {
    let kind = tag.attribute("type").filter(|kind| kind.is_fixed() && is_button(tag) && !submits(tag))?.value;
    let pressed = || use_of(facts, tag.form()?).filter(|touch| matches!(touch.action(), Some(Action::Press { .. })));
    let touch = facts.touch(tag).filter(|touch| touch.is_click() && has_form(touch)).or_else(pressed)?;
    let has_other = tag.form().is_some_and(|form| form.descendants().any(submits));
    let weight = if has_other || has_click_listener(touch) { 0.4 } else { 1.0 };
    let why = format!("The button \"{}\" has type=\"{kind}\", so it does not submit its form.", brief(&tag.label()));
    Some(Browser.offer(weight * touch.weight, kind.becomes("submit"), why))
}

fn accidental_submit(tag: Tag, facts: &Facts) -> Option<Offer> {
    let form = tag.form().filter(|form| submits(tag) && form.descendants().filter(|tag| submits(*tag)).count() > 1)?;
    let clicked = facts.touch(tag).filter(|touch| touch.is_click());
    let touch = clicked.or(use_of(facts, form))?;
    let has_other_job =
        has_word(&tag.label(), &["cancel", "close", "back", "clear", "show", "hide", "toggle", "preview", "remove"])
            || clicked.is_some_and(has_click_listener);
    let why = format!("The button \"{}\" submits its form, although it has another job.", brief(&tag.label()));
    let (grounds, weight) = if has_other_job { (Source, 0.8) } else { (Guess, 0.15) };
    Some(grounds.offer(weight * touch.weight, set_attribute(tag, "type", "button"), why))
}

fn button_outside_form(tag: Tag, facts: &Facts) -> Option<Offer> {
    let touch = facts.touch(tag).filter(|touch| touch.is_click() && submits(tag) && !has_form(touch))?;
    let form = tag.document.tags().filter(|form| form.is("form") && form.whole().end <= tag.open().start).last()?;
    let weight = if form.descendants().any(submits) || has_click_listener(touch) { 0.2 } else { 0.9 };
    let end_tag = tag.document.span(form.content().end..form.whole().end);
    let last = tag.ancestors().take_while(|outer| outer.open().start > end_tag.start).last().unwrap_or(tag);
    let rewrite = match form.value("id") {
        Some(id) => set_attribute(tag, "form", id),
        None => end_tag.swapped_with(tag.document.span(end_tag.end..last.whole().end).trimmed()),
    };
    let why = format!("The button \"{}\" stands outside its form.", brief(&tag.label()));
    Some(Browser.offer(weight * touch.weight, rewrite, why))
}

fn form_method(form: Tag, facts: &Facts) -> Option<Offer> {
    let touch = use_of(facts, form)?;
    let sent = touch.symptom.result.requests.iter().find(|it| it.step >= touch.step && it.resource == "document")?;
    let refused = matches!(sent.status, Some(404 | 405 | 501));
    let takes_post =
        facts.declared_routes().any(|it| it.takes_post && spelling(&it.address, path_of(&sent.url)) == 1.0);
    if sent.method == "GET" {
        let is_private = has_word(form.whole().text(), &["password", "csrf", "token", "textarea"]);
        let weight = if refused || is_private || takes_post { 0.85 } else { 0.3 };
        let why = "The form is sent with GET, but it is meant to be posted.";
        return Some(Browser.offer(weight * touch.weight, set_attribute(form, "method", "post"), why));
    }
    let why = "The search form is posted, but its route takes GET.";
    (!takes_post && has_word(form.whole().text(), &["search", "filter", "query"]))
        .then(|| Browser.offer(if refused { 0.7 } else { 0.25 }, set_attribute(form, "method", "get"), why))
}

fn form_encoding(form: Tag, facts: &Facts) -> Option<Offer> {
    use_of(facts, form)?;
    if form.descendants().any(|field| field.value("type") == Some("file")) {
        let why = "The form has a file field, but is not sent as multipart/form-data.";
        return Some(Source.offer(0.9, set_attribute(form, "enctype", "multipart/form-data"), why));
    }
    let encoding = form.attribute("enctype")?;
    let why = format!("The form has no file field, but is sent as {}.", encoding.value);
    Some(Source.offer(0.7, encoding.whole.removed(), why))
}

fn missing_token(form: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let requests = &use_of(facts, form)?.symptom.result.requests;
    let refused = requests.iter().any(|request| matches!(request.status, Some(400 | 403 | 419 | 422)));
    let token = pattern!(r"\{%\s*csrf_token\s*%\}|\{\{[^{}]*(?:csrf_token|hidden_tag\(\))\s*\}\}|@csrf");
    let mut tokens: Vec<(&str, &str)> = Vec::new();
    for other in facts.tags().filter(|other| other.is("form") && *other != form) {
        let hidden = other.descendants().filter(|field| field.value("type") == Some("hidden"));
        tokens.extend(hidden.filter_map(|field| Some((field.value("name")?, field.open().text()))));
        tokens.extend(other.whole().captures(token).iter().map(|token| ("csrf", token.text())));
    }
    if form.document.text().contains("{%") && refused {
        tokens.push(("csrf", "{% csrf_token %}"));
    }
    tokens.retain(|(name, _)| !form.descendants().any(|field| field.value("name") == Some(name)));
    tokens.sort_by_key(|(name, text)| (!has_word(name, &["csrf", "token"]), *text));
    tokens.dedup();
    let offer = |(name, text): (&str, &str)| {
        let why = format!("The form lacks the hidden `{name}` field that its server expects.");
        Source.offer(if refused { 0.9 } else { 0.2 }, form.content().trimmed().add_above(text), why)
    };
    Some(tokens.into_iter().filter(|(_, text)| !form.content().text().contains(text)).take(3).map(offer).collect())
}
