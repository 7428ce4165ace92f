//! Key presses, named as in Playwright: `Enter`, `a`, `KeyA`, `Control+Shift+ArrowLeft`.

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType};
use chromiumoxide::keys::{KeyDefinition, USKEYBOARD_LAYOUT};

use super::Tab;
use super::obstruction::{Attempt, Obstruction, Stop, quoted};
use crate::base::error::nearest;
use crate::browser::cdp::CallError;
use crate::data::evidence::FailureKind;
use crate::data::journey::{Locator, Modifier};

type KeyEvents = Vec<DispatchKeyEventParams>;

const ALT: i64 = 1;
const CONTROL: i64 = 2;
const META: i64 = 4;
const SHIFT: i64 = 8;

const UNSHIFTED: &str = "`1234567890-=[]\\;',./";
const SHIFTED: &str = "~!@#$%^&*()_+{}|:\"<>?";

static LAYOUT: &[KeyDefinition] = &USKEYBOARD_LAYOUT;
/// The layout has these only on the keypad.
static MISSING: [KeyDefinition; 2] = [
    KeyDefinition { key: "+", key_code: 187, code: "Equal", text: None },
    KeyDefinition { key: "*", key_code: 56, code: "Digit8", text: None },
];

impl Tab {
    pub(super) async fn press(&mut self, keys: &str, on: Option<&Locator>) -> Attempt {
        match on {
            Some(target) => self.ready(target, &[]).await?.world.call("focusTarget", ()).await?,
            // An autofocus field gets the focus only when the page is drawn.
            None => self.drawn().await,
        }
        self.strike(keys).await
    }

    /// The events that press the keys, and those that let go of them.
    pub(super) fn holding(&self, keys: &[Modifier]) -> Attempt<(KeyEvents, KeyEvents)> {
        if keys.is_empty() {
            return Ok(Default::default());
        }
        let mut presses = self.events_of(&keys.iter().map(|key| format!("{key:?}")).collect::<Vec<_>>().join("+"))?;
        let releases = presses.split_off(keys.len());
        Ok((presses, releases))
    }

    fn events_of(&self, keys: &str) -> Attempt<KeyEvents> {
        key_events(keys, cfg!(target_os = "macos") && self.is_local).map_err(Stop::Obstructed)
    }

    pub(super) async fn strike(&self, keys: &str) -> Attempt {
        let session = self.page().session;
        for event in self.events_of(keys)? {
            // A key may close the page or leave it, and must not be struck again for that.
            if let Err(error @ CallError::Disconnected) = session.call(event).await {
                return Err(error.into());
            }
        }
        // Any navigation that the key began is announced before this answer.
        let _ = session.send("Page.enable", serde_json::json!({})).await;
        Ok(())
    }
}

fn key_events(keys: &str, is_mac: bool) -> Result<KeyEvents, Box<Obstruction>> {
    let (mut events, mut releases, mut modifiers) = (Vec::new(), Vec::new(), 0);
    for name in split(keys) {
        let name = match name {
            "ControlOrMeta" if is_mac => "Meta",
            "ControlOrMeta" => "Control",
            name => name,
        };
        let key = look_up(name, modifiers & SHIFT != 0).ok_or_else(|| unknown(name))?;
        releases.push(key_event(DispatchKeyEventType::KeyUp, key, modifiers));
        modifiers |= modifier_of(key.key);
        let typed = key.text.or((key.key.chars().count() == 1).then_some(key.key));
        let text = typed.filter(|_| modifiers & !SHIFT == 0).map(str::to_owned);
        let kind = if text.is_some() { DispatchKeyEventType::KeyDown } else { DispatchKeyEventType::RawKeyDown };
        let commands = mac_command(key.code).filter(|_| is_mac && modifiers == META).map(|it| vec![it.to_owned()]);
        let event = key_event(kind, key, modifiers);
        events.push(DispatchKeyEventParams { unmodified_text: text.clone(), text, commands, ..event });
    }
    events.extend(releases.into_iter().rev());
    Ok(events)
}

/// Splits at each `+` that follows a name, so that `Control++` works.
fn split(mut keys: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some((at, _)) = keys.char_indices().skip(1).find(|(_, character)| *character == '+') {
        names.push(&keys[..at]);
        keys = &keys[at + 1..];
    }
    names.push(keys);
    names
}

