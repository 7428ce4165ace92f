//! Turns a written step into an action, or says what is wrong with it.

use std::path::{Path, PathBuf};

use super::file::WrittenStep;
use super::{Action, Conditions, Locator};
use crate::base::error::did_you_mean;
use crate::base::placeholder;

/// Each verb, with the options that it takes.
const VERBS: &[(&str, &[&str])] = &[
    ("goto", &[]),
    ("reload", &[]),
    ("back", &[]),
    ("opener", &[]),
    ("resize", &[]),
    ("wait_ms", &[]),
    ("use", &[]),
    ("click", &["position", "dialog", "popup", "modifiers"]),
    ("drag", &["to"]),
    ("dblclick", &[]),
    ("hover", &[]),
    ("check", &[]),
    ("uncheck", &[]),
    ("fill", &["value"]),
    ("select", &["value"]),
    ("press", &["on"]),
    ("upload", &["files"]),
    (
        "expect",
        &["text", "exact_text", "value", "count", "visible", "enabled", "checked", "clipped", "attribute", "style"],
    ),
    ("expect_text", &[]),
    ("expect_no_text", &[]),
    ("expect_url", &[]),
    ("expect_title", &[]),
    ("expect_request", &["status"]),
    ("expect_download", &["text"]),
    ("expect_no_errors", &[]),
];

/// A misspelt role matches nothing, which would make `count = 0` pass for ever.
const ROLES: &str = "alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure \
    form generic grid gridcell group heading image img insertion link list listbox listitem log main mark marquee math \
    menu menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation \
    progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton \
    status strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree \
    treegrid treeitem";

const LONGEST_WAIT_MS: u64 = 3_600_000;
const LARGEST_VIEWPORT: u32 = 16_384;

pub(super) enum Checked {
    Action(Box<Action>),
    Use(String),
}

/// `folder` is the journey file's, which uploads are relative to.
pub(super) fn step(written: WrittenStep, folder: &Path) -> Result<Checked, String> {
    check_keys(&written)?;
    if let Some(flow) = written.flow {
        return Ok(Checked::Use(flow));
    }
    let action = action(written, folder)?;
    action.target().map_or(Ok(()), locator)?;
    let mut mistake = None;
    action.map_strings(&mut |text| {
        mistake = mistake.take().or(placeholder::check(text).err());
        String::new()
    });
    mistake.map_or(Ok(Checked::Action(Box::new(action))), Err)
}

pub(super) fn size(written: &[u32]) -> Result<[u32; 2], String> {
    let size = <[u32; 2]>::try_from(written).ok();
    size.filter(|size| size.iter().all(|side| (1..=LARGEST_VIEWPORT).contains(side)))
        .ok_or_else(|| format!("give a size as [width, height], each from 1 to {LARGEST_VIEWPORT}"))
}

pub(super) fn existing_file(folder: &Path, file: &Path) -> Result<PathBuf, String> {
    let found = folder.join(file).canonicalize().ok().filter(|path| path.is_file());
    found.ok_or_else(|| format!("there is no file {} beside this journey file", file.display()))
}

fn check_keys(written: &WrittenStep) -> Result<(), String> {
    let table = toml::Table::try_from(written).map_err(|error| error.to_string())?;
    let verbs: Vec<_> = VERBS.iter().filter(|(verb, _)| table.contains_key(*verb)).collect();
    let (verb, options) = match verbs[..] {
        [only] => only,
        [] => return Err("this step has no verb, such as goto, click, fill or expect".into()),
        [(one, _), (other, _), ..] => return Err(format!("`{one}` and `{other}` must be separate steps")),
    };
    if let Some(key) = table.keys().find(|key| key != verb && !options.contains(&key.as_str())) {
        return Err(format!("`{verb}` does not take `{key}`{}", did_you_mean(key, options)));
    }
    match &table[*verb] {
        toml::Value::Boolean(false) => Err(format!("`{verb}` can only be true; remove the step instead")),
        toml::Value::String(text) if text.is_empty() && *verb != "goto" => Err(format!("`{verb}` is empty")),
        _ => Ok(()),
    }
}

