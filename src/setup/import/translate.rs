//! Carries each recorded step over, and leaves out those that only moved the focus or typed a letter.

use serde_json::Value;

use super::address::Site;
use super::draft::{Draft, DraftStep};
use super::element::Element;
use super::recording::{Recorded, Recording};
use crate::data::journey::{Action, Conditions, Locator};

const MODIFIERS: [&str; 4] = ["Control", "Alt", "Meta", "Shift"];

/// Why a step cannot be carried over.
type Carried<T = ()> = Result<T, String>;

struct Translator {
    draft: Draft,
    site: Site,
    number: usize,
    held_keys: Vec<String>,
    is_in_popup: bool,
}

pub fn translate(recording: &Recording, site: Site) -> Draft {
    let mut it = Translator { draft: Draft::default(), site, number: 0, held_keys: Vec::new(), is_in_popup: false };
    for step in &recording.steps {
        it.number += 1;
        let is_closing = step.kind == "close" && it.number == recording.steps.len();
        if let Err(why) = if is_closing { Ok(()) } else { it.carry(step) } {
            it.draft.refusals.push(format!("step {} ({}): {why}", it.number, step.kind));
        }
    }
    it.draft
}

impl Translator {
    fn carry(&mut self, step: &Recorded) -> Carried {
        self.follow_target(step)?;
        match step.kind.as_str() {
            "setViewport" => self.set_viewport(step)?,
            "navigate" => self.navigate(step)?,
            "click" | "doubleClick" | "hover" => self.point(step)?,
            "change" => self.change(step)?,
            "keyDown" => self.key_down(required(&step.key, "key")?),
            "keyUp" => self.held_keys.retain(|key| Some(key) != step.key.as_ref()),
            "waitForElement" => self.wait_for_element(step)?,
            "scroll" => self.note("scrolling was left out, since each step scrolls to its element"),
            "close" => return Err("a journey cannot close its tab and go on".into()),
            "emulateNetworkConditions" => return Err("a journey cannot slow the network down".into()),
            "waitForExpression" => return Err("a journey runs no script; expect what the page shows instead".into()),
            "customStep" => return Err("only the extension that recorded it knows what it does".into()),
            _ => return Err("this is none of the Recorder's step types".into()),
        }
        self.expect_navigation(step);
        Ok(())
    }

