//! Reads a project's journey files into one suite, with flows spliced in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};
use toml::Spanned;

use super::check::{self, Checked};
use super::file::{JourneyFile, WrittenFlow, WrittenJourney, WrittenStep};
use super::{Action, DEFAULT_VIEWPORT, Journey, Position, Step, Suite};
use crate::base::document::Document;
use crate::base::error::{did_you_mean, usage};
use crate::base::hash;
use crate::base::input::{self, MEGABYTE};
use crate::data::config::{self, Config};
use crate::data::patch::Overwrite;

const LARGEST_FILE: u64 = 8 * MEGABYTE;
/// Flows that use flows can multiply.
const MOST_STEPS: usize = 10_000;
const DEEPEST_FLOW: usize = 64;

struct File {
    document: Document,
    written: JourneyFile,
    /// As positions give it.
    name: String,
    folder: PathBuf,
    hidden: bool,
}

impl Suite {
    /// Reads the visible and hidden journeys that the config names. There may be none.
    pub fn load(config: &Config) -> Result<Suite> {
        Suite::load_with(config, &[])
    }

    /// The same, as if these visible journey files were changed or added.
    pub fn load_with(config: &Config, overwrites: &[Overwrite]) -> Result<Suite> {
        let texts = overwrites.iter().filter_map(|it| Some((config.folder.join(&it.path), it.bytes.as_ref()?)));
        let texts: BTreeMap<PathBuf, &Vec<u8>> = texts.collect();
        let hidden = find(config, "journeys.hidden", &config.journeys.hidden)?;
        let mut visible = match config.journeys.paths {
            None if !config.folder.join(&config.journey_paths()[0]).exists() => Vec::new(),
            _ => find(config, "journeys.paths", &config.journey_paths())?,
        };
        visible.retain(|path| !hidden.contains(path) && !texts.contains_key(path));
        visible.extend(texts.keys().cloned());
        let mut files = Vec::new();
        for path in visible.iter().chain(&hidden) {
            let document = match texts.get(path) {
                Some(bytes) => Document::new(path, input::decode(bytes).map_err(|cause| usage!("{cause}"))?),
                None => Document::read(path, "journey file", LARGEST_FILE)?,
            };
            files.push(File::parse(document, path, relative(path, &config.folder), hidden.contains(path))?);
        }
        let mut suite = assemble(&files)?;
        let default_state = config.browser.storage_state.as_ref().map(|file| config.folder.join(file));
        for journey in &mut suite.journeys {
            journey.storage_state = journey.storage_state.take().or(default_state.clone());
        }
        Ok(suite)
    }

    pub fn visible(&self) -> &[Journey] {
        &self.journeys[..self.journeys.partition_point(|journey| !journey.hidden)]
    }
}

/// Parses the text of one journey file that is to live at `path`.
pub fn parse(text: &str, path: &Path) -> Result<Suite> {
    assemble(&[File::parse(Document::new(path, text.to_owned()), path, path.display().to_string(), false)?])
}

/// The journey files in a folder and below it, in order. A file stands for itself.
pub fn files_in(place: &Path) -> Result<Vec<PathBuf>> {
    if place.is_file() {
        return Ok(vec![place.to_owned()]);
    }
    let mut walk = ignore::WalkBuilder::new(place);
    walk.standard_filters(false).hidden(true).follow_links(true).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| entry.depth() == 0 || !entry.path().join(crate::data::record::EVENTS_FILE).exists());
    let mut files = Vec::new();
    for entry in walk.build() {
        let path =
            entry.map_err(|cause| usage!("cannot list the journeys in {}: {cause}", place.display()))?.into_path();
        let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        if is_toml && path.is_file() && !path.ends_with(config::FILE_NAME) {
            files.push(path);
        }
    }
    Ok(files)
}

fn find(config: &Config, key: &str, places: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for place in places {
        let missing = |_| config.error_at(key, format!("there is no file or folder {}", place.display()));
        for file in files_in(&config.folder.join(place).canonicalize().map_err(missing)?)? {
            if !files.contains(&file) {
                files.push(file);
            }
        }
    }
    Ok(files)
}

fn relative(path: &Path, folder: &Path) -> String {
    let inside = folder.ancestors().enumerate().find_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?)));
    let (up, rest) = inside.unwrap_or((0, path));
    format!("{}{}", "../".repeat(up), rest.display())
}

