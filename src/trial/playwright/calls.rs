//! Says a call of Playwright as a step of a journey, where a step can say it.

use serde::Deserialize;
use serde_json::Value;

use super::selector;
use crate::base::address::path_of;
use crate::base::placeholder;
use crate::data::journey::{Action, Conditions, DialogAnswer, Locator, Modifier};

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Call {
    pub id: String,
    pub context: Option<String>,
    pub tab: Option<usize>,
    pub is_in_frame: bool,
    pub method: String,
    pub params: Value,
    /// At a person's pace, it had to wait for the page.
    pub paused: bool,
    /// Absent if the test ended first.
    #[serde(skip)]
    pub answer: Option<Answer>,
    /// How a dialog that it opened was answered.
    #[serde(skip)]
    pub dialog: Option<DialogAnswer>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    pub id: String,
    pub has_failed: bool,
    pub is_password: bool,
    pub value: Value,
    /// Where the page then was. `events` shortens it.
    pub url: String,
    pub duration_ms: u64,
}

impl Call {
    pub fn has_failed(&self) -> bool {
        self.answer.as_ref().is_none_or(|answer| answer.has_failed)
    }

    /// `address` gives the path in the app that a `goto` leads to.
    pub fn to_action(&self, address: &impl Fn(&str) -> String) -> Option<Action> {
        let params = &self.params;
        let text = |key: &str| params[key].as_str().map(str::to_owned);
        let modifiers: Vec<Modifier> = Vec::deserialize(&params["modifiers"]).unwrap_or_default();
        let is_plain = text("button").is_none_or(|it| it == "left") && params["trial"] != true;
        Some(match self.method.as_str() {
            _ if self.is_in_frame => return None,
            "goto" => Action::Goto(address(&text("url")?)),
            "reload" => Action::Reload,
            "goBack" => Action::Back,
            "setViewportSize" => Action::Resize(size(&params["viewportSize"])?),
            "waitForTimeout" => Action::WaitMs(params["waitTimeout"].as_f64()? as u64),
            "click" | "tap" if is_plain => {
                let position = params["position"]["x"].as_f64().zip(params["position"]["y"].as_f64()).map(Into::into);
                Action::Click { target: self.target()?, position, dialog: self.dialog, popup: false, modifiers }
            }
            "dblclick" if is_plain && modifiers.is_empty() => Action::DoubleClick(self.target()?),
            "dragAndDrop" if params.get("sourcePosition").or(params.get("targetPosition")).is_none() => {
                Action::Drag { target: selector::locator(&text("source")?)?, to: selector::locator(&text("target")?)? }
            }
            "hover" => Action::Hover(self.target()?),
            "check" => Action::Check(self.target()?),
            "uncheck" => Action::Uncheck(self.target()?),
            "fill" | "type" => Action::Fill { target: self.target()?, value: self.entry()? },
            "selectOption" => {
                let [option] = &params["options"].as_array()?[..] else { return None };
                let value = ["valueOrLabel", "value", "label"].iter().find_map(|key| option[key].as_str())?;
                Action::Select { target: self.target()?, value: value.to_owned() }
            }
            "press" => Action::Press { key: text("key")?, on: Some(self.target()?) },
            "keyboardPress" => Action::Press { key: text("key")?, on: None },
            "waitForSelector" => match text("state").as_deref() {
                None | Some("visible") => self.expect(Conditions::default())?,
                Some("hidden") => self.expect(Conditions { visible: Some(false), ..Conditions::default() })?,
                _ => return None,
            },
            "waitForURL" => self.expect_url(text("url").map(|glob| glob.replace("**", "")))?,
            "expect" => self.assertion()?,
            _ => return None,
        })
    }

    /// What a call that reads the page found, as an assertion.
    pub fn to_read(&self) -> Option<Action> {
        let (value, none) = (&self.answer.as_ref()?.value, Conditions::default());
        let (text, flag) = (value.as_str().map(str::to_owned), value.as_bool());
        self.expect(match self.method.as_str() {
            "title" => return Some(Action::ExpectTitle(text?)),
            "textContent" | "innerText" => Conditions { exact_text: Some(text?), ..none },
            "inputValue" => Conditions { value: Some(text?), ..none },
            "queryCount" => Conditions { count: Some(value.as_u64()? as usize), ..none },
            "isVisible" => Conditions { visible: Some(flag?), ..none },
            "isHidden" => Conditions { visible: Some(!flag?), ..none },
            "isEnabled" => Conditions { enabled: Some(flag?), ..none },
            "isDisabled" => Conditions { enabled: Some(!flag?), ..none },
            "isChecked" => Conditions { checked: Some(flag?), ..none },
            "getAttribute" => Conditions { attribute: [(self.params["name"].as_str()?.into(), text?)].into(), ..none },
            _ => return None,
        })
    }

