//! What a page offers and shows at one moment, as `look.js` reports it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::words::{self, UNIQUE, is_leftover, page_of, quote};
use crate::data::journey::Locator;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct View {
    pub origin: String,
    /// Relative to the app's base URL.
    pub url: String,
    pub title: String,
    pub controls: Vec<Control>,
    pub blocks: Vec<TextBlock>,
    /// Hidden text too.
    pub all_text: String,
    /// The selectors of the elements that have nothing in them.
    pub blanks: Vec<String>,
    pub flips: Vec<Flip>,
    /// A hash of what the page keeps in the browser.
    pub storage: i64,
    pub readings: Vec<Reading>,
    /// The focus is in a field that breaks its own rules, as it is when the browser has held a form back.
    pub invalid_focus: bool,
}

/// An attribute or a style that one of the journey's assertions reads.
#[derive(Clone, Debug, Deserialize)]
pub struct Reading {
    pub css: String,
    pub name: String,
    pub value: String,
    pub is_style: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Control {
    pub kind: Kind,
    pub state: State,
    pub name: String,
    pub css: String,
    /// The same for its likes in the other items of a list.
    pub slot: String,
    /// The title of the list item that holds it.
    pub item: Option<String>,
    pub id: String,
    pub class: String,
    /// The attributes by which a button says that it is on or off, such as `aria-pressed`.
    pub switches: BTreeMap<String, String>,
    pub href: Option<String>,
    pub written_href: String,
    /// It leads off the origin, or to a download.
    pub leaves: bool,
    pub popup: bool,
    /// It is in the header, footer or navigation that pages share.
    pub in_layout: bool,
    /// It declares that it opens a menu, panel or tab.
    pub opens: bool,
    /// The selector of what must be hovered to show it.
    pub hover: Option<String>,
    pub form: Option<String>,
    pub submits: bool,
    /// A form button's type, method and address, and whether it validates.
    pub wiring: String,
    /// The browser keeps its form from being sent with a value that breaks a declared rule.
    pub validates: bool,
    /// Which of the locators that were asked about find it.
    pub targets: Vec<usize>,
    pub field: Field,
    pub value: String,
    #[serde(skip)]
    pub skeleton: String,
    #[serde(skip)]
    pub item_skeleton: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Link,
    #[default]
    Button,
    Toggle,
    Select,
    Field,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Usable,
    Hidden,
    Covered,
    Disabled,
}

/// What a field declares about the values that it takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Field {
    /// Its `name` attribute.
    pub key: String,
    pub r#type: String,
    /// Its `autocomplete` and `inputmode`.
    pub hint: String,
    pub placeholder: String,
    pub required: bool,
    pub pattern: String,
    pub min: String,
    pub max: String,
    pub min_length: Option<usize>,
    pub max_length: Option<usize>,
    /// The labels of a list's options, and their values.
    pub options: Vec<String>,
    pub option_values: Vec<String>,
}

/// A run of visible text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct TextBlock {
    pub text: String,
    pub css: String,
    pub slot: String,
    pub item: Option<Item>,
    pub heading: bool,
    /// It is a message: a status, an alert or the like.
    pub live: bool,
    pub in_layout: bool,
    /// It is the caption of a control.
    pub control: bool,
    #[serde(skip)]
    pub steady: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Item {
    pub title: String,
    pub css: String,
    /// The selector of all the items of its list.
    pub list: String,
}

/// An attribute that has changed since the previous view of the same document.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Flip {
    pub css: String,
    pub attribute: String,
    pub value: Option<String>,
}

/// Makes text from a page fit for a journey: no secrets, no placeholders of its own, and `{{unique}}` for the token.
pub fn as_journey_text(text: &str, unique: &str) -> String {
    // Locators ignore the zero-width space, so the text still matches.
    let text = crate::base::redact::text(text).replace("{{", "{\u{200b}{\u{200b}");
    if unique.is_empty() { text } else { text.replace(unique, UNIQUE) }
}