fn assemble(files: &[File]) -> Result<Suite> {
    refuse_duplicates("flow", files.iter().flat_map(|file| file.written.flow.iter().map(move |it| (file, &it.name))))?;
    let names = files.iter().flat_map(|file| file.written.journey.iter().map(move |it| (file, &it.name)));
    refuse_duplicates("journey", names)?;
    let flows = files.iter().flat_map(|file| file.written.flow.iter().map(move |flow| (file, flow)));
    let flows = Flows(flows.map(|(file, flow)| (flow.name.get_ref().as_str(), (file, flow))).collect());
    let mut suite = Suite::default();
    for (name, (file, flow)) in &flows.0 {
        let steps = flows.splice(file, &flow.steps, &mut vec![name], &mut 0)?;
        if !file.hidden {
            suite.flows.insert(name.to_string(), steps);
        }
    }
    for file in files {
        for written in &file.written.journey {
            suite.journeys.push(file.journey(written, flows.splice(file, &written.steps, &mut Vec::new(), &mut 0)?)?);
        }
    }
    suite.sha256 = fingerprint(files, &suite.journeys);
    Ok(suite)
}

/// Covers the files' text and what they upload.
fn fingerprint(files: &[File], journeys: &[Journey]) -> String {
    let mut parts: Vec<String> = files
        .iter()
        .map(|file| format!("{} {} {}", file.name, file.hidden, hash::sha256(file.document.text())))
        .collect();
    for step in journeys.iter().flat_map(|journey| &journey.steps) {
        if let Action::Upload { files, .. } = &step.action {
            parts.extend(files.iter().map(|file| hash::sha256(std::fs::read(file).unwrap_or_default())));
        }
    }
    hash::sha256(parts.join("\n"))
}

fn refuse_duplicates<'a>(noun: &str, names: impl Iterator<Item = (&'a File, &'a Spanned<String>)>) -> Result<()> {
    let mut seen = HashMap::new();
    for (file, name) in names {
        if name.get_ref().trim().is_empty() {
            return Err(file.document.error(name.span(), format!("a {noun} needs a name")));
        }
        if let Some(Position { file: first, line }) = seen.insert(name.get_ref(), file.position(name)) {
            let message = format!("duplicate {noun} name `{}`; it is also at {first}:{line}", name.get_ref());
            return Err(file.document.error(name.span(), message));
        }
    }
    Ok(())
}

struct Flows<'a>(BTreeMap<&'a str, (&'a File, &'a WrittenFlow)>);

impl<'a> Flows<'a> {
    /// `open` holds the flows that are being spliced, outermost first. `uses` counts those spliced so far, since a flow
    /// that is empty adds no step to count.
    fn splice(
        &self,
        file: &File,
        written: &[Spanned<WrittenStep>],
        open: &mut Vec<&'a str>,
        uses: &mut usize,
    ) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for step in written {
            let mistake = |message: String| file.document.error(step.span(), message);
            match check::step(step.get_ref().clone(), &file.folder).map_err(mistake)? {
                Checked::Action(action) => steps.push(Step { action: *action, position: Some(file.position(step)) }),
                Checked::Use(name) => {
                    let Some((name, (home, flow))) = self.0.get_key_value(name.as_str()) else {
                        let known: Vec<&str> = self.0.keys().copied().collect();
                        return Err(mistake(format!("unknown flow `{name}`{}", did_you_mean(&name, &known))));
                    };
                    if open.contains(name) {
                        return Err(mistake(format!("the flow `{name}` uses itself: {} > {name}", open.join(" > "))));
                    }
                    if open.len() == DEEPEST_FLOW {
                        return Err(mistake(format!("flows may use each other only {DEEPEST_FLOW} deep")));
                    }
                    open.push(name);
                    *uses += 1;
                    steps.extend(self.splice(home, &flow.steps, open, uses)?);
                    open.pop();
                }
            }
            if steps.len().max(*uses) > MOST_STEPS {
                return Err(mistake(format!("with its flows, this has more than the limit of {MOST_STEPS} steps")));
            }
        }
        Ok(steps)
    }
}

impl File {
    fn parse(document: Document, path: &Path, name: String, hidden: bool) -> Result<File> {
        Ok(File {
            written: document.parse()?,
            document,
            name,
            folder: path.parent().unwrap_or(path).to_owned(),
            hidden,
        })
    }

    fn position<T>(&self, of: &Spanned<T>) -> Position {
        Position { file: self.name.clone(), line: self.document.line_of(of.span().start) }
    }

    fn journey(&self, written: &WrittenJourney, steps: Vec<Step>) -> Result<Journey> {
        if steps.is_empty() {
            return Err(self.document.error(written.name.span(), "this journey has no steps"));
        }
        Ok(Journey {
            name: written.name.get_ref().clone(),
            viewport: self.checked(&written.viewport, |sides| check::size(sides))?.unwrap_or(DEFAULT_VIEWPORT),
            clock: self.checked(&written.clock, clock)?,
            storage_state: self.checked(&written.storage_state, |file| check::existing_file(&self.folder, file))?,
            steps,
            hidden: self.hidden,
            position: Some(self.position(&written.name)),
        })
    }

