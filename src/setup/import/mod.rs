//! `import`: turns a Chrome DevTools Recorder file into a journey.

mod address;
mod draft;
mod element;
mod recording;
mod replay;
#[cfg(test)]
mod tests;
mod translate;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use self::address::Site;
use self::draft::Draft;
use self::recording::Recording;
use super::{create, journeys_folder, with_app};
use crate::base::error::usage;
use crate::base::interrupt;
use crate::base::text::split_words;
use crate::data::config::{self, Config};
use crate::data::journey::{Action, Suite};
use crate::data::settings::Settings;

const LONGEST_NAME: usize = 60;

#[derive(clap::Args)]
pub struct Request {
    /// The recording, exported as JSON
    file: PathBuf,
    /// The journey's name [default: from the recording's title]
    #[arg(long)]
    name: Option<String>,
    /// The new file to write [default: NAME.toml in the journeys' folder]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Leave out the steps that a journey cannot do, instead of refusing the recording
    #[arg(long)]
    skip_unsupported: bool,
    /// Do not play the journey on a copy of the app to choose its locators
    #[arg(long)]
    no_replay: bool,
}

#[derive(Serialize)]
pub struct Imported {
    pub file: PathBuf,
    pub journey: String,
    /// Whether it was played on a copy of the app, and passed.
    pub passes: bool,
    pub warnings: Vec<String>,
}

pub async fn import(request: &Request, settings: &Settings) -> Result<Imported> {
    let recording = Recording::read(&request.file)?;
    let config = match config::locate(settings) {
        Err(_) if settings.config.is_none() => Config::default(),
        _ => Config::load(settings)?,
    };
    let mut draft = translate::translate(&recording, Site::under(config.app.base_path.as_deref()));
    require_carried(&mut draft, request)?;
    let stem = request.file.file_stem().unwrap_or_default().to_string_lossy();
    let name = request.name.clone().or(slug(&recording.title)).or(slug(&stem)).unwrap_or("recording".to_owned());
    let file = destination(request, settings.out.as_deref(), &config, &name)?;

    let mut passes = false;
    if !request.no_replay && config.require_app().is_ok() {
        match with_app(&config, settings, async |lab| replay::replay(lab, &mut draft).await).await {
            Ok(None) => passes = true,
            Ok(Some(failure)) => draft.notes.push(format!("on a copy of the app, {failure}")),
            Err(error) if error.is::<interrupt::Stopped>() => return Err(error),
            Err(error) => draft.notes.push(format!("the journey could not be tried: {error:#}")),
        }
    }
    let (journey, warnings) = draft.finish(&name);
    create(&file, &journey.to_toml())?;
    Ok(Imported { file, journey: name, passes, warnings })
}

fn require_carried(draft: &mut Draft, request: &Request) -> Result<()> {
    let file = request.file.display();
    if !draft.refusals.is_empty() && !request.skip_unsupported {
        let refusals = draft.refusals.join("\n  ");
        return Err(usage!(
            "cannot import {file}:\n  {refusals}\nNothing was written; --skip-unsupported leaves these out."
        ));
    }
    draft.notes.extend(draft.refusals.drain(..).map(|refusal| format!("left out {refusal}")));
    match draft.steps.first() {
        Some(first) if matches!(first.action, Action::Goto(_)) => Ok(()),
        _ => Err(usage!("cannot import {file}: it does not begin with a `navigate` step to a web page")),
    }
}

fn destination(request: &Request, out: Option<&Path>, config: &Config, name: &str) -> Result<PathBuf> {
    let file_name = format!("{}.toml", slug(name).ok_or_else(|| usage!("--name needs a letter or a digit"))?);
    let file = match (&request.to, out) {
        (Some(file), _) => file.clone(),
        (None, Some(out)) if out.extension().is_some_and(|it| it == "toml") => out.to_owned(),
        (None, Some(out)) => out.join(file_name),
        (None, None) => journeys_folder(config).join(file_name),
    };
    if file.symlink_metadata().is_ok() {
        return Err(usage!("{} is already there; choose another --name or --to", file.display()));
    }
    if Suite::load(config).is_ok_and(|suite| suite.journeys.iter().any(|journey| journey.name == name)) {
        return Err(usage!("there is already a journey `{name}`; choose another --name"));
    }
    Ok(file)
}

fn slug(title: &str) -> Option<String> {
    let words: Vec<String> = split_words(title).collect();
    (!words.is_empty()).then(|| words.join("_").chars().take(LONGEST_NAME).collect())
}