/// Finds a key by what it types or by its code. Only a code changes its meaning under Shift.
fn look_up(name: &str, is_shifted: bool) -> Option<&'static KeyDefinition> {
    let typing = |key: &str| {
        let matches = LAYOUT.iter().chain(&MISSING).filter(|it| it.key == key);
        matches.min_by_key(|it| it.code.starts_with("Numpad") || it.code.is_empty())
    };
    if let Some(key) = typing(if name == "\n" { "Enter" } else { name }) {
        return Some(key);
    }
    let is_plain = |key: &str| !(SHIFTED.contains(key) || key.len() == 1 && key != key.to_lowercase());
    let key = LAYOUT.iter().filter(|it| it.code == name && !name.is_empty()).min_by_key(|it| !is_plain(it.key))?;
    let shifted = UNSHIFTED.find(key.key).map_or(key.key.to_uppercase(), |at| SHIFTED[at..=at].to_owned());
    Some(typing(&shifted).filter(|other| is_shifted && other.code == key.code).unwrap_or(key))
}

fn modifier_of(key: &str) -> i64 {
    match key {
        "Alt" => ALT,
        "Control" => CONTROL,
        "Meta" => META,
        "Shift" => SHIFT,
        _ => 0,
    }
}

/// On macOS these shortcuts belong to the menu bar, which a headless browser lacks.
fn mac_command(code: &str) -> Option<&'static str> {
    let commands = [("KeyA", "selectAll"), ("KeyC", "copy"), ("KeyV", "paste"), ("KeyX", "cut"), ("KeyZ", "undo")];
    commands.into_iter().find(|(key, _)| *key == code).map(|(_, command)| command)
}

fn key_event(kind: DispatchKeyEventType, key: &KeyDefinition, modifiers: i64) -> DispatchKeyEventParams {
    let is_keypad = key.code.starts_with("Numpad");
    let side = if key.code.ends_with("Right") { 2 } else { 1 };
    DispatchKeyEventParams {
        modifiers: Some(modifiers),
        key: Some(key.key.to_owned()),
        code: Some(key.code.to_owned()),
        windows_virtual_key_code: Some(key.key_code),
        is_keypad: Some(is_keypad),
        location: (modifier_of(key.key) != 0).then_some(side),
        ..DispatchKeyEventParams::new(kind)
    }
}

fn unknown(name: &str) -> Obstruction {
    let known = nearest(name, LAYOUT.iter().map(|it| it.key).filter(|key| key.len() > 1));
    let known = if name.eq_ignore_ascii_case("ctrl") { Some("Control") } else { known };
    let advice = known.map_or("to type text, use fill".to_owned(), |key| format!("did you mean \"{key}\"?"));
    Obstruction::page(FailureKind::Mismatch, format!("there is no key {}; {advice}", quoted(name))).fatal()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The code, modifiers and text of the last key to go down.
    fn struck(keys: &str) -> (String, i64, Option<String>) {
        let events = key_events(keys, false).unwrap();
        let event = events[events.len() / 2 - 1].clone();
        (event.code.unwrap(), event.modifiers.unwrap(), event.text)
    }

    #[test]
    fn keys_mean_what_they_do_in_playwright() {
        for (keys, code, modifiers, text) in [
            ("Enter", "Enter", 0, Some("\r")),
            ("Space", "Space", 0, Some(" ")),
            ("-", "Minus", 0, Some("-")),
            ("Delete", "Delete", 0, None),
            ("ArrowDown", "ArrowDown", 0, None),
            ("KeyB", "KeyB", 0, Some("b")),
            ("Shift+KeyB", "KeyB", SHIFT, Some("B")),
            ("Shift+Digit1", "Digit1", SHIFT, Some("!")),
            ("Shift+Digit8", "Digit8", SHIFT, Some("*")),
            ("ControlOrMeta+a", "KeyA", CONTROL, None),
            ("Control++", "Equal", CONTROL, None),
        ] {
            assert_eq!(struck(keys), (code.to_owned(), modifiers, text.map(str::to_owned)), "{keys}");
        }
    }

    #[test]
    fn an_unknown_key_names_the_nearest() {
        assert!(key_events("Ctrl+a", false).unwrap_err().why.ends_with("did you mean \"Control\"?"));
        assert!(key_events("Esc", false).unwrap_err().why.ends_with("did you mean \"Escape\"?"));
    }
}
