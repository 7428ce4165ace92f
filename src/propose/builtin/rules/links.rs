//! Links, forms and redirects that lead to the wrong page, though it exists.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::diagnose::address::{decoded_path, file_for, is_variable, spelling};
use crate::diagnose::symptom::{Symptom, path_of};
use crate::propose::builtin::knowledge::site::{Route, relative};

pub const RULES: &[Rule] = &[
    Rule::Scene("wrong-target", wrong_target),
    Rule::Tag("dead-link", dead_link),
    Rule::Tag("own-page-action", own_page_action),
    Rule::Tag("new-tab", new_tab),
];

/// From 0 to 1: whether the address is, or shows, what the failed step was waiting for.
pub fn promise(scene: &Scene, symptom: &Symptom, address: &str) -> f64 {
    if let Some(Action::ExpectUrl(url) | Action::ExpectRequest { path: url, .. }) = symptom.failed_action()
        && (spelling(url, address) == 1.0 || spelling(address, path_of(url)) == 1.0 || url.ends_with(address))
    {
        return 1.0;
    }
    let page = file_for(scene.project.source.paths(), address).and_then(|file| scene.project.document(file));
    let shows = |text: &&str| page.is_some_and(|page| page.text().contains(text));
    if symptom.sought_texts().iter().any(shows) { 0.8 } else { 0.0 }
}

/// A failed journey followed an address, and another one suits the link's words or the next step better.
fn wrong_target(found: &mut Findings) -> Option<()> {
    let scene = found.scene;
    for route in scene.site.routes.iter().filter(|route| !route.declared && route.literal.document.editable) {
        let tag = route.literal.document.tags().filter(|tag| tag.open().contains(route.literal)).last();
        if tag.is_some_and(|tag| ["script", "link", "img"].iter().any(|name| tag.is(name))) {
            continue;
        }
        let Some((symptom, weight, label)) = followed(scene, route, tag) else { continue };
        let posts =
            tag.is_some_and(|tag| tag.value("method").is_some_and(|method| method.eq_ignore_ascii_case("post")));
        let current = suits(&label, &route.address);
        let mut destinations = destinations(scene, route);
        // A router in the page may make its routes up, so that no literal spells them.
        let slug = words::split(&label).join("-");
        if route.address.starts_with("#/") && current < 1.0 && !slug.is_empty() {
            destinations.entry(format!("#/{slug}")).or_default();
        }
        let scored = destinations.into_iter().filter_map(|(address, takes_post)| {
            let text = spell_like(scene, route, &address)?;
            let unlinked = !scene.site.is_linked(&address);
            let named = (suits(&label, &address) - current).max(0.0);
            let promise = if posts && !takes_post { 0.0 } else { promise(scene, symptom, &address) };
            let support =
                0.4 * named + 0.25 * f64::from(unlinked) + 0.3 * promise + 0.1 * f64::from(posts && takes_post);
            Some(((text, support), 0.12 + support + 0.1 * likeness(&address, &route.address)))
        });
        for ((text, support), prior) in best_few(4, scored) {
            let grounds = if support >= 0.3 { Grounds::Source } else { Grounds::Guess };
            let what = if label.is_empty() { "The code".to_owned() } else { format!("\"{}\"", brief(&label)) };
            let why = format!("{what} leads to {} instead of {text}.", route.literal);
            found.add(grounds, weight * prior.min(1.0), route.literal.becomes(text), why);
        }
    }
    None
}