    /// What it typed, with a password as a placeholder.
    pub fn entry(&self) -> Option<String> {
        let typed = self.params["value"].as_str().or(self.params["text"].as_str())?;
        // A call that was cut short never told what kind of field it had.
        let is_named_so = || self.params["selector"].as_str().is_some_and(|it| it.to_lowercase().contains("pass"));
        let is_password = self.answer.as_ref().map_or_else(is_named_so, |answer| answer.is_password);
        Some(if is_password && !typed.trim().is_empty() { placeholder::for_password(typed) } else { typed.to_owned() })
    }

    /// Playwright's name for it, for a sentence.
    pub fn name(&self) -> String {
        match (self.method.as_str(), self.params["expression"].as_str()) {
            ("expect", Some(expression)) if self.params["isNot"] == true => format!("expect not.{expression}"),
            ("expect", Some(expression)) => format!("expect {expression}"),
            ("setNetworkInterceptionPatterns", _) => "route".to_owned(),
            (method, _) if method.starts_with("eval") => "evaluate".to_owned(),
            (method, _) => method.to_owned(),
        }
    }

    fn target(&self) -> Option<Locator> {
        let found = selector::locator(self.params["selector"].as_str()?)?;
        let is_strict = self.params["strict"] == true || matches!(self.method.as_str(), "expect" | "queryCount");
        if is_strict || found.nth.is_some() { Some(found) } else { selector::filtered(found, "nth=0") }
    }

    fn expect(&self, conditions: Conditions) -> Option<Action> {
        Some(Action::Expect { target: self.target()?, conditions })
    }

