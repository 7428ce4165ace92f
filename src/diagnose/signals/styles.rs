//! The declarations that hide an element, or put another over it.

use crate::data::evidence::StyleRule;
use crate::diagnose::address::file_for;
use crate::diagnose::suspicion::{Signal, Suspicion};
use crate::diagnose::symptom::Symptom;
use crate::source::reading::words::brief;
use crate::source::reading::{Node, Project};

pub fn mark(project: &Project, symptom: &Symptom, suspicion: &mut Suspicion) {
    for rule in &symptom.failure.style_rules {
        let reason =
            format!("`{}: {}` keeps {} from its element", rule.property, brief(&rule.value), symptom.result.name);
        for declaration in declarations(project, rule) {
            suspicion.mark(Signal::Style, declaration.span(), 0.8, &reason);
            for (outer, weight) in declaration.ancestors().filter(|outer| outer.kind != "block").zip([0.6, 0.35]) {
                if outer.kind != "stylesheet" {
                    suspicion.mark(Signal::Style, outer.span(), weight, &reason);
                }
            }
        }
        // A class that hides is often right in itself, and wrongly given or never taken away.
        for class in pattern!(r"\.([\w-]+)").captures_iter(&rule.selector).take(3) {
            super::elements::mark_mentions(
                project,
                &class[1],
                0.45,
                "the rule that hides or covers the element",
                suspicion,
            );
        }
    }
}

/// The declarations in the source that a rule from the browser stands for.
pub fn declarations<'a>(project: &'a Project, rule: &StyleRule) -> Vec<Node<'a>> {
    // The browser rewrites white space and quotes, and Vue adds an attribute to scoped rules.
    let plain = |text: &str| pattern!(r#"\[data-v-\w+\]|[\s"']"#).replace_all(text, "").replace("::", ":");
    let selector = plain(&rule.selector);
    let Some(needle) = pattern!(r"[\w-]+").find_iter(&selector).next() else { return Vec::new() };
    let served = file_for(project.source.paths(), &rule.url).and_then(|file| project.document(file));
    let needle = pattern!(r"[\w-]+").find(&rule.selector).unwrap_or(needle).as_str();
    let holders = project.containing(needle).into_iter().filter(|d| d.is_style_sheet() || d.text().contains("<style"));
    let matching = |document: &'a crate::source::reading::Document| {
        let lists = document.styles().filter(|node| node.kind == "selectors").filter(|selectors| {
            plain(selectors.text()) == selector || selectors.children().iter().any(|one| plain(one.text()) == selector)
        });
        let declarations = lists.filter_map(|selectors| selectors.parent()?.children().pop()).flat_map(Node::children);
        let sets_it = |node: &Node| property(*node).is_some_and(|own| sets(own, &rule.property));
        declarations.filter(sets_it).collect::<Vec<_>>()
    };
    served.into_iter().chain(holders.take(30)).map(matching).find(|found| !found.is_empty()).unwrap_or_default()
}

pub fn property(declaration: Node<'_>) -> Option<&str> {
    declaration.first_child().filter(|name| name.kind == "property_name").map(Node::text)
}

fn sets(written: &str, seen: &str) -> bool {
    seen.starts_with(written) || (written == "inset" && ["top", "right", "bottom", "left"].contains(&seen))
}
