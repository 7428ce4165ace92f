//! Drag and drop, for pages that follow the mouse themselves and for those that use the browser's own dragging.

use chromiumoxide::cdp::browser_protocol::input::DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased};
use chromiumoxide::cdp::browser_protocol::input::{DispatchMouseEventParams, MouseButton};
use serde_json::{Value, json};

use super::Tab;
use super::engine::World;
use super::obstruction::Attempt;
use super::pointer::{Point, mouse_event};
use crate::data::journey::Locator;

/// Many libraries begin a drag on one move, and look for its target on the next.
const MOVES: u8 = 3;

impl Tab {
    pub(super) async fn drag(&mut self, source: &Locator, target: &Locator, round: usize) -> Attempt {
        self.ready(target, &["visible"]).await?;
        let scope = self.ready(source, &["visible"]).await?;
        let from = self.aim(&scope, None, round).await?;
        scope.world.call::<()>("watchDragging", ()).await?;
        let session = self.page().session;
        self.context.state().dragged = None;
        // The system would take the drag over, and it has no mouse to follow.
        session.send("Input.setInterceptDrags", json!({ "enabled": true })).await?;
        session.call(mouse_event(MouseMoved, from, 0)).await?;
        session.call(mouse_event(MousePressed, from, 1)).await?;
        let outcome = self.carry(&scope.world, from, target, round).await;
        if outcome.is_err() {
            session.order(mouse_event(MouseReleased, from, 1));
        }
        session.post("Input.setInterceptDrags", json!({ "enabled": false }));
        outcome
    }

    /// Takes the pressed mouse to the target, and lets go.
    async fn carry(&mut self, source: &World, from: Point, target: &Locator, round: usize) -> Attempt {
        let scope = self.ready(target, &["visible"]).await?;
        let (to, session) = (self.aim(&scope, None, round).await?, self.page().session);
        for share in (1..=MOVES).map(|number| f64::from(number) / f64::from(MOVES)) {
            let at = Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
            let moved = mouse_event(MouseMoved, at, 0);
            session
                .call(DispatchMouseEventParams { button: Some(MouseButton::Left), buttons: Some(1), ..moved })
                .await?;
            if source.call("isDragging", ()).await? {
                let data = self.dragged_data().await;
                // From here on the page may leave, and must not be dropped on again for that.
                for kind in ["dragEnter", "dragOver", "drop"] {
                    let event = json!({ "type": kind, "x": to.x, "y": to.y, "data": data });
                    let _ = session.send("Input.dispatchDragEvent", event).await;
                }
                return Ok(());
            }
        }
        let _ = session.call(mouse_event(MouseReleased, to, 1)).await;
        Ok(())
    }

    async fn dragged_data(&self) -> Value {
        let mut changes = self.context.changes();
        loop {
            if let Some(data) = self.context.state().dragged.take() {
                return data;
            }
            let _ = changes.changed().await;
        }
    }
}
