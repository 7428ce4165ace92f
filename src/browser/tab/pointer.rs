//! Clicking, hovering and checking, with real mouse events.

use chromiumoxide::cdp::browser_protocol::input::{DispatchMouseEventParams, DispatchMouseEventType, MouseButton};
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::Tab;
use super::engine::Scope;
use super::obstruction::{About, Attempt, Obstruction, Stop};
use crate::data::evidence::FailureKind;
use crate::data::journey::Locator;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Checked {
    matches: bool,
    #[serde(default)]
    is_radio: bool,
}

impl Tab {
    /// Moves the mouse to the target and clicks it `clicks` times, which may be none.
    pub(super) async fn click(
        &mut self,
        target: &Locator,
        position: Option<[f64; 2]>,
        clicks: i64,
        round: usize,
    ) -> Attempt {
        let states: &[&str] = if clicks == 0 { &["visible"] } else { &["visible", "enabled"] };
        let scope = self.ready(target, states).await?;
        let point = self.aim(&scope, position, round).await?;
        scope.world.call::<()>("guard", (if clicks == 0 { "hover" } else { "mouse" },)).await?;
        let session = self.page().session;
        // Sent together, the events need not each wait for a frame.
        let acknowledged: Vec<_> = mouse_events(point, clicks).map(|event| session.call(event)).collect();
        join_all(acknowledged).await;
        // From here on only a swallowed click may be tried again. A document that has gone was clicked.
        match scope.world.call::<()>("unguard", ()).await {
            Err(Stop::Obstructed(obstruction)) if obstruction.about == About::Nothing => Ok(()),
            outcome => outcome,
        }
    }

    /// The point of the page at which the mouse reaches the scope's subject.
    async fn aim(&self, scope: &Scope, position: Option<[f64; 2]>, round: usize) -> Attempt<Point> {
        // Another's browser may drop input that comes before the first frame.
        let is_still = self.current.began_still && self.is_local;
        let alignment = if scope.outer.is_empty() { 0 } else { round.min(3) };
        let mut point: Point = scope.world.call("aim", (position, is_still, alignment)).await?;
        for outer in scope.outer.iter().rev() {
            point = outer.call("throughFrame", (point,)).await?;
        }
        if scope.outer.iter().any(|outer| outer.session.id != scope.world.session.id) {
            self.wait_for_routing(scope, point).await?;
        }
        Ok(point)
    }

    /// The browser routes input to another process's frame by what it last drew, which lags behind the page.
    async fn wait_for_routing(&self, scope: &Scope, point: Point) -> Attempt {
        scope.world.call::<bool>("pointerArrived", ()).await?;
        for _ in 0..30 {
            self.page().session.call(mouse_event(DispatchMouseEventType::MouseMoved, point, 0)).await?;
            if scope.world.call("pointerArrived", ()).await? {
                break;
            }
        }
        Ok(())
    }

    pub(super) async fn set_checked(&mut self, target: &Locator, wanted: bool, round: usize) -> Attempt {
        let world = self.ready(target, &[]).await?.world;
        let before: Checked = world.call("checkedState", ()).await?;
        if before.matches == wanted {
            return Ok(());
        }
        if before.is_radio && !wanted {
            let why = "is a radio button, which only checking another can uncheck";
            return Err(Obstruction::target(FailureKind::Mismatch, why).fatal().into());
        }
        self.click(target, None, 1, round).await?;
        self.acted = Instant::now();
        self.catch_up().await;
        if world.call::<Checked>("checkedState", ()).await?.matches == wanted {
            return Ok(());
        }
        let (expected, actual) = if wanted { ("checked", "unchecked") } else { ("unchecked", "checked") };
        let why = format!("is still {actual} after a click");
        Err(Obstruction::target(FailureKind::Mismatch, why).comparing(expected, actual).fatal().into())
    }
}

fn mouse_events(point: Point, clicks: i64) -> impl Iterator<Item = DispatchMouseEventParams> {
    use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased};
    let presses = (1..=clicks).flat_map(|count| [(MousePressed, count), (MouseReleased, count)]);
    [(MouseMoved, 0)].into_iter().chain(presses).map(move |(kind, count)| mouse_event(kind, point, count))
}

fn mouse_event(kind: DispatchMouseEventType, Point { x, y }: Point, count: i64) -> DispatchMouseEventParams {
    let is_down = kind == DispatchMouseEventType::MousePressed;
    DispatchMouseEventParams {
        button: Some(if count > 0 { MouseButton::Left } else { MouseButton::None }),
        buttons: Some(is_down.into()),
        click_count: Some(count),
        force: Some(if is_down { 0.5 } else { 0.0 }),
        ..DispatchMouseEventParams::new(kind, x, y)
    }
}
