//! Calls into the scripts of `page`, in whichever frame a locator names.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Tab;
use super::obstruction::{Attempt, Obstruction};
use crate::browser::cdp::{Reply, Session};
use crate::browser::context::Pages;
use crate::data::evidence::FailureKind;
use crate::data::journey::Locator;

const ENGINE: &str = concat!(
    "(() => { 'use strict'; if (globalThis.proofloop?.call) return;\n",
    include_str!("../vendor/injected.min.js"),
    include_str!("../page/locate.js"),
    include_str!("../page/clip.js"),
    include_str!("../page/expect.js"),
    include_str!("../page/act.js"),
    include_str!("../page/explain.js"),
    include_str!("../page/engine.js"),
    "})()",
);

/// One JavaScript world of one document.
#[derive(Clone)]
pub struct World {
    pub session: Session,
    pub id: String,
}

/// The document that a locator searches.
pub struct Scope {
    pub world: World,
    /// The documents around it, outermost first. In each, the iframe is the engine's subject.
    pub outer: Vec<World>,
    pub is_visible: bool,
}

impl World {
    /// Sends the expression at once, and waits for the promise that it may give.
    pub fn run(&self, expression: &str, by_value: bool) -> impl Future<Output = Reply> + use<> {
        let params = json!({
            "expression": expression,
            "uniqueContextId": self.id,
            "returnByValue": by_value,
            "awaitPromise": true,
            "silent": true,
        });
        self.session.send("Runtime.evaluate", params)
    }

    pub async fn evaluate(&self, expression: &str) -> Attempt<Value> {
        let mut reply = self.run(expression, true).await?;
        if let Some(details) = reply.get("exceptionDetails") {
            let thrown = details["exception"]["description"].as_str().unwrap_or_default();
            tracing::debug!("a page script failed: {}", crate::browser::clip(thrown, 500));
            return Err(Obstruction::between_documents().into());
        }
        Ok(reply["result"]["value"].take())
    }

    /// Calls a method of page/engine.js with a tuple of arguments.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        arguments: impl Serialize,
    ) -> impl Future<Output = Attempt<T>> + Send {
        let arguments = Some(json!(arguments)).filter(Value::is_array).unwrap_or(json!([]));
        let expression = format!("proofloop.call({}, {arguments})", json!(method));
        async move {
            let mut outcome = self.evaluate(&expression).await?;
            let unreadable = |_| Obstruction::between_documents();
            match outcome.get_mut("obstruction") {
                Some(found) => Err(serde_json::from_value(found.take()).unwrap_or_else(unreadable).into()),
                None => Ok(serde_json::from_value(outcome["value"].take()).map_err(unreadable)?),
            }
        }
    }

    /// The DevTools node of the element that the engine last found.
    pub async fn subject_node(&self) -> Attempt<Value> {
        let object = self.run("proofloop.subject.target", false).await?;
        let object = json!({ "objectId": object["result"]["objectId"] });
        Ok(self.session.send("DOM.describeNode", object).await?["node"].take())
    }
}

impl Tab {
    pub(super) async fn main_world(&self) -> Attempt<World> {
        self.engine_in(&self.page().id).await
    }

    /// The engine of a frame. It is loaded on first use, so that frames which no step enters cost nothing.
    pub(super) async fn engine_in(&self, frame_id: &str) -> Attempt<World> {
        let lacking = {
            let state = self.context.state();
            let frame = state.pages.frames.get(frame_id).ok_or_else(Obstruction::between_documents)?;
            frame.engine_world.is_none().then(|| frame.session.clone())
        };
        if let Some(session) = lacking {
            let world = json!({ "frameId": frame_id, "worldName": Pages::ENGINE_WORLD });
            session.send("Page.createIsolatedWorld", world).await?;
        }
        let mut state = self.context.state();
        let frame = state.pages.frames.get_mut(frame_id).ok_or_else(Obstruction::between_documents)?;
        let id = frame.engine_world.clone().ok_or_else(Obstruction::between_documents)?;
        if !std::mem::replace(&mut frame.has_engine, true) {
            frame.session.post("Runtime.evaluate", json!({ "expression": ENGINE, "uniqueContextId": id }));
        }
        Ok(World { session: frame.session.clone(), id })
    }

    /// Goes down through the frames that a locator names.
    pub(super) async fn enter(&mut self, locator: &Locator) -> Attempt<Scope> {
        let mut scope = Scope { world: self.main_world().await?, outer: Vec::new(), is_visible: true };
        let chain = std::iter::successors(Some(locator), |inner| inner.within.as_deref());
        for selector in chain.filter_map(|link| link.frame.clone()).collect::<Vec<_>>() {
            let iframe = Locator { css: Some(selector), ..Locator::default() };
            self.current.sought = Some((scope.world.clone(), iframe.clone()));
            scope.world.call::<()>("ready", (&iframe, [""; 0], true)).await?;
            scope.is_visible &= scope.world.call::<bool>("isSubjectVisible", ()).await?;
            let node = scope.world.subject_node().await?;
            if !["iframe", "frame"].contains(&node["localName"].as_str().unwrap_or_default()) {
                return Err(Obstruction::target(FailureKind::Mismatch, "is not an iframe").fatal().into());
            }
            let frame = node["frameId"].as_str().filter(|id| self.context.state().pages.frames.contains_key(*id));
            let frame = frame.ok_or_else(|| Obstruction::target(FailureKind::NotFound, "has no document yet"))?;
            let inner = self.engine_in(frame).await?;
            scope.outer.push(std::mem::replace(&mut scope.world, inner));
        }
        self.current.sought = Some((scope.world.clone(), locator.clone()));
        Ok(scope)
    }

    /// Finds the one element that a locator matches, in the given states.
    pub(super) async fn ready(&mut self, locator: &Locator, states: &[&str]) -> Attempt<Scope> {
        let scope = self.enter(locator).await?;
        scope.world.call::<()>("ready", (locator, states, scope.is_visible)).await?;
        self.note_element(&scope.world).await;
        Ok(scope)
    }
}
