//! A journey file as it is written, before it is checked.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::{DialogAnswer, Locator, Modifier};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JourneyFile {
    /// Steps to reuse, from any journey file.
    #[serde(default)]
    pub(super) flow: Vec<WrittenFlow>,
    #[serde(default)]
    pub(super) journey: Vec<WrittenJourney>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenFlow {
    #[schemars(with = "String")]
    pub name: Spanned<String>,
    #[schemars(with = "Vec<WrittenStep>")]
    pub steps: Vec<Spanned<WrittenStep>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenJourney {
    #[schemars(with = "String")]
    pub name: Spanned<String>,
    /// Width and height. The default is 1280 by 720.
    #[schemars(with = "Option<[u32; 2]>")]
    pub viewport: Option<Spanned<Vec<u32>>>,
    /// Where the page's clock starts, such as "2026-03-01T09:00:00Z".
    #[schemars(with = "Option<String>")]
    pub clock: Option<Spanned<toml::Value>>,
    /// A Playwright `storageState` file to start from, relative to this file.
    #[schemars(with = "Option<String>")]
    pub storage_state: Option<Spanned<PathBuf>>,
    #[schemars(with = "Vec<WrittenStep>")]
    pub steps: Vec<Spanned<WrittenStep>>,
}

/// One verb, and the options that it takes.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenStep {
    /// Opens a path, relative to the base URL.
    pub goto: Option<String>,
    pub reload: Option<bool>,
    pub back: Option<bool>,
    /// Leaves a popup open, and goes on in the tab that opened it.
    pub opener: Option<bool>,
    #[schemars(with = "Option<[u32; 2]>")]
    pub resize: Option<Vec<u32>>,
    pub wait_ms: Option<u64>,
    /// Runs the steps of a flow.
    #[serde(rename = "use")]
    pub flow: Option<String>,
    pub click: Option<Locator>,
    pub dblclick: Option<Locator>,
    /// Drags this element and drops it on `to`.
    pub drag: Option<Locator>,
    pub hover: Option<Locator>,
    pub check: Option<Locator>,
    pub uncheck: Option<Locator>,
    pub fill: Option<Locator>,
    pub select: Option<Locator>,
    /// A key, such as "Enter" or "Control+a".
    pub press: Option<String>,
    pub upload: Option<Locator>,
    /// Waits until the element meets the step's conditions. With none, until it is visible.
    pub expect: Option<Locator>,
    /// Some visible element has this text.
    pub expect_text: Option<String>,
    /// No visible element has this text.
    pub expect_no_text: Option<String>,
    /// The page's path, with `*` for any one segment.
    pub expect_url: Option<String>,
    /// The title contains this.
    pub expect_title: Option<String>,
    /// "METHOD PATH", answered since the last action began.
    pub expect_request: Option<String>,
    /// A file with this name has been downloaded since the last action began. `*` stands for any characters.
    pub expect_download: Option<String>,
    /// There has been no uncaught exception.
    pub expect_no_errors: Option<bool>,

    /// With `click`: where in the element, from its top left corner.
    #[schemars(with = "Option<[f64; 2]>")]
    pub position: Option<Vec<f64>>,
    /// With `click`: a dialog must appear, and gets this answer.
    pub dialog: Option<DialogAnswer>,
    /// With `click`: go on in the tab that it opens.
    pub popup: Option<bool>,
    /// With `click`: keys to hold down.
    pub modifiers: Option<Vec<Modifier>>,
    /// With `drag`: where to drop.
    pub to: Option<Locator>,
    /// With `fill`, `select` or `expect`.
    pub value: Option<String>,
    /// With `press`: the element to focus first.
    pub on: Option<Locator>,
    /// With `upload`: paths relative to this file.
    pub files: Option<Vec<PathBuf>>,
    /// With `expect_request`.
    pub status: Option<u16>,
    /// With `expect` or `expect_download`: the element's or file's text contains this.
    pub text: Option<String>,
    pub exact_text: Option<String>,
    pub count: Option<usize>,
    pub visible: Option<bool>,
    pub enabled: Option<bool>,
    pub checked: Option<bool>,
    /// With `expect`: whether a part of the element or of its text is cut off.
    pub clipped: Option<bool>,
    pub attribute: Option<BTreeMap<String, String>>,
    pub style: Option<BTreeMap<String, String>>,
}
