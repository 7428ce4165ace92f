//! A Chrome DevTools Recorder file, as it is saved.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::base::error::usage;
use crate::base::input::{self, MEGABYTE};

const LARGEST_FILE: u64 = 8 * MEGABYTE;

pub struct Recording {
    pub title: String,
    pub steps: Vec<Recorded>,
}

/// One step. Which fields it has depends on its type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recorded {
    #[serde(rename = "type")]
    pub kind: String,
    /// `main`, or the address of a popup or of another site's frame.
    pub target: Option<String>,
    /// Indexes of child frames, from the page down.
    pub frame: Vec<usize>,
    pub asserted_events: Vec<Navigation>,
    pub selectors: Vec<Selector>,
    pub url: Option<String>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub is_mobile: bool,
    pub offset_x: Option<f64>,
    pub offset_y: Option<f64>,
    pub button: Option<String>,
    pub value: Option<String>,
    pub key: Option<String>,
    pub operator: Option<String>,
    pub count: Option<usize>,
    pub visible: Option<bool>,
    pub properties: BTreeMap<String, Value>,
    pub attributes: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Navigation {
    pub url: String,
    pub title: String,
}

/// One way to find an element.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a selector must be a string or a list of strings")]
pub enum Selector {
    One(String),
    /// From an ancestor down to the element.
    Path(Vec<String>),
}

impl Selector {
    pub fn parts(&self) -> &[String] {
        match self {
            Selector::One(only) => std::slice::from_ref(only),
            Selector::Path(parts) => parts,
        }
    }
}

impl Recording {
    pub fn read(path: &Path) -> Result<Recording> {
        let text = input::read_text(path, "recording", LARGEST_FILE)?;
        Recording::parse(&text).map_err(|cause| usage!("cannot import {}: {cause}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Recording, String> {
        let mut root: Value = serde_json::from_str(text).map_err(|cause| {
            let line = text.lines().nth(cause.line().saturating_sub(1)).unwrap_or_default();
            match () {
                () if text.trim().is_empty() => "the file is empty".to_owned(),
                () if !text.trim_start().starts_with(['{', '[']) => "it is not JSON; export it as JSON".to_owned(),
                () if line.contains(['“', '”']) => format!("{cause}; that line has curly quotes"),
                () if line.contains('\u{a0}') => format!("{cause}; that line has a no-break space"),
                () => format!("it is not valid JSON: {cause}"),
            }
        })?;
        let Some(Value::Array(steps)) = root.get_mut("steps").map(Value::take) else {
            return Err("it has no list of `steps`, so it is not a Chrome DevTools Recorder file".to_owned());
        };
        let step = |(index, step)| serde_json::from_value(step).map_err(|cause| format!("step {}: {cause}", index + 1));
        Ok(Recording {
            title: root["title"].as_str().unwrap_or_default().to_owned(),
            steps: steps.into_iter().enumerate().map(step).collect::<Result<_, _>>()?,
        })
    }
}
