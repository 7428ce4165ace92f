//! Links, forms and redirects that lead to the wrong page, though it exists.

use std::collections::{BTreeMap, BTreeSet};

use super::prelude::*;
use crate::base::address::path_of;
use crate::diagnose::address::{decoded_path, file_for, is_variable, spelling};
use crate::diagnose::symptom::Symptom;
use crate::propose::builtin::knowledge::site::{Route, relative};

functions! {
    Project: wrong_target;
    Tag: dead_link, own_page_action, new_tab;
}

/// From 0 to 1: whether the address is, or shows, what the failed step was waiting for.
pub fn fit_to_step(facts: &Facts, symptom: &Symptom, address: &str) -> f64 {
    if let Some(Action::ExpectUrl(url) | Action::ExpectRequest { path: url, .. }) = symptom.failed_action()
        && (spelling(url, address) == 1.0 || spelling(address, path_of(url)) == 1.0 || url.ends_with(address))
    {
        return 1.0;
    }
    let page = file_for(facts.project.source.paths(), address).and_then(|file| facts.project.document(file));
    let shows = |text: &&str| page.is_some_and(|page| page.text().contains(text));
    if symptom.sought_texts().iter().any(shows) { 0.8 } else { 0.0 }
}

fn wrong_target(facts: &Facts) -> Vec<Offer> {
    let links = facts.site.routes.iter().filter(|route| !route.declared && route.literal.document.editable);
    links.filter_map(|route| other_targets(route, facts)).flatten().collect()
}

fn other_targets(route: &Route, facts: &Facts) -> Option<Vec<Offer>> {
    let tag = route.literal.document.tags().filter(|tag| tag.open().contains(route.literal)).last();
    if tag.is_some_and(|tag| ["script", "link", "img"].iter().any(|name| tag.is(name))) {
        return None;
    }
    let (symptom, recency, label) = followed(facts, route, tag)?;
    let posts = tag.and_then(|tag| tag.value("method")).is_some_and(|method| method.eq_ignore_ascii_case("post"));
    let current = suits(&label, &route.address);
    let mut destinations = destinations(facts, route);
    // A router in the page may make its routes up, so that no literal spells them.
    let slug = words::split(&label).join("-");
    if route.address.starts_with("#/") && current < 1.0 && !slug.is_empty() {
        destinations.entry(format!("#/{slug}")).or_default();
    }
    let scored = destinations.into_iter().filter_map(|(address, takes_post)| {
        let text = spell_like(facts, route, &address)?;
        let unlinked = !facts.site.is_linked(&address);
        let named = (suits(&label, &address) - current).max(0.0);
        let awaited = if posts && !takes_post { 0.0 } else { fit_to_step(facts, symptom, &address) };
        let support = 0.4 * named + 0.25 * f64::from(unlinked) + 0.3 * awaited + 0.1 * f64::from(posts && takes_post);
        Some(((text, support), 0.12 + support + 0.1 * likeness(&address, &route.address)))
    });
    let what = if label.is_empty() { "The code".to_owned() } else { format!("\"{}\"", brief(&label)) };
    Some(nearest(4, scored, |(text, support), weight| {
        let why = format!("{what} leads to {} instead of {text}.", route.literal);
        Source.only_if(support >= 0.3).offer(recency * weight.min(1.0), route.literal.becomes(text), why)
    }))
}

/// The failed journey that took this route, how near to its failure, and the words on the control.
fn followed<'a>(facts: &Facts<'a>, route: &Route, tag: Option<Tag>) -> Option<(&'a Symptom<'a>, f64, String)> {
    if let Some(tag) = tag {
        let used = facts.touches.iter().filter(|touch| touch.typed().is_none());
        let used = used.filter(|touch| touch.tag == tag || touch.tag.ancestors().any(|outer| outer == tag));
        let touch = used.max_by(|one, other| one.weight.total_cmp(&other.weight))?;
        return Some((touch.symptom, touch.weight, touch.label().to_owned()));
    }
    let leads_to = |url: &str| match route.address.as_str() {
        "/" => path_of(url) == "/",
        hash if hash.starts_with('#') => {
            url.find('#').is_some_and(|at| words::can_render(route.literal.text(), &url[at..]))
        }
        _ => spelling(route.literal.text(), &decoded_path(url)) > 0.9,
    };
    let visits = facts.symptoms.iter().filter_map(|symptom| {
        let requested = symptom.result.requests.iter().rev().find(|request| leads_to(&request.url));
        let recency = requested.map(|request| symptom.recency(request.step));
        Some((symptom, 0.8 * recency.or(leads_to(&symptom.result.url).then_some(1.0))?, String::new()))
    });
    visits.max_by(|one, other| one.1.total_cmp(&other.1))
}

