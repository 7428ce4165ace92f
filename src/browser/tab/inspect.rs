//! Evidence that takes DevTools itself: an element's listeners, and pictures.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use chromiumoxide::cdp::browser_protocol::page::CaptureScreenshotParams;
use futures::future::join_all;
use serde_json::{Value, json};

use super::Tab;
use super::engine::World;
use super::obstruction::{Attempt, Obstruction};
use crate::base::redact;
use crate::browser::cdp::Session;
use crate::browser::clip;
use crate::data::evidence::{CodeLocation, Element, Listener, Picture};

const EVENT_PATH: &str = include_str!("../page/listeners.js");
const DEV_BADGES: &str = include_str!("../page/badges.js");
const LONGEST_TEXT: usize = 500;
const MOST_LISTENERS: usize = 60;

impl Tab {
    /// With diagnostics, records the engine's subject as the step's element. An action may remove it, so this is first.
    pub(super) async fn note_element(&mut self, world: &World) {
        if self.options().diagnostics {
            self.current.element = self.inspect(world).await.ok().flatten();
        }
    }

    pub(super) async fn inspect(&self, world: &World) -> Attempt<Option<Element>> {
        let Some(element) = world.call::<Option<Element>>("describeSubject", ()).await? else { return Ok(None) };
        let listeners = self.listeners(world).await.unwrap_or_default();
        Ok(Some(Element { listeners, ..self.tidy(element) }))
    }

    /// Masks and cuts what the page said of an element.
    pub(super) fn tidy(&self, element: Element) -> Element {
        Element {
            attributes: element
                .attributes
                .into_iter()
                .map(|(name, value)| (name, clip(&value, LONGEST_TEXT)))
                .collect(),
            text: clip(&element.text, LONGEST_TEXT),
            url: clip(&self.setup.base.shorten(&element.url), LONGEST_TEXT),
            ancestors: element.ancestors.into_iter().map(|ancestor| self.tidy(ancestor)).collect(),
            ..element
        }
    }

    async fn listeners(&self, world: &World) -> Attempt<Vec<Listener>> {
        let session = &world.session;
        // Listeners belong to a world, so the element is looked up again in the page's own.
        let node = json!({ "backendNodeId": world.subject_node().await?["backendNodeId"], "objectGroup": "listeners" });
        let element = session.send("DOM.resolveNode", node).await?;
        let function = format!("function () {{ {EVENT_PATH}\nreturn eventPath(this) }}");
        let call =
            json!({ "objectId": element["object"]["objectId"], "functionDeclaration": function, "silent": true });
        let path = session.send("Runtime.callFunctionOn", call).await?;
        let path = json!({ "objectId": path["result"]["objectId"], "ownProperties": true });
        let path = session.send("Runtime.getProperties", path).await?;
        let stops = path["result"].as_array().into_iter().flatten().filter(|stop| stop["enumerable"] == true);
        let found = join_all(stops.map(|stop| self.listeners_at(session, stop)).collect::<Vec<_>>()).await;
        session.post("Runtime.releaseObjectGroup", json!({ "objectGroup": "listeners" }));
        let mut listeners: Vec<Listener> = found.into_iter().flatten().flatten().collect();
        listeners.sort_by_key(|listener| listener.distance);
        listeners.truncate(MOST_LISTENERS);
        Ok(listeners)
    }

    /// `stop` is a property of what page/listeners.js returns.
    async fn listeners_at(&self, session: &Session, stop: &Value) -> Attempt<Vec<Listener>> {
        let name = stop["name"].as_str().unwrap_or_default();
        let (distance, event) = name.split_once(' ').unwrap_or((name, ""));
        let listener = |event: &str, place: &Value, handler: &Value| {
            let url = self.context.state().scripts.url(session, place["scriptId"].as_str()?)?.to_owned();
            let (line, column) =
                (place["lineNumber"].as_u64()? as usize + 1, place["columnNumber"].as_u64()? as usize + 1);
            let function = function_name(handler["description"].as_str().unwrap_or_default());
            let location = CodeLocation { url, line, column, function };
            Some(Listener { event: event.to_owned(), distance: distance.parse().ok()?, location })
        };
        let object = json!({ "objectId": stop["value"]["objectId"], "ownProperties": true });
        if event.is_empty() {
            let found = session.send("DOMDebugger.getEventListeners", object).await?;
            let found = found["listeners"].as_array().into_iter().flatten();
            return Ok(found.filter_map(|it| listener(it["type"].as_str()?, it, &it["handler"])).collect());
        }
        let function = session.send("Runtime.getProperties", object).await?;
        let mut internals = function["internalProperties"].as_array().into_iter().flatten();
        let place = internals.find(|property| property["name"] == "[[FunctionLocation]]");
        Ok(place.and_then(|place| listener(event, &place["value"]["value"], &stop["value"])).into_iter().collect())
    }

    /// A picture of the viewport, with every element that shows a secret greyed out.
    pub(super) async fn screenshot(&self) -> Attempt<Picture> {
        let frames: Vec<String> = self.context.state().pages.frames.keys().cloned().collect();
        let frames = if redact::is_active() { frames } else { Vec::new() };
        let concealing =
            frames.iter().map(|frame| tokio::time::timeout(Duration::from_secs(5), self.conceal_secrets(frame)));
        let concealed = join_all(concealing.collect::<Vec<_>>()).await;
        let capture = CaptureScreenshotParams { optimize_for_speed: Some(true), ..Default::default() };
        // No picture is better than one that may show a secret.
        let is_safe = concealed.iter().all(|outcome| matches!(outcome, Ok(Ok(_))));
        let has_badges = self.hide_dev_badges(true).await;
        let captured = if is_safe { Some(self.page().session.call(capture).await) } else { None };
        if has_badges {
            self.hide_dev_badges(false).await;
        }
        for world in concealed.into_iter().flatten().flatten().flatten() {
            let _ = world.call::<()>("revealTexts", ()).await;
        }
        let encoded = captured.ok_or_else(Obstruction::between_documents)??.data;
        let png = BASE64.decode(AsRef::<str>::as_ref(&encoded)).map_err(|_| Obstruction::between_documents())?;
        Ok(Picture { file: None, png: Arc::new(png) })
    }

    /// Returns whether the page has any.
    async fn hide_dev_badges(&self, is_hidden: bool) -> bool {
        let script = format!("(() => {{ {DEV_BADGES}\nreturn hideDevBadges({is_hidden}) }})()");
        let answer =
            self.page().session.send("Runtime.evaluate", json!({ "expression": script, "silent": true })).await;
        answer.is_ok_and(|answer| answer["result"]["value"] == true)
    }

    /// Returns the frame's engine if it had any to conceal.
    async fn conceal_secrets(&self, frame: &str) -> Attempt<Option<World>> {
        let world = self.engine_in(frame).await?;
        let texts: Vec<String> = world.call("shownTexts", ()).await?;
        let secret: Vec<usize> = (0..texts.len()).filter(|index| redact::holds_secret(&texts[*index])).collect();
        if secret.is_empty() {
            return Ok(None);
        }
        world.call::<()>("concealTexts", (secret,)).await?;
        Ok(Some(world))
    }
}

/// The name in a function's source, if it is a declaration.
fn function_name(source: &str) -> String {
    let declaration = source.trim_start_matches("async ").strip_prefix("function ").unwrap_or_default();
    declaration.trim_start().chars().take_while(|c| c.is_alphanumeric() || "_$".contains(*c)).take(200).collect()
}
