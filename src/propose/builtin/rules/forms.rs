//! Forms that are not sent, or not as their server needs.

use super::prelude::*;
use crate::diagnose::symptom::path_of;

pub const RULES: &[Rule] = &[
    Rule::Tag("submit-type", submit_type),
    Rule::Tag("accidental-submit", accidental_submit),
    Rule::Tag("button-outside-form", button_outside_form),
    Rule::Tag("form-method", form_method),
    Rule::Tag("form-encoding", form_encoding),
    Rule::Tag("missing-token", missing_token),
];

fn is_button(tag: Tag) -> bool {
    tag.is("button") || (tag.is("input") && tag.value("type").is_some_and(|kind| listed(kind, "button submit reset")))
}

fn submits(tag: Tag) -> bool {
    is_button(tag) && tag.value("type").is_none_or(|kind| !listed(&kind.to_lowercase(), "button reset"))
}

/// The last step of a failed journey that used the form.
fn use_of<'s, 'a>(scene: &'s Scene<'a>, form: Tag) -> Option<&'s Touch<'a>> {
    let uses = scene.touches.iter().filter(|touch| touch.tag.form() == Some(form));
    uses.max_by(|one, other| one.weight.total_cmp(&other.weight).then(one.step.cmp(&other.step)))
}

fn has_click_listener(touch: &Touch) -> bool {
    let written = touch.tag.attributes().any(|attribute| any_of(attribute.name.text(), "click onclick"));
    written || touch.element.listeners.iter().any(|listener| listener.distance == 0 && listener.event == "click")
}

/// The button that was clicked does not submit its form.
fn submit_type<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let kind = tag.attribute("type").filter(|kind| kind.is_fixed() && is_button(tag) && !submits(tag))?;
    let clicked = found.scene.touch(tag).filter(|touch| touch.is_click());
    let in_form = |touch: &&Touch| tag.has("form") || touch.element.ancestors.iter().any(|outer| outer.tag == "form");
    let touch = clicked.filter(|touch| tag.form().is_some() || in_form(touch)).or_else(|| {
        use_of(found.scene, tag.form()?).filter(|touch| matches!(touch.action(), Some(Action::Press { .. })))
    })?;
    let has_other = tag.form().is_some_and(|form| form.descendants().any(submits));
    let prior = if has_other || has_click_listener(touch) { 0.4 } else { 1.0 };
    let why =
        format!("The button \"{}\" has type=\"{}\", so it does not submit its form.", brief(&tag.label()), kind.value);
    found.observed(prior * touch.weight, kind.value.becomes("submit"), why);
    None
}

/// A button with another job submits its form too, since that is the default.
fn accidental_submit<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let form = tag.form().filter(|form| submits(tag) && form.descendants().filter(|tag| submits(*tag)).count() > 1)?;
    let clicked = found.scene.touch(tag).filter(|touch| touch.is_click());
    let touch = clicked.or(use_of(found.scene, form))?;
    let other_job = any_of(&tag.label(), "cancel close back clear show hide toggle preview remove")
        || clicked.is_some_and(has_click_listener);
    let why = format!("The button \"{}\" submits its form, although it has another job.", brief(&tag.label()));
    let (grounds, prior) = if other_job { (Grounds::Source, 0.8) } else { (Grounds::Guess, 0.15) };
    found.add(grounds, prior * touch.weight, set_attribute(tag, "type", "button"), why);
    None
}

/// The form ends before its button.
fn button_outside_form<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let touch = found.scene.touch(tag).filter(|touch| touch.is_click() && submits(tag) && !tag.has("form"))?;
    if touch.element.ancestors.iter().any(|outer| outer.tag == "form") || tag.form().is_some() {
        return None;
    }
    let form = tag.document.tags().filter(|form| form.is("form") && form.whole().end <= tag.open().start).last()?;
    let prior = touch.weight * if form.descendants().any(submits) || has_click_listener(touch) { 0.2 } else { 0.9 };
    let why = format!("The button \"{}\" stands outside its form.", brief(&tag.label()));
    let end_tag = tag.document.span(form.content().end..form.whole().end);
    if let Some(id) = form.value("id") {
        found.observed(prior, set_attribute(tag, "form", id), &why);
    } else {
        let last = tag.ancestors().take_while(|outer| outer.open().start > end_tag.start).last().unwrap_or(tag);
        found.observed(prior, end_tag.swapped_with(tag.document.span(end_tag.end..last.whole().end).trimmed()), &why);
    }
    None
}