/// The other addresses of the same sort, each with whether it takes a POST.
fn destinations(facts: &Facts, route: &Route) -> BTreeMap<String, bool> {
    let mut destinations: BTreeMap<String, bool> = BTreeMap::new();
    let is_asset = |address: &str| address.contains('.') && !address.ends_with(".html");
    for other in &facts.site.routes {
        let same_sort = other.address.starts_with('#') == route.address.starts_with('#');
        if same_sort && is_asset(&other.address) == is_asset(&route.address) && !other.address.contains(['(', '|']) {
            *destinations.entry(other.address.clone()).or_default() |= other.takes_post;
        } else if other.declared && route.address.starts_with("#/") {
            destinations.entry(format!("#{}", other.address)).or_default();
        }
    }
    if route.address.ends_with(".html") {
        destinations = pages(facts).map(|page| (page, false)).collect();
    }
    let is_api = |address: &str| address.starts_with("/api/");
    destinations.retain(|address, _| is_api(address) == is_api(&route.address));
    destinations.retain(|address, _| *address != route.address && !facts.site.lost.contains(address));
    destinations
}

/// The address in the manner of the route's literal: with its placeholders, and relative if that is.
fn spell_like(facts: &Facts, route: &Route, address: &str) -> Option<String> {
    let text = route.literal.text();
    let (written, rest) = if text.starts_with('#') { (text, "") } else { text.split_at(path_of(text).len()) };
    let mut values = written.split('/').filter(|part| words::has_placeholder(part));
    let parts = address.split('/').map(|part| if is_variable(part) { values.next() } else { Some(part) });
    let address = parts.collect::<Option<Vec<_>>>()?.join("/");
    if text.starts_with(['/', '#']) {
        return Some(address + rest);
    }
    let base = facts.site.address_of(route.literal.path()).filter(|_| route.literal.document.is_markup());
    let base = base.or_else(|| Some(path_of(&facts.symptoms.first()?.result.url).to_owned()))?;
    Some(relative(&base, &address) + rest)
}

/// How well the words on a control describe an address.
pub fn suits(label: &str, address: &str) -> f64 {
    let name =
        address.trim_end_matches(".html").rsplit(['/', '.', ':']).find(|part| !part.is_empty() && !is_variable(part));
    let label = label.to_lowercase().replace("sign ", "log ").replace("home", "index").replace("log up", "register");
    likeness(&label, &name.unwrap_or("index").to_lowercase().replace("sign", "log").replace("logup", "register"))
}

fn dead_link(tag: Tag, facts: &Facts) -> Option<Vec<Offer>> {
    let is_dead = tag.is("a") && tag.attribute("href").is_none_or(|href| matches!(href.value.text(), "" | "#"));
    let touch = facts.touch(tag).filter(|touch| is_dead && touch.is_click())?;
    let routes = facts.site.routes.iter().map(|route| route.address.clone()).filter(|address| !is_variable(address));
    let addresses: BTreeSet<String> = pages(facts).chain(routes).collect();
    let label = &touch.element.text;
    let scored = addresses.iter().map(|it| (it, 0.6 * suits(label, it) + 0.4 * fit_to_step(facts, touch.symptom, it)));
    Some(nearest(3, scored, |address, weight| {
        let own = facts.site.address_of(tag.document.path()).filter(|_| address.ends_with(".html"));
        let text = own.map_or(address.clone(), |own| relative(&own, address));
        let why = format!("The link \"{}\" leads nowhere instead of to {address}.", brief(label));
        Source.offer(weight, set_attribute(tag, "href", &text), why)
    }))
}

/// The addresses of the HTML files that are served as they are.
fn pages(facts: &Facts) -> impl Iterator<Item = String> {
    let files = facts.project.source.paths().iter().filter(|file| file.ends_with(".html"));
    files.filter_map(|file| facts.site.address_of(file))
}

fn own_page_action(form: Tag, facts: &Facts) -> Option<Offer> {
    let action = form.attribute("action").filter(|action| form.is("form") && action.is_fixed())?;
    let shown_at = || facts.touches_in(form).map(|touch| path_of(&touch.element.url));
    let elsewhere = shown_at().find(|page| *page != action.value.text())?;
    let (grounds, weight) =
        if shown_at().any(|page| page == action.value.text()) { (Source, 0.6) } else { (Guess, 0.15) };
    let why = format!("The form on {elsewhere} posts to {} instead of to its own page.", action.value);
    Some(grounds.offer(weight, action.whole.removed(), why))
}

fn new_tab(tag: Tag, facts: &Facts) -> Option<Offer> {
    let target = tag.attribute("target").or(tag.attribute("download"))?.whole;
    let mut uses = facts.touches.iter().filter(|touch| touch.tag == tag || touch.tag.form() == Some(tag));
    let touch = uses.find(|touch| matches!(touch.action(), Some(Action::Click { popup: false, .. })))?;
    let why = format!("`{target}` keeps the page from opening in this tab.");
    Some(Source.offer(0.6 * touch.weight, target.removed(), why))
}