    fn assertion(&self) -> Option<Action> {
        let (params, none) = (&self.params, Conditions::default());
        let holds = params["isNot"] != true;
        let expected = &params["expectedText"][0];
        let string = expected["string"].as_str().filter(|_| holds && expected["ignoreCase"] != true).map(str::to_owned);
        let named = || Some([(params["expressionArg"].as_str()?.to_owned(), string.clone()?)].into());
        let literal = || string.clone().or_else(|| literal(expected["regexSource"].as_str().filter(|_| holds)?));
        self.expect(match params["expression"].as_str()? {
            expression @ ("to.be.visible" | "to.be.hidden") => {
                let is_shown = holds == (expression == "to.be.visible");
                match text_anywhere(params["selector"].as_str()?) {
                    Some(text) if is_shown => return Some(Action::ExpectText(text)),
                    _ => Conditions { visible: (!is_shown).then_some(false), ..none },
                }
            }
            "to.be.enabled" => Conditions { enabled: Some(holds), ..none },
            "to.be.disabled" => Conditions { enabled: Some(!holds), ..none },
            "to.be.checked" => {
                let wants_unchecked =
                    params["expectedValue"].to_string().contains(r#"{"k":"checked","v":{"b":false}}"#);
                Conditions { checked: Some(holds != wants_unchecked), ..none }
            }
            "to.have.count" if holds => {
                let count = params["expectedNumber"].as_f64()? as usize;
                match text_anywhere(&format!("{} >> nth=0", params["selector"].as_str()?)) {
                    Some(text) if count == 0 => return Some(Action::ExpectNoText(text)),
                    _ => Conditions { count: Some(count), ..none },
                }
            }
            "to.have.text" if string.is_some() && expected["matchSubstring"] == true => {
                Conditions { text: string, ..none }
            }
            "to.have.text" if string.is_some() => Conditions { exact_text: string, ..none },
            "to.have.text" => return self.has_text(expected, holds),
            "to.have.value" => Conditions { value: Some(string?), ..none },
            "to.have.attribute.value" => Conditions { attribute: named()?, ..none },
            "to.have.css" => Conditions { style: named()?, ..none },
            "to.have.title" => return Some(Action::ExpectTitle(literal()?)),
            "to.have.url" if holds => return self.expect_url(literal()),
            _ => return None,
        })
    }

    /// A pattern or a negation, as a filter that the element must pass.
    fn has_text(&self, expected: &Value, holds: bool) -> Option<Action> {
        let wanted = match (expected["regexSource"].as_str(), &expected["string"]) {
            (Some(source), _) => format!("/{source}/{}", expected["regexFlags"].as_str().unwrap_or_default()),
            (None, text) => format!("{text}{}", if expected["matchSubstring"] == true { 'i' } else { 's' }),
        };
        let engine = if holds { "has-text" } else { "has-not-text" };
        let target = selector::filtered(self.target()?, &format!("internal:{engine}={wanted}"))?;
        Some(Action::Expect { target, conditions: Conditions { count: Some(1), ..Conditions::default() } })
    }

    /// `wanted` is the address that the test spells out, if it does. A pattern that held is replaced by what it met.
    fn expect_url(&self, wanted: Option<String>) -> Option<Action> {
        let wanted = wanted.map(|url| url::Url::parse(&url).map_or(url, |url| url[url::Position::BeforePath..].into()));
        let met = self.answer.as_ref().filter(|answer| !answer.has_failed).map(|answer| answer.url.as_str());
        let is_met = |wanted: &String| met.is_none_or(|met| met == wanted || path_of(met) == wanted);
        let made_up_ids = pattern!(r"/[^/]*\d[^/]*");
        let general = met.map(|met| made_up_ids.replace_all(path_of(met), "/*").into_owned());
        wanted.filter(|it| it.starts_with('/') && is_met(it)).or(general).map(Action::ExpectUrl)
    }
}

pub fn size(viewport: &Value) -> Option<[u32; 2]> {
    Some([viewport["width"].as_f64()? as u32, viewport["height"].as_f64()? as u32])
}

/// The text of `getByText(text).filter({ visible: true }).first()`, which is what `expect_text` looks for.
fn text_anywhere(selector: &str) -> Option<String> {
    let found = selector::locator(selector.strip_suffix(" >> visible=true >> nth=0")?)?;
    found.text.clone().filter(|text| found == Locator { text: Some(text.clone()), ..Locator::default() })
}

/// The text that a regular expression spells out, with `*` for a segment of an address: `^/a/\d+$` is `/a/*`.
fn literal(source: &str) -> Option<String> {
    let bare = pattern!(r"^\^|^\.\*|(\([^()]*\)\?)?\$?$").replace_all(source, "");
    let pieces = pattern!(r"(\\[dw]|\[[^\]]*\])\+|\\([^A-Za-z0-9])|([^\\.*+?^$(){}|\[\]])|(.)");
    let piece = |found: regex::Captures| match (found.get(1), found.get(2).or(found.get(3))) {
        (Some(_), _) => Some("*".to_owned()),
        (_, plain) => plain.map(|plain| plain.as_str().to_owned()),
    };
    pieces.captures_iter(&bare).map(piece).collect::<Option<String>>().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn said(expression: &str, more: Value, answer: Answer) -> Option<String> {
        let mut params = json!({ "selector": "h1", "expression": expression });
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let call = Call { method: "expect".into(), params, answer: Some(answer), ..Call::default() };
        call.to_action(&str::to_owned).map(|action| action.to_string())
    }

    #[test]
    fn a_negation_is_kept_or_the_assertion_is_left_out() {
        let negated = |expression| {
            said(expression, json!({ "isNot": true, "expectedText": [{ "string": "a" }] }), Answer::default())
        };
        assert_eq!(negated("to.be.visible").unwrap(), r#"{ expect = { css = "h1" }, visible = false }"#);
        assert_eq!(negated("to.be.disabled").unwrap(), r#"{ expect = { css = "h1" }, enabled = true }"#);
        assert!(negated("to.have.text").unwrap().contains(r#"internal:has-not-text="a"s"#));
        for expression in ["to.have.value", "to.have.url", "to.have.title", "to.have.count"] {
            assert_eq!(negated(expression), None);
        }
    }

    #[test]
    fn a_pattern_for_an_address_becomes_a_path() {
        let at = |source: &str, url: &str, has_failed| {
            let answer = Answer { url: url.into(), has_failed, ..Answer::default() };
            said("to.have.url", json!({ "expectedText": [{ "regexSource": source }] }), answer)
        };
        assert_eq!(at(r"\/order\/\d+([?#].*)?$", "/", true).unwrap(), r#"{ expect_url = "/order/*" }"#);
        assert_eq!(at("done|sent", "/order/17/done?a", false).unwrap(), r#"{ expect_url = "/order/*/done" }"#);
        assert_eq!(at("done|sent", "/", true), None);
    }
}