impl View {
    /// Reads the page script's answer. What other runs left on the server is not part of the view.
    pub fn read(json: &str) -> Option<View> {
        let mut view: View = serde_json::from_str(json).ok()?;
        let foreign = |text: &str, item: Option<&str>| is_leftover(text) || item.is_some_and(is_leftover);
        view.controls.retain(|control| !foreign(&control.name, control.item.as_deref()));
        view.blocks.retain(|block| !foreign(&block.text, block.item.as_ref().map(|item| item.title.as_str())));
        for control in &mut view.controls {
            control.skeleton = words::skeleton(&control.name);
            control.item_skeleton = control.item.as_deref().map(words::skeleton);
        }
        view.blocks.iter_mut().for_each(|block| block.steady = words::steady(&block.text));
        view.url.truncate(view.url.trim_end_matches(['#', '?']).len());
        Some(view)
    }

    pub fn page(&self) -> String {
        page_of(&self.url)
    }

    pub fn heading(&self) -> Option<&TextBlock> {
        let headings = || self.blocks.iter().filter(|block| block.heading);
        headings().find(|block| !block.in_layout).or_else(|| headings().next())
    }

    /// Whether a `text` locator would find this text in sight.
    pub fn shows(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.blocks.iter().any(|block| block.text.to_lowercase().contains(&text))
    }

    /// Whether the text is in the document, in sight or not.
    pub fn holds(&self, text: &str) -> bool {
        self.shows(text) || self.all_text.to_lowercase().contains(&text.to_lowercase())
    }

    /// How often the document holds the text.
    pub fn count_of(&self, text: &str) -> usize {
        self.all_text.to_lowercase().matches(&text.to_lowercase()).count()
    }