/// The failed journey that took this route, how near to its failure, and the words on the control.
fn followed<'a>(scene: &Scene<'a>, route: &Route, tag: Option<Tag>) -> Option<(&'a Symptom<'a>, f64, String)> {
    if let Some(tag) = tag {
        let used = scene.touches.iter().filter(|touch| touch.typed().is_none());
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
    let visits = scene.symptoms.iter().filter_map(|symptom| {
        let requested = symptom.result.requests.iter().rev().find(|request| leads_to(&request.url));
        let recency = requested.map(|request| symptom.recency(request.step));
        Some((symptom, 0.8 * recency.or(leads_to(&symptom.result.url).then_some(1.0))?, String::new()))
    });
    visits.max_by(|one, other| one.1.total_cmp(&other.1))
}

/// The other addresses of the same sort, each with whether it takes a POST.
fn destinations(scene: &Scene, route: &Route) -> BTreeMap<String, bool> {
    let mut destinations: BTreeMap<String, bool> = BTreeMap::new();
    let is_asset = |address: &str| address.contains('.') && !address.ends_with(".html");
    for other in &scene.site.routes {
        let same_sort = other.address.starts_with('#') == route.address.starts_with('#');
        if same_sort && is_asset(&other.address) == is_asset(&route.address) && !other.address.contains(['(', '|']) {
            *destinations.entry(other.address.clone()).or_default() |= other.takes_post;
        } else if other.declared && route.address.starts_with("#/") {
            destinations.entry(format!("#{}", other.address)).or_default();
        }
    }
    if route.address.ends_with(".html") {
        let pages = scene.project.source.paths().iter().filter(|file| file.ends_with(".html"));
        destinations = pages.filter_map(|file| Some((scene.site.address_of(file)?, false))).collect();
    }
    let is_api = |address: &str| address.starts_with("/api/");
    destinations.retain(|address, _| is_api(address) == is_api(&route.address));
    destinations.retain(|address, _| *address != route.address && !scene.site.lost.contains(address));
    destinations
}

/// The address in the manner of the route's literal: with its placeholders, and relative if that is.
fn spell_like(scene: &Scene, route: &Route, address: &str) -> Option<String> {
    let text = route.literal.text();
    let (written, rest) = if text.starts_with('#') { (text, "") } else { text.split_at(path_of(text).len()) };
    let mut values = written.split('/').filter(|part| words::has_placeholder(part));
    let parts = address.split('/').map(|part| if is_variable(part) { values.next() } else { Some(part) });
    let address = parts.collect::<Option<Vec<_>>>()?.join("/");
    if text.starts_with(['/', '#']) {
        return Some(address + rest);
    }
    let base = scene.site.address_of(route.literal.path()).filter(|_| route.literal.document.is_markup());
    let base = base.or_else(|| Some(path_of(&scene.symptoms.first()?.result.url).to_owned()))?;
    Some(relative(&base, &address) + rest)
}

/// How well the words on a control describe an address.
pub fn suits(label: &str, address: &str) -> f64 {
    let name =
        address.trim_end_matches(".html").rsplit(['/', '.', ':']).find(|part| !part.is_empty() && !is_variable(part));
    let label = label.to_lowercase().replace("sign ", "log ").replace("home", "index").replace("log up", "register");
    likeness(&label, &name.unwrap_or("index").to_lowercase().replace("sign", "log").replace("logup", "register"))
}

/// A link that was clicked has no address and no listener.
fn dead_link<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let scene = found.scene;
    let touch = scene.touch(tag).filter(|touch| tag.is("a") && touch.is_click())?;
    if tag.attribute("href").is_some_and(|href| !["", "#"].contains(&href.value.text())) {
        return None;
    }
    let own = scene.site.address_of(tag.document.path());
    let pages = scene.project.source.paths().iter().filter(|file| file.ends_with(".html"));
    let pages = pages.filter_map(|file| scene.site.address_of(file));
    let routes = scene.site.routes.iter().map(|route| route.address.clone()).filter(|address| !is_variable(address));
    let addresses: std::collections::BTreeSet<String> = pages.chain(routes).collect();
    let score =
        |address: &str| 0.6 * suits(&touch.element.text, address) + 0.4 * promise(scene, touch.symptom, address);
    for (address, prior) in best_few(3, addresses.iter().map(|address| (address, score(address)))) {
        let text =
            own.as_ref().filter(|_| address.ends_with(".html")).map_or(address.clone(), |own| relative(own, address));
        let why = format!("The link \"{}\" leads nowhere instead of to {address}.", brief(&touch.element.text));
        found.supported(prior, set_attribute(tag, "href", &text), why);
    }
    None
}

/// One form is shown at several addresses, but always posts to one of them.
fn own_page_action<'a>(form: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let action = form.attribute("action").filter(|action| form.is("form") && action.is_fixed())?;
    let pages =
        || found.scene.touches.iter().filter(|touch| touch.tag.form() == Some(form)).map(|t| path_of(&t.element.url));
    let elsewhere = pages().find(|page| *page != action.value.text())?;
    let why = format!("The form on {elsewhere} posts to {} instead of to its own page.", action.value);
    if pages().any(|page| page == action.value.text()) {
        found.supported(0.6, action.whole.removed(), why);
    } else {
        found.guess(0.15, action.whole.removed(), why);
    }
    None
}

/// A link opens another tab, so the journey stays where it was.
fn new_tab<'a>(tag: Tag<'a>, found: &mut Findings<'a>) -> Option<()> {
    let target = tag.attribute("target").or(tag.attribute("download"))?;
    let used = |touch: &&Touch| touch.tag == tag || touch.tag.form() == Some(tag);
    let touch = found
        .scene
        .touches
        .iter()
        .filter(used)
        .find(|t| matches!(t.action(), Some(Action::Click { popup: false, .. })))?;
    found.supported(
        0.6 * touch.weight,
        target.whole.removed(),
        format!("`{}` keeps the page from opening in this tab.", target.whole),
    );
    None
}