    fn checked<T, U>(&self, value: &Option<Spanned<T>>, check: impl Fn(&T) -> Result<U, String>) -> Result<Option<U>> {
        let check = |value: &Spanned<T>| check(value.get_ref()).map_err(|why| self.document.error(value.span(), why));
        value.as_ref().map(check).transpose()
    }
}

/// Takes the time with or without quotes. With no zone it is UTC, as the page is.
fn clock(written: &toml::Value) -> Result<DateTime<Utc>, String> {
    let text = written.as_datetime().map(ToString::to_string).or(written.as_str().map(str::to_owned));
    let text = text.unwrap_or_default();
    let local = || text.parse::<NaiveDateTime>().or(text.parse::<NaiveDate>().map(Into::into));
    text.parse()
        .or_else(|_| local().map(|time| time.and_utc()))
        .map_err(|_| "write the time like \"2026-03-01T09:00:00Z\"".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mistake(steps: &str) -> String {
        let text = format!("[[journey]]\nname = \"a\"\nsteps = [\n  {steps},\n]\n");
        parse(&text, Path::new("a.toml")).unwrap_err().to_string()
    }

    #[test]
    fn a_mistake_shows_its_file_line_and_nearest_word() {
        assert_eq!(
            mistake(r#"{ clik = { text = "Go" } }"#),
            "a.toml:4:5: unknown key `clik`; did you mean `click`?\n 4 |   { clik = { text = \"Go\" } },\n   |     ^^^^"
        );
    }

    #[test]
    fn each_kind_of_wrong_step_is_named() {
        for (step, words) in [
            (r#"{ click = { role = "buton" } }"#, "did you mean `button`"),
            (r#"{ click = { lable = "Go" } }"#, "did you mean `label`"),
            (r#"{ click = { text = "a", css = "b" } }"#, "only one of"),
            (r#"{ click = { css = "a", name = "b" } }"#, "`name` only goes with `role`"),
            (r#"{ click = { css = "a", within = {} } }"#, "a locator needs one of"),
            (r#"{ click = { css = "a" }, dialog = "acept" }"#, "did you mean `accept`"),
            (r#"{ click = { css = "a" }, value = "b" }"#, "`click` does not take `value`"),
            (r#"{ click = { css = "a" }, modifiers = ["Shft"] }"#, "did you mean `Shift`"),
            (r#"{ drag = { css = "a" }, to = {} }"#, "a locator needs one of"),
            (r#"{ fill = { css = "a" } }"#, "`fill` needs `value`"),
            (r#"{ fill = { css = "a" }, value = 5 }"#, "put text in quotes"),
            (r#"{ goto = "/", reload = true }"#, "must be separate steps"),
            (r#"{ expect_text = "" }"#, "`expect_text` is empty"),
            (r#"{ expect_no_errors = false }"#, "can only be true"),
            (r#"{ expect_request = "/orders" }"#, "METHOD PATH"),
            (r#"{ resize = [1, 2, 3] }"#, "[width, height]"),
            (r#"{ upload = { css = "a" }, files = ["nowhere.png"] }"#, "no file nowhere.png"),
            (r#"{ use = "login" }"#, "unknown flow `login`"),
            ("{ goto = “/” }", "curly quotes"),
            ("{}", "no verb"),
        ] {
            let message = mistake(step);
            assert!(message.starts_with("a.toml:4:") && message.contains(words), "{step}: {message}");
        }
    }

    #[test]
    fn flows_may_neither_nest_nor_multiply_without_bound() {
        let chain = |count: usize, uses: usize| {
            let flow = |n: usize| {
                format!("[[flow]]\nname = 'f{n}'\nsteps = [{}]\n", format!("{{ use = 'f{}' }},", n + 1).repeat(uses))
            };
            let text = (0..count).map(flow).collect::<String>() + &format!("[[flow]]\nname = 'f{count}'\nsteps = []");
            parse(&text, Path::new("a.toml")).err().map(|error| error.to_string()).unwrap_or_default()
        };
        assert_eq!(chain(60, 1), "");
        assert!(chain(5000, 1).contains("only 64 deep"));
        assert!(chain(60, 2).contains("limit of 10000 steps"));
    }

    #[test]
    fn a_flow_keeps_its_own_lines_and_may_not_use_itself() {
        let text = "[[journey]]\nname = 'a'\nclock = 2026-03-01\nsteps = [{ use = 'open' }]\n[[flow]]\nname = 'open'\nsteps = [{ goto = '/' }]";
        let journey = parse(text, Path::new("a.toml")).unwrap().journeys.remove(0);
        assert_eq!(journey.steps[0].position.as_ref().unwrap().line, 7);
        assert_eq!(journey.clock.unwrap().to_rfc3339(), "2026-03-01T00:00:00+00:00");
        let cycle = parse(&text.replace("goto = '/'", "use = 'open'"), Path::new("a.toml")).unwrap_err();
        assert!(cycle.to_string().contains("uses itself: open > open"));
    }
}