    /// The blocks that `other` does not have, wherever on the page.
    pub fn blocks_not_in<'a>(&'a self, other: &View) -> Vec<&'a TextBlock> {
        let mut unmatched: Vec<&TextBlock> = other.blocks.iter().collect();
        let mut take = |same: &dyn Fn(&TextBlock) -> bool| {
            unmatched.iter().position(|block| same(block)).map(|index| unmatched.remove(index)).is_some()
        };
        let mut blocks: Vec<&TextBlock> = self.blocks.iter().collect();
        blocks.retain(|block| !take(&|twin| twin.steady == block.steady && twin.css == block.css));
        // An element with an id is that element, so a value that moved to another one is a difference.
        blocks.retain(|block| !take(&|twin| twin.steady == block.steady && !(block.has_id() && twin.has_id())));
        blocks
    }

    /// The items of each list, in order.
    pub fn lists(&self) -> BTreeMap<&str, Vec<&Item>> {
        let mut lists: BTreeMap<&str, Vec<&Item>> = BTreeMap::new();
        for item in self.blocks.iter().filter_map(|block| block.item.as_ref()) {
            let items = lists.entry(&item.list).or_default();
            if !items.contains(&item) {
                items.push(item);
            }
        }
        lists
    }

    pub fn asks_for_password(&self) -> bool {
        self.controls.iter().any(|control| control.is_password() && control.is_usable())
    }

    /// Whether the page is a form and little else, so that what the app stores is unlikely to show on it.
    pub fn is_blank_form(&self) -> bool {
        let fields = || self.controls.iter().filter(|control| control.kind == Kind::Field && control.is_usable());
        let texts = self.blocks.iter().filter(|block| !block.in_layout && !block.control);
        fields().any(|field| field.form.is_some())
            && fields().all(|field| field.value.is_empty())
            && self.blocks.iter().all(|block| block.in_layout || block.item.is_none())
            && texts.count() <= 4
            && fields().count() > 1
    }

    /// The fields, toggles and selects of a form.
    pub fn fields_of<'a>(&'a self, form: &'a str) -> impl Iterator<Item = &'a Control> {
        self.controls.iter().filter(move |control| control.takes_input() && control.form.as_deref() == Some(form))
    }

    /// The control that is `wanted` here, though it may be renamed, restyled or moved. `home` is the view it is from.
    pub fn counterpart(&self, wanted: &Control, home: &View) -> Option<&Control> {
        let namesakes = |view: &View| view.controls.iter().filter(|other| other.is_named_like(wanted)).count();
        let only_of_its_name = namesakes(home) <= 1 && namesakes(self) == 1;
        let same_item = |control: &Control| match (&control.item_skeleton, &wanted.item_skeleton) {
            // "Fuel (Ann)" may have become "Fuel (Ann, shared)".
            (Some(ours), Some(theirs)) if control.css == wanted.css && ours != theirs => {
                let lacks = |view: &View, title| view.controls.iter().all(|it| it.item_skeleton.as_ref() != title);
                (has_all_words(ours, theirs) || has_all_words(theirs, ours))
                    && lacks(self, Some(theirs))
                    && lacks(home, Some(ours))
            }
            (ours, theirs) => ours == theirs,
        };
        let score = |control: &Control| {
            let equal = |ours: &str, theirs: &str| !ours.is_empty() && ours == theirs;
            let (id, key) = (equal(&control.id, &wanted.id), equal(&control.field.key, &wanted.field.key));
            let href = control.href.is_some() && control.href == wanted.href;
            let (name, css, slot) =
                (control.is_named_like(wanted), control.css == wanted.css, control.slot == wanted.slot);
            let is_new = || !home.controls.iter().any(|old| old.is_named_like(control));
            let submit = control.submits && wanted.submits && control.form == wanted.form;
            let own_item = wanted.item.as_deref().is_none_or(|title| title == wanted.name);
            // "Power" may have become "Power (3 € a night)".
            let (ours, theirs) = (&control.skeleton, &wanted.skeleton);
            let is_extended = wanted.takes_input()
                && control.field.r#type == wanted.field.r#type
                && !(ours.is_empty() || theirs.is_empty())
                && (ours.contains(theirs) || theirs.contains(ours));
            let eligible = id
                || (name && (only_of_its_name || same_item(control)))
                || (href && (own_item || same_item(control)))
                || ((key || submit || is_extended || (slot && control.href.is_none()))
                    && same_item(control)
                    && is_new());
            let signs = [(name, 8), (id, 6), (key, 3), (href, 3), (css, 3), (slot, 1), (control.is_usable(), 2)];
            eligible.then(|| signs.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum::<u32>())
        };
        let alike = self.controls.iter().filter(|control| control.takes_input() == wanted.takes_input());
        alike
            .rev()
            .filter_map(|control| Some((score(control)?, control)))
            .max_by_key(|(score, _)| *score)
            .map(|best| best.1)
    }

    /// Whether nothing that a user could notice differs from an earlier view.
    pub fn is_unchanged_from(&self, earlier: &View) -> bool {
        fn controls(view: &View) -> impl Iterator<Item = (&str, bool)> {
            view.controls.iter().map(|control| (control.skeleton.as_str(), control.state == State::Hidden))
        }
        self.url == earlier.url
            && self.blocks.iter().map(|block| &block.steady).eq(earlier.blocks.iter().map(|block| &block.steady))
            && controls(self).eq(controls(earlier))
    }
}

impl Control {
    /// The value behind the label that a list shows: "de" for "Germany".
    pub fn chosen_value(&self) -> Option<&String> {
        self.field.option_values.get(self.field.options.iter().position(|label| *label == self.value)?)
    }

    pub fn takes_input(&self) -> bool {
        matches!(self.kind, Kind::Field | Kind::Select | Kind::Toggle)
    }

    pub fn is_password(&self) -> bool {
        self.field.r#type == "password"
    }

    pub fn is_usable(&self) -> bool {
        self.state == State::Usable || (self.state == State::Hidden && self.hover.is_some())
    }