fn action(step: WrittenStep, folder: &Path) -> Result<Action, String> {
    let needs = |verb: &str, option: &str| format!("`{verb}` needs `{option}`");
    Ok(match step {
        WrittenStep { goto: Some(path), .. } => Action::Goto(path),
        WrittenStep { reload: Some(_), .. } => Action::Reload,
        WrittenStep { back: Some(_), .. } => Action::Back,
        WrittenStep { opener: Some(_), .. } => Action::Opener,
        WrittenStep { resize: Some(sides), .. } => Action::Resize(size(&sides)?),
        WrittenStep { wait_ms: Some(ms), .. } if ms <= LONGEST_WAIT_MS => Action::WaitMs(ms),
        WrittenStep { wait_ms: Some(_), .. } => return Err(format!("`wait_ms` may be at most {LONGEST_WAIT_MS}")),
        WrittenStep { click: Some(target), position, dialog, popup, modifiers, .. } => {
            let position = position.map(<[f64; 2]>::try_from).transpose().map_err(|_| "give `position` as [x, y]")?;
            Action::Click {
                target,
                position,
                dialog,
                popup: popup.unwrap_or(false),
                modifiers: modifiers.unwrap_or_default(),
            }
        }
        WrittenStep { drag: Some(target), to, .. } => {
            let to = to.ok_or_else(|| needs("drag", "to"))?;
            locator(&to)?;
            Action::Drag { target, to }
        }
        WrittenStep { dblclick: Some(target), .. } => Action::DoubleClick(target),
        WrittenStep { hover: Some(target), .. } => Action::Hover(target),
        WrittenStep { check: Some(target), .. } => Action::Check(target),
        WrittenStep { uncheck: Some(target), .. } => Action::Uncheck(target),
        WrittenStep { fill: Some(target), value, .. } => {
            Action::Fill { target, value: value.ok_or_else(|| needs("fill", "value"))? }
        }
        WrittenStep { select: Some(target), value, .. } => {
            Action::Select { target, value: value.ok_or_else(|| needs("select", "value"))? }
        }
        WrittenStep { press: Some(key), on, .. } => Action::Press { key, on },
        WrittenStep { upload: Some(target), files, .. } => {
            let files = files.ok_or_else(|| needs("upload", "files"))?;
            let files = files.iter().map(|file| existing_file(folder, file)).collect::<Result<_, _>>()?;
            Action::Upload { target, files }
        }
        WrittenStep {
            expect: Some(target),
            text,
            exact_text,
            value,
            count,
            visible,
            enabled,
            checked,
            clipped,
            ..
        } => {
            let (attribute, style) = (step.attribute.unwrap_or_default(), step.style.unwrap_or_default());
            let conditions =
                Conditions { text, exact_text, value, count, visible, enabled, checked, clipped, attribute, style };
            Action::Expect { target, conditions }
        }
        WrittenStep { expect_text: Some(text), .. } => Action::ExpectText(text),
        WrittenStep { expect_no_text: Some(text), .. } => Action::ExpectNoText(text),
        WrittenStep { expect_url: Some(path), .. } => Action::ExpectUrl(path),
        WrittenStep { expect_title: Some(text), .. } => Action::ExpectTitle(text),
        WrittenStep { expect_request: Some(request), status, .. } => expect_request(&request, status)?,
        WrittenStep { expect_download: Some(name), text, .. } => Action::ExpectDownload { name, text },
        _ => Action::ExpectNoErrors,
    })
}

fn expect_request(request: &str, status: Option<u16>) -> Result<Action, String> {
    const METHODS: &[&str] = &["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
    let (method, path) =
        request.trim().split_once(' ').ok_or("write `expect_request` as \"METHOD PATH\", such as \"POST /orders\"")?;
    let method = method.to_uppercase();
    if !METHODS.contains(&method.as_str()) {
        return Err(format!("unknown method `{method}`{}", did_you_mean(&method, METHODS)));
    }
    if status.is_some_and(|status| !(100..600).contains(&status)) {
        return Err("`status` must be from 100 to 599".into());
    }
    Ok(Action::ExpectRequest { method, path: path.trim().to_owned(), status })
}

fn locator(locator: &Locator) -> Result<(), String> {
    let Locator { role, label, placeholder, text, test_id, css, selector, .. } = locator;
    match [role, label, placeholder, text, test_id, css, selector].into_iter().flatten().collect::<Vec<_>>()[..] {
        [way] if way.trim().is_empty() => return Err("the locator's text is empty".into()),
        [_] => {}
        [] => return Err("a locator needs one of role, label, placeholder, text, test_id and css".into()),
        _ => {
            let advice = "narrow it with `name`, `has_text` or `within`";
            return Err(format!(
                "a locator takes only one of role, label, placeholder, text, test_id and css; {advice}"
            ));
        }
    }
    let roles: Vec<&str> = ROLES.split_whitespace().collect();
    match role {
        Some(role) if !roles.contains(&role.to_lowercase().as_str()) => {
            Err(format!("unknown role `{role}`{}", did_you_mean(role, &roles)))
        }
        None if locator.name.is_some() => Err("`name` only goes with `role`".into()),
        _ => locator.within.as_deref().map_or(Ok(()), self::locator),
    }
}
