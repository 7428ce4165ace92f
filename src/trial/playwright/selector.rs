//! Reads Playwright's selectors, such as `internal:role=button[name="Send"i] >> nth=0`, as locators.

use crate::data::journey::Locator;

const ENTER_FRAME: &str = "internal:control=enter-frame";

/// `None` for a selector that goes through a frame which no plain CSS finds.
pub fn locator(selector: &str) -> Option<Locator> {
    let mut found: Option<Locator> = None;
    let mut frame = None;
    for part in parts(selector) {
        match found.take() {
            outer if part.starts_with("internal:describe=") => found = outer,
            Some(outer) if part == ENTER_FRAME => {
                let css =
                    outer.css.clone().filter(|css| outer == Locator { css: Some(css.clone()), ..Locator::default() });
                frame = Some(css?);
            }
            Some(outer) if is_filter(part) => found = Some(filtered(outer, part)?),
            outer => found = Some(Locator { within: outer.map(Box::new), frame: frame.take(), ..base(part) }),
        }
    }
    found
}

/// Splits at each `>>` that is not within quotes.
fn parts(selector: &str) -> Vec<&str> {
    let marks = pattern!(r#""(?:[^"\\]|\\.)*"|\\.| >> "#).find_iter(selector).filter(|mark| mark.as_str() == " >> ");
    let mut start = 0;
    let mut parts: Vec<&str> =
        marks.map(|mark| &selector[std::mem::replace(&mut start, mark.end())..mark.start()]).collect();
    parts.push(&selector[start..]);
    parts
}

/// Whether the part narrows what was found, rather than searching inside it.
fn is_filter(part: &str) -> bool {
    pattern!(r"^(nth|visible|internal:(has|has-not|has-text|has-not-text|and|or))=").is_match(part)
}

fn base(part: &str) -> Locator {
    plain(part).unwrap_or_else(|| Locator { selector: Some(part.to_owned()), ..Locator::default() })
}

fn plain(part: &str) -> Option<Locator> {
    let by = Locator::default();
    let Some((engine, body)) = part.split_once('=').filter(|(engine, _)| pattern!(r"^[\w:*-]+$").is_match(engine))
    else {
        let is_css = !pattern!(r#"^(\(*//|\.\.|["'])"#).is_match(part);
        return is_css.then(|| Locator { css: Some(part.to_owned()), ..by });
    };
    let attribute = |name: &str| text(body.strip_prefix(&format!("[{name}="))?.strip_suffix(']')?);
    match engine {
        "css" => Some(Locator { css: Some(body.to_owned()), ..by }),
        "internal:label" => text(body).map(|(label, exact)| Locator { label: Some(label), exact, ..by }),
        "internal:text" => text(body).map(|(text, exact)| Locator { text: Some(text), exact, ..by }),
        "internal:attr" => attribute("placeholder").map(|(it, exact)| Locator { placeholder: Some(it), exact, ..by }),
        "internal:testid" => attribute("data-testid").map(|(id, _)| Locator { test_id: Some(id), ..by }),
        "internal:role" => {
            let Some((role, options)) = body.split_once('[') else {
                return Some(Locator { role: Some(body.into()), ..by });
            };
            let (name, exact) = text(options.strip_prefix("name=")?.strip_suffix(']')?)?;
            Some(Locator { role: Some(role.to_owned()), name: Some(name), exact, ..by })
        }
        _ => None,
    }
}

/// A quoted text, and whether its flag asks for an exact match.
fn text(body: &str) -> Option<(String, bool)> {
    let (quoted, flag) = body.split_at_checked(body.len().checked_sub(1)?)?;
    Some((serde_json::from_str(quoted).ok().filter(|_| matches!(flag, "i" | "s"))?, flag == "s"))
}

/// Adds a filter by the key that there is for it, or else in the engines' own syntax.
pub fn filtered(mut locator: Locator, part: &str) -> Option<Locator> {
    let has_text = part.strip_prefix("internal:has-text=").and_then(text).filter(|(_, exact)| !exact);
    match (part.strip_prefix("nth=").and_then(|nth| nth.parse().ok()), has_text) {
        (Some(nth), _) if locator.nth.is_none() => locator.nth = Some(nth),
        (_, Some((text, _))) if locator.nth.is_none() && locator.has_text.is_none() => locator.has_text = Some(text),
        _ => {
            let selector = Some(format!("{} >> {part}", written(&locator)?));
            return Some(Locator { selector, within: locator.within, frame: locator.frame, ..Locator::default() });
        }
    }
    Some(locator)
}

/// The locator in the engines' syntax, without what it is within.
fn written(locator: &Locator) -> Option<String> {
    let Locator { role, name, label, placeholder, text, test_id, css, selector, exact, has_text, nth, .. } = locator;
    let quoted = |text: &String, exact: bool| format!("{}{}", serde_json::json!(text), if exact { 's' } else { 'i' });
    let named = name.as_ref().map(|name| format!("[name={}]", quoted(name, *exact))).unwrap_or_default();
    let ways = [
        role.as_ref().map(|role| format!("internal:role={role}{named}")),
        label.as_ref().map(|label| format!("internal:label={}", quoted(label, *exact))),
        placeholder.as_ref().map(|it| format!("internal:attr=[placeholder={}]", quoted(it, *exact))),
        text.as_ref().map(|text| format!("internal:text={}", quoted(text, *exact))),
        test_id.as_ref().map(|id| format!("internal:testid=[data-testid={}]", quoted(id, true))),
        css.as_ref().map(|css| format!("css={css}")),
        selector.clone(),
    ];
    let filters = [
        has_text.as_ref().map(|text| format!("internal:has-text={}", quoted(text, false))),
        nth.map(|nth| format!("nth={nth}")),
    ];
    let parts: Vec<String> =
        [ways.into_iter().flatten().next()?].into_iter().chain(filters.into_iter().flatten()).collect();
    Some(parts.join(" >> "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_become_the_locators_that_a_person_would_write() {
        for (selector, expected) in [
            (r#"internal:role=button[name="A >> \"b\""i]"#, r#"{ role = "button", name = 'A >> "b"' }"#),
            (r#"internal:label="Zoë"s >> nth=-1"#, r#"{ label = "Zoë", exact = true, nth = -1 }"#),
            (r#"internal:testid=[data-testid="sum"s] >> internal:describe="the sum""#, r#"{ test_id = "sum" }"#),
            (
                r#"tbody tr >> internal:has-text="Tea"i >> internal:role=link"#,
                r#"{ role = "link", within = { css = "tbody tr", has_text = "Tea" } }"#,
            ),
            ("#pay >> internal:control=enter-frame >> input[name=a]", r##"{ css = "input[name=a]", frame = "#pay" }"##),
        ] {
            assert_eq!(locator(selector).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn what_no_key_can_say_stays_in_the_engines_syntax() {
        for selector in [
            "internal:role=heading[name=/hi/i]",
            r#"internal:role=button[name="A"i][pressed=true]"#,
            r#"internal:text="Hi"i >> visible=true"#,
            r#"css=li >> nth=0 >> internal:has-text="a"i"#,
            "//a",
        ] {
            assert_eq!(locator(selector).unwrap().selector.unwrap(), selector);
        }
        assert_eq!(locator("iframe >> nth=1 >> internal:control=enter-frame >> a"), None);
    }
}