    fn follow_target(&mut self, step: &Recorded) -> Carried {
        match step.target.as_deref().filter(|target| *target != "main") {
            None if self.is_in_popup => Err("a journey cannot return from a popup to the first tab".into()),
            Some(address) if self.site.own(address).is_none() => Err("it acts in another site's tab or frame".into()),
            Some(_) if !self.is_in_popup => {
                let opener = self.draft.steps.iter_mut().rfind(|step| step.action.acts());
                let Some(Action::Click { popup, .. }) = opener.map(|step| &mut step.action) else {
                    return Err("it acts in a tab that no click opened".into());
                };
                (*popup, self.is_in_popup) = (true, true);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn set_viewport(&mut self, step: &Recorded) -> Carried {
        let size = [*required(&step.width, "width")?, *required(&step.height, "height")?];
        if size.iter().any(|side| !(1..=10_000).contains(side)) {
            return Err("each side must be from 1 to 10000".into());
        }
        if step.is_mobile {
            self.note("the device's size was kept, but not its touch input");
        }
        match self.draft.steps.is_empty() {
            true => self.draft.viewport = size,
            false => self.push(Action::Resize(size), None),
        }
        Ok(())
    }

    fn navigate(&mut self, step: &Recorded) -> Carried {
        let address = required(&step.url, "url")?;
        match self.site.own(address) {
            Some(url) => self.push(Action::Goto(self.site.path(&url)), None),
            // Recordings often begin on the browser's own blank page.
            None if address.starts_with("chrome") || address.starts_with("about:") => {}
            None => return Err("its address is not on the site where the recording began".into()),
        }
        Ok(())
    }

    fn point(&mut self, step: &Recorded) -> Carried {
        if let Some(button) = step.button.as_deref().filter(|button| *button != "primary") {
            return Err(format!("a journey clicks with the primary button, not the {button} one"));
        }
        let (element, target) = element_of(step, false)?;
        let action = match step.kind.as_str() {
            "hover" => Action::Hover(target),
            "doubleClick" => {
                self.drop_last(|last| is_click_on(last, &element));
                Action::DoubleClick(target)
            }
            _ => {
                let position = step.offset_x.zip(step.offset_y).filter(|_| element.has_tag("canvas"));
                let position = position.map(|(x, y)| [x.round(), y.round()]);
                Action::Click { target, position, dialog: None, popup: false, modifiers: Vec::new() }
            }
        };
        self.drop_last(|last| matches!(&last.action, Action::Press { key, .. } if key.ends_with("Tab")));
        self.push(action, Some(element));
        Ok(())
    }

    fn change(&mut self, step: &Recorded) -> Carried {
        let (element, target) = element_of(step, true)?;
        let value = required(&step.value, "value")?.clone();
        if value.starts_with(r"C:\fakepath\") {
            return Err("the file was not recorded; write an `upload` step".into());
        }
        if value.contains("{{") {
            return Err("its text has `{{`, which a journey would read as a placeholder".into());
        }
        // The whole value makes needless whatever focused the field or typed a part of it.
        self.drop_last(|last| match &last.action {
            Action::Press { key, .. } => !["Enter", "Escape"].iter().any(|kept| key.ends_with(kept)),
            Action::Fill { .. } => last.element.as_ref().is_some_and(|it| it.is(&element)),
            _ => is_click_on(last, &element),
        });
        let action = match element.has_tag("select") {
            true => Action::Select { target, value },
            false => Action::Fill { target, value },
        };
        self.push(action, Some(element));
        Ok(())
    }

    fn key_down(&mut self, key: &str) {
        if MODIFIERS.contains(&key) {
            return self.held_keys.push(key.to_owned());
        }
        let is_letter = key.chars().count() == 1;
        let is_in_secret = self.draft.steps.last().is_some_and(|last| last.types_a_secret);
        if (is_letter && is_in_secret) || ["CapsLock", "Dead", "Process", "Unidentified"].contains(&key) {
            return;
        }
        let held = MODIFIERS.into_iter().filter(|modifier| self.held_keys.iter().any(|held| held == modifier));
        let keys: Vec<&str> = held.chain([if key == " " { "Space" } else { key }]).collect();
        self.push(Action::Press { key: keys.join("+"), on: None }, None);
    }

    fn wait_for_element(&mut self, step: &Recorded) -> Carried {
        let (element, best) = element_of(step, false)?;
        let mut conditions = conditions_of(step)?;
        let (operator, count) = (step.operator.as_deref().unwrap_or(">="), step.count.unwrap_or(1));
        let is_plain = conditions == Conditions::default();
        // `visible: false` negates the whole condition.
        let (at_least, at_most) = match (operator, step.visible.unwrap_or(true)) {
            (">=", true) => (count, None),
            ("==", true) => (count, Some(count)),
            ("<=", true) => (0, Some(count)),
            (">=", false) if count > 0 && is_plain => (0, Some(count - 1)),
            ("==", false) if count == 1 && is_plain => (0, Some(0)),
            ("<=", false) if is_plain => (count + 1, None),
            _ => return Err("a journey cannot state this condition".into()),
        };
        // A name or a text picks one element out, where a count is about all that the CSS finds.
        let all = element.css.first().map(|css| Locator { css: Some(css.clone()), ..Locator::default() });
        let all = Locator { frame: element.frame.clone(), ..all.unwrap_or(best.clone()) };
        let nth = |index: usize| Locator { nth: Some(index as i64), ..all.clone() };
        let (target, element) = match (at_least, at_most) {
            (0, None) => return Ok(()),
            (1, None) if best.css.is_some() => (Locator { nth: Some(0), ..best }, Some(element)),
            (1, None) => (best, Some(element)),
            (least, None) => (nth(least - 1), None),
            (least, Some(most)) => {
                conditions.count = Some(least);
                (if least == most { all } else { nth(most) }, None)
            }
        };
        self.push(Action::Expect { target, conditions }, element);
        Ok(())
    }

    fn expect_navigation(&mut self, step: &Recorded) {
        for arrival in step.asserted_events.iter().filter(|arrival| arrival.url.starts_with("http")) {
            let Some(url) = self.site.own(&arrival.url) else {
                self.note(&format!("step {} leaves the site, which is not asserted", self.number));
                continue;
            };
            self.push(Action::ExpectUrl(self.site.pattern(&url)), None);
            if !arrival.title.trim().is_empty() && !arrival.title.contains("{{") {
                self.push(Action::ExpectTitle(arrival.title.trim().to_owned()), None);
            }
        }
    }

    fn push(&mut self, action: Action, element: Option<Element>) {
        let types_a_secret =
            matches!(action, Action::Fill { .. }) && element.as_ref().is_some_and(Element::takes_a_secret);
        self.draft.steps.push(DraftStep { number: self.number, action, element, types_a_secret, is_identified: false });
    }

    fn drop_last(&mut self, is_needless: impl Fn(&DraftStep) -> bool) {
        while self.draft.steps.pop_if(|last| is_needless(last)).is_some() {}
    }

    fn note(&mut self, note: &str) {
        if !self.draft.notes.iter().any(|known| known == note) {
            self.draft.notes.push(note.to_owned());
        }
    }
}

fn required<'a, T>(field: &'a Option<T>, name: &str) -> Carried<&'a T> {
    field.as_ref().ok_or_else(|| format!("it has no `{name}`"))
}

fn is_click_on(step: &DraftStep, element: &Element) -> bool {
    matches!(step.action, Action::Click { popup: false, .. }) && step.element.as_ref().is_some_and(|it| it.is(element))
}

fn element_of(step: &Recorded, is_field: bool) -> Carried<(Element, Locator)> {
    let frame = match step.frame[..] {
        [] => None,
        [index] => Some(format!(":nth-match(iframe, {})", index + 1)),
        _ => return Err("it acts in a frame within a frame".into()),
    };
    let element = Element::new(&step.selectors, frame);
    let best = element.locators(is_field).into_iter().next().ok_or("none of its selectors can be made a locator")?;
    Ok((element, best))
}

fn conditions_of(step: &Recorded) -> Carried<Conditions> {
    let mut conditions = Conditions { attribute: step.attributes.clone(), ..Conditions::default() };
    for (property, expected) in &step.properties {
        match (property.as_str(), expected) {
            ("value", Value::String(value)) => conditions.value = Some(value.clone()),
            ("textContent" | "innerText", Value::String(text)) => conditions.exact_text = Some(text.clone()),
            ("checked", Value::Bool(checked)) => conditions.checked = Some(*checked),
            ("disabled", Value::Bool(disabled)) => conditions.enabled = Some(!disabled),
            _ => return Err(format!("a journey cannot expect the property `{property}`")),
        }
    }
    Ok(conditions)
}
