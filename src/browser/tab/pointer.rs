//! Clicking, hovering and checking, with real mouse events.

use chromiumoxide::cdp::browser_protocol::input::{DispatchMouseEventParams, DispatchMouseEventType, MouseButton};
use futures::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::Tab;
use super::engine::Scope;
use super::obstruction::{About, Attempt, Obstruction, Stop};
use crate::data::evidence::FailureKind;
use crate::data::journey::{Locator, Modifier};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// What the mouse does once it is on its target.
pub struct Clicks<'a> {
    /// None at all is a hover.
    pub count: i64,
    pub position: Option<[f64; 2]>,
    pub modifiers: &'a [Modifier],
}

impl Clicks<'_> {
    pub fn plain(count: i64) -> Self {
        Clicks { count, position: None, modifiers: &[] }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Checked {
    matches: bool,
    #[serde(default)]
    is_radio: bool,
}

impl Tab {
    pub(super) async fn click(&mut self, target: &Locator, clicks: Clicks<'_>, round: usize) -> Attempt {
        let states: &[&str] = if clicks.count == 0 { &["visible"] } else { &["visible", "enabled"] };
        let scope = self.ready(target, states).await?;
        let point = self.aim(&scope, clicks.position, round).await?;
        scope.world.call::<()>("guard", (if clicks.count == 0 { "hover" } else { "mouse" },)).await?;
        let session = self.page().session;
        let (presses, releases) = self.holding(clicks.modifiers)?;
        let modifiers = presses.last().and_then(|key| key.modifiers);
        presses.into_iter().for_each(|key| session.order(key));
        // Sent together, the events need not each wait for a frame.
        let events = mouse_events(point, clicks.count).map(|event| DispatchMouseEventParams { modifiers, ..event });
        join_all(events.map(|event| session.call(event)).collect::<Vec<_>>()).await;
        join_all(releases.into_iter().map(|key| session.call(key)).collect::<Vec<_>>()).await;
        // From here on only a swallowed click may be tried again. A document that has gone was clicked.
        match scope.world.call::<()>("unguard", ()).await {
            Err(Stop::Obstructed(obstruction)) if obstruction.about == About::Nothing => Ok(()),
            outcome => outcome,
        }
    }

    /// The point of the page at which the mouse reaches the scope's subject.
    pub(super) async fn aim(&self, scope: &Scope, position: Option<[f64; 2]>, round: usize) -> Attempt<Point> {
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
        self.click(target, Clicks::plain(1), round).await?;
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

pub fn mouse_event(kind: DispatchMouseEventType, Point { x, y }: Point, count: i64) -> DispatchMouseEventParams {
    let is_down = kind == DispatchMouseEventType::MousePressed;
    DispatchMouseEventParams {
        button: Some(if count > 0 { MouseButton::Left } else { MouseButton::None }),
        buttons: Some(is_down.into()),
        click_count: Some(count),
        force: Some(if is_down { 0.5 } else { 0.0 }),
        ..DispatchMouseEventParams::new(kind, x, y)
    }
}