/// A form is sent with a method that its route does not take.
fn form_method<'a>(form: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let touch = use_of(scene, form)?;
    let sent = touch.symptom.result.requests.iter().find(|r| r.step >= touch.step && r.resource == "document")?;
    let refused = matches!(sent.status, Some(404 | 405 | 501));
    let route = |post: bool| {
        let mut routes = scene.site.routes.iter().filter(|route| route.declared && route.takes_post == post);
        routes.any(|route| crate::diagnose::address::spelling(&route.address, path_of(&sent.url)) == 1.0)
    };
    if sent.method == "GET" {
        let private = words::any_of(form.whole().text(), "password csrf token textarea");
        let prior = if refused || private || route(true) { 0.85 } else { 0.3 };
        let why = "The form is sent with GET, but it is meant to be posted.";
        found.observed(prior * touch.weight, set_attribute(form, "method", "post"), why);
    } else if !route(true) && any_of(form.whole().text(), "search filter query") {
        let prior = if refused { 0.7 } else { 0.25 };
        found.observed(
            prior,
            set_attribute(form, "method", "get"),
            "The search form is posted, but its route takes GET.",
        );
    }
    None
}

/// Files travel only as multipart, and most servers read other fields only when they do not.
fn form_encoding<'a>(form: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    use_of(found.scene, form)?;
    let uploads = form.descendants().any(|field| field.value("type") == Some("file"));
    if uploads && form.value("enctype") != Some("multipart/form-data") {
        let why = "The form has a file field, but is not sent as multipart/form-data.";
        found.supported(0.9, set_attribute(form, "enctype", "multipart/form-data"), why);
    } else if let Some(encoding) = form.attribute("enctype").filter(|_| !uploads) {
        let why = format!("The form has no file field, but is sent as {}.", encoding.value);
        found.supported(0.7, encoding.whole.removed(), why);
    }
    None
}

/// A posted form lacks the token or hidden field that the project's other forms carry.
fn missing_token<'a>(form: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let touch = use_of(scene, form)?;
    let refused = touch.symptom.result.requests.iter().any(|r| matches!(r.status, Some(400 | 403 | 419 | 422)));
    let token = pattern!(r"\{%\s*csrf_token\s*%\}|\{\{[^{}]*(?:csrf_token|hidden_tag\(\))\s*\}\}|@csrf");
    let others = scene.tags().filter(|other| other.is("form") && *other != form);
    let mut tokens: Vec<(&str, &str)> = Vec::new();
    for other in others {
        let hidden = other.descendants().filter(|field| field.value("type") == Some("hidden"));
        tokens.extend(hidden.filter_map(|field| Some((field.value("name")?, field.open().text()))));
        tokens.extend(other.whole().captures(token).iter().map(|token| ("csrf", token.text())));
    }
    if form.document.text().contains("{%") && refused {
        tokens.push(("csrf", "{% csrf_token %}"));
    }
    tokens.retain(|(name, _)| !form.descendants().any(|field| field.value("name") == Some(name)));
    tokens.sort_by_key(|(name, text)| (!any_of(name, "csrf token"), *text));
    tokens.dedup();
    for (name, text) in tokens.into_iter().filter(|(_, text)| !form.content().text().contains(text)).take(3) {
        let why = format!("The form lacks the hidden `{name}` field that its server expects.");
        let first = form.content().trimmed();
        found.supported(if refused { 0.9 } else { 0.2 }, first.after_line(text), why);
    }
    None
}
