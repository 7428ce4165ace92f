//! The scripts that pages compiled, and which parts of them ran.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Setup, text};
use crate::browser::cdp::{Reply, Session};
use crate::data::evidence::ScriptCoverage;

const MOST_SCRIPTS: usize = 5000;

#[derive(Default)]
pub struct Scripts {
    /// The address of each script, by session and script id.
    urls: HashMap<(Arc<str>, String), String>,
    /// Each script's hash. Ids start again in a new process, so the address is part of the key.
    hashes: HashMap<(Arc<str>, String, String), String>,
    /// By address and hash. Asked for at once, since a script cannot be read when its page has gone.
    sources: BTreeMap<(String, String), Source>,
    readings: Vec<(Arc<str>, BoxFuture<'static, Reply>)>,
    /// How many of the readings were taken before the latest action.
    before_last_action: usize,
}

struct Source {
    short_url: String,
    source_map_url: Option<String>,
    text: BoxFuture<'static, Reply>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reading {
    script_id: String,
    url: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    ranges: Vec<Block>,
}

/// Offsets count UTF-16 units.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    start_offset: usize,
    end_offset: usize,
    count: u64,
}

impl Scripts {
    pub fn url(&self, session: &Session, script: &str) -> Option<&str> {
        self.urls.get(&(session.id.clone(), script.to_owned())).map(String::as_str)
    }

    /// Asks what has run since the last reading.
    pub fn read(&mut self, session: &Session) {
        if self.readings.len() < MOST_SCRIPTS {
            self.readings.push((session.id.clone(), session.send("Profiler.takePreciseCoverage", json!({})).boxed()));
        }
    }

    /// Sets the readings so far apart from those that an action is about to cause.
    pub fn note_action(&mut self) {
        self.before_last_action = self.readings.len();
    }

    pub(super) fn apply(&mut self, from: &Session, method: &str, params: &Value, setup: &Setup) {
        match method {
            "Debugger.scriptParsed" => self.add(from, params, setup),
            "Debugger.paused" => {
                if setup.options.coverage {
                    self.read(from);
                }
                from.post("Debugger.resume", json!({}));
            }
            _ => {}
        }
    }

    fn add(&mut self, from: &Session, script: &Value, setup: &Setup) {
        let (id, url, hash) = (text(&script["scriptId"]), text(&script["url"]), text(&script["hash"]));
        if url.is_empty() || self.urls.len() >= MOST_SCRIPTS {
            self.urls.remove(&(from.id.clone(), id.to_owned()));
            return;
        }
        let short_url = setup.base.shorten(url);
        self.urls.insert((from.id.clone(), id.to_owned()), short_url.clone());
        // A bundler's dev build names its modules itself, as in `webpack://`.
        let is_own = short_url.starts_with('/') || script["hasSourceURL"] == true;
        // Packages are most of what a dev server sends, and no edit goes there.
        if setup.options.coverage && is_own && !short_url.contains("node_modules") {
            self.hashes.insert((from.id.clone(), id.to_owned(), url.to_owned()), hash.to_owned());
            self.sources.entry((url.to_owned(), hash.to_owned())).or_insert_with(|| Source {
                short_url,
                source_map_url: script["sourceMapURL"].as_str().filter(|url| !url.is_empty()).map(str::to_owned),
                text: from.send("Debugger.getScriptSource", json!({ "scriptId": id })).boxed(),
            });
        }
    }

    /// Joins all the readings.
    pub async fn into_coverage(self) -> Vec<ScriptCoverage> {
        let mut executed: HashMap<(String, String), [Vec<Range<usize>>; 2]> = HashMap::new();
        for (index, (session, reply)) in self.readings.into_iter().enumerate() {
            let period = usize::from(index >= self.before_last_action);
            let Ok(mut reply) = reply.await else { continue };
            for reading in serde_json::from_value::<Vec<Reading>>(reply["result"].take()).unwrap_or_default() {
                let Some(hash) = self.hashes.get(&(session.clone(), reading.script_id, reading.url.clone())) else {
                    continue;
                };
                let blocks = reading.functions.into_iter().flat_map(|function| function.ranges).collect();
                executed.entry((reading.url, hash.clone())).or_default()[period].extend(ran(blocks));
            }
        }
        let mut coverage = Vec::new();
        for (key, Source { short_url, source_map_url, text: reply }) in self.sources {
            let Ok(reply) = reply.await else { continue };
            let source: Arc<str> = text(&reply["scriptSource"]).into();
            let [before, since] = executed.remove(&key).unwrap_or_default();
            let [executed, before_last_action, since_last_action] =
                [[&before[..], &since].concat(), before, since].map(|ranges| in_bytes(&source, merged(ranges)));
            let url = short_url;
            coverage.push(ScriptCoverage {
                url,
                source,
                source_map_url,
                executed,
                before_last_action,
                since_last_action,
            });
        }
        coverage
    }
}

/// The bytes of `source` that ran, by the `functions` of one reading from any V8.
pub fn executed_bytes(source: &str, functions: &Value) -> Option<Vec<Range<usize>>> {
    let functions = Vec::<Function>::deserialize(functions).ok()?;
    Some(in_bytes(source, merged(ran(functions.into_iter().flat_map(|function| function.ranges).collect()))))
}

/// Blocks nest, and the innermost one decides whether a place ran.
fn ran(mut blocks: Vec<Block>) -> Vec<Range<usize>> {
    blocks.sort_by_key(|block| (block.start_offset, std::cmp::Reverse(block.end_offset)));
    let end = Block { start_offset: usize::MAX, end_offset: usize::MAX, count: 0 };
    let (mut ranges, mut enclosing, mut at) = (Vec::new(), Vec::<Block>::new(), 0);
    for block in blocks.into_iter().chain([end]) {
        while let Some(&outer) = enclosing.last() {
            let until = outer.end_offset.min(block.start_offset);
            if outer.count > 0 && at < until {
                ranges.push(at..until);
            }
            at = at.max(until);
            if outer.end_offset > block.start_offset {
                break;
            }
            enclosing.pop();
        }
        at = block.start_offset;
        enclosing.push(block);
    }
    ranges
}

/// The same places as sorted, disjoint ranges.
pub fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}

/// Turns sorted, disjoint ranges of UTF-16 units into ranges of bytes.
fn in_bytes(source: &str, ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let (mut characters, mut units, mut bytes) = (source.chars(), 0, 0);
    let mut advance = |offset: usize| {
        while units < offset
            && let Some(character) = characters.next()
        {
            units += character.len_utf16();
            bytes += character.len_utf8();
        }
        bytes
    };
    ranges.into_iter().map(|range| advance(range.start)..advance(range.end)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_block_decides_what_ran() {
        let block = |start_offset, end_offset, count| Block { start_offset, end_offset, count };
        let blocks = vec![block(0, 100, 1), block(10, 50, 0), block(20, 30, 2), block(60, 70, 3), block(90, 100, 0)];
        assert_eq!(merged(ran(blocks)), [0..10, 20..30, 50..90]);
    }

    #[test]
    fn offsets_become_bytes() {
        assert_eq!(in_bytes("é🚀ab", vec![1..3, 4..5]), [2..6, 7..8]);
    }
}