    fn is_named_like(&self, other: &Control) -> bool {
        match (self.skeleton.is_empty(), self.name.is_empty()) {
            (false, _) => self.skeleton == other.skeleton,
            (true, false) => self.name == other.name,
            (true, true) => {
                // A new wrapper around the page moves every element.
                let ending =
                    |control: &'_ Control| control.slot.rsplit(" > ").take(2).map(String::from).collect::<Vec<_>>();
                let is_moved = || !self.class.is_empty() && self.class == other.class && ending(self) == ending(other);
                other.name.is_empty() && self.kind == other.kind && (self.slot == other.slot || is_moved())
            }
        }
    }

    /// Whether it sends the same thing to the same place, under the same rules.
    pub fn is_wired_like(&self, other: &Control) -> bool {
        let rules =
            |control: &Control| Field { hint: String::new(), placeholder: String::new(), ..control.field.clone() };
        self.kind == other.kind
            && words::skeleton(&self.wiring) == words::skeleton(&other.wiring)
            && rules(self) == rules(other)
    }

    /// Whether the locator may mean this control, going by its words alone.
    pub fn answers_to(&self, locator: &Locator) -> bool {
        let mut names = [&locator.name, &locator.label, &locator.placeholder, &locator.text].into_iter().flatten();
        names.any(|name| !self.skeleton.is_empty() && self.skeleton.contains(&words::skeleton(name)))
            || locator.css.as_ref().is_some_and(|css| !self.id.is_empty() && css.ends_with(&format!("#{}", self.id)))
    }

    /// The best word for it, even when it has no name.
    pub fn caption(&self) -> &str {
        let class = self.class.split_whitespace().next().unwrap_or_default();
        [&self.name, &self.field.key, &self.id, class].into_iter().find(|word| !word.is_empty()).unwrap_or("unnamed")
    }
}

impl std::fmt::Display for Control {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let noun = match self.kind {
            Kind::Link => "link",
            Kind::Button => "button",
            Kind::Toggle => "option",
            Kind::Select => "list",
            Kind::Field => "field",
        };
        write!(f, "the {noun} {}", quote(self.caption()))
    }
}

impl TextBlock {
    pub fn has_id(&self) -> bool {
        self.css.starts_with('#') && !self.css.contains(' ')
    }

    pub fn is_typed(&self) -> bool {
        self.text.contains(UNIQUE)
    }
}

fn has_all_words(text: &str, other: &str) -> bool {
    let mut words = other.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| text.contains(word))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn view(controls: Value) -> View {
        View::read(&json!({ "controls": controls }).to_string()).unwrap()
    }

    #[test]
    fn a_control_is_recognised_after_renaming_or_reordering() {
        let home =
            view(json!([{ "name": "Save", "css": "a", "slot": "a" }, { "name": "Undo", "css": "b", "slot": "b" }]));
        let renamed = view(json!([{ "name": "Keep", "css": "a", "slot": "a" }]));
        let swapped = view(json!([{ "name": "Undo", "css": "a", "slot": "a" }, { "name": "Save", "css": "b" }]));
        assert_eq!(renamed.counterpart(&home.controls[0], &home).unwrap().name, "Keep");
        assert_eq!(swapped.counterpart(&home.controls[0], &home).unwrap().css, "b");
    }

    #[test]
    fn a_neighbour_that_moved_up_is_not_the_removed_control() {
        let home =
            view(json!([{ "name": "Save", "css": "a", "slot": "a" }, { "name": "Undo", "css": "b", "slot": "b" }]));
        let shorter = view(json!([{ "name": "Undo", "css": "a", "slot": "a" }]));
        assert!(shorter.counterpart(&home.controls[0], &home).is_none());
    }

    #[test]
    fn a_page_cannot_put_placeholders_into_a_journey() {
        let text = as_journey_text("{{{env.KEY}} for Amber 0a1b2c3d", "0a1b2c3d");
        assert!(!text.contains("{{env") && text.ends_with("Amber {{unique}}"), "{text}");
    }

    #[test]
    fn records_of_other_runs_are_left_out() {
        let seen = view(json!([{ "name": "Amber {{unique}}" }, { "name": "Delete", "item": "Birch 0a1b2c3d" }]));
        assert_eq!(seen.controls.len(), 1);
    }
}
