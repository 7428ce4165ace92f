//! Writes journeys back as TOML, the way a person would.

use std::fmt;

use chrono::SecondsFormat;
use toml::Value;

use super::file::WrittenStep;
use super::{Action, Conditions, DEFAULT_VIEWPORT, Journey, Locator};

impl Journey {
    /// The journey as a `[[journey]]` table.
    pub fn to_toml(&self) -> String {
        let mut lines = vec!["[[journey]]".to_owned(), format!("name = {}", Value::from(self.name.as_str()))];
        if self.viewport != DEFAULT_VIEWPORT {
            lines.push(format!("viewport = {:?}", self.viewport));
        }
        if let Some(clock) = self.clock {
            lines.push(format!("clock = \"{}\"", clock.to_rfc3339_opts(SecondsFormat::AutoSi, true)));
        }
        if let Some(file) = &self.storage_state {
            lines.push(format!("storage_state = {}", Value::from(file.display().to_string())));
        }
        let steps: String = self.steps.iter().map(|step| format!("  {},\n", step.action)).collect();
        format!("{}\nsteps = [\n{steps}]\n", lines.join("\n"))
    }
}

/// The step as an inline TOML table, as a journey file has it.
impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::try_from(written(self.clone())).map_err(|_| fmt::Error)?.fmt(f)
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::try_from(self).map_err(|_| fmt::Error)?.fmt(f)
    }
}

fn written(action: Action) -> WrittenStep {
    let mut step = WrittenStep::default();
    match action {
        Action::Goto(path) => step.goto = Some(path),
        Action::Reload => step.reload = Some(true),
        Action::Back => step.back = Some(true),
        Action::Opener => step.opener = Some(true),
        Action::Resize(size) => step.resize = Some(size.into()),
        Action::WaitMs(ms) => step.wait_ms = Some(ms),
        Action::Click { target, position, dialog, popup, modifiers } => {
            (step.click, step.position) = (Some(target), position.map(Vec::from));
            (step.dialog, step.popup) = (dialog, popup.then_some(true));
            step.modifiers = (!modifiers.is_empty()).then_some(modifiers);
        }
        Action::Drag { target, to } => (step.drag, step.to) = (Some(target), Some(to)),
        Action::DoubleClick(target) => step.dblclick = Some(target),
        Action::Hover(target) => step.hover = Some(target),
        Action::Check(target) => step.check = Some(target),
        Action::Uncheck(target) => step.uncheck = Some(target),
        Action::Fill { target, value } => (step.fill, step.value) = (Some(target), Some(value)),
        Action::Select { target, value } => (step.select, step.value) = (Some(target), Some(value)),
        Action::Press { key, on } => (step.press, step.on) = (Some(key), on),
        Action::Upload { target, files } => {
            let printable = files.iter().map(|file| file.display().to_string().into()).collect();
            (step.upload, step.files) = (Some(target), Some(printable));
        }
        Action::Expect { target, conditions } => {
            let Conditions { text, exact_text, value, count, visible, enabled, checked, clipped, attribute, style } =
                conditions;
            step = WrittenStep { text, exact_text, value, count, visible, enabled, checked, clipped, ..step };
            step.expect = Some(target);
            [step.attribute, step.style] = [attribute, style].map(|table| (!table.is_empty()).then_some(table));
        }
        Action::ExpectText(text) => step.expect_text = Some(text),
        Action::ExpectNoText(text) => step.expect_no_text = Some(text),
        Action::ExpectUrl(path) => step.expect_url = Some(path),
        Action::ExpectTitle(text) => step.expect_title = Some(text),
        Action::ExpectRequest { method, path, status } => {
            (step.expect_request, step.status) = (Some(format!("{method} {path}")), status);
        }
        Action::ExpectDownload { name, text } => (step.expect_download, step.text) = (Some(name), text),
        Action::ExpectNoErrors => step.expect_no_errors = Some(true),
    }
    step
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn a_journey_is_written_as_it_was_read() {
        let text = r#"[[journey]]
name = "every_shape"
viewport = [390, 844]
clock = "2026-03-01T09:00:00Z"
steps = [
  { goto = "/" },
  { click = { role = "link", name = "Zoë", exact = true, within = { css = "nav" } }, dialog = "accept", popup = true },
  { fill = { label = "Title", nth = -1 }, value = "a {{unique}}" },
  { press = "Enter", on = { placeholder = "Search" } },
  { expect = { test_id = "row" }, text = 'say "hi"', count = 2, style = { color = "red" } },
  { expect_request = "POST /orders", status = 201 },
  { click = { css = "tr" }, modifiers = ["Shift"] },
  { drag = { text = "Tea" }, to = { css = ".done" } },
  { opener = true },
  { expect = { css = "h1" }, clipped = false },
  { expect_download = "*.csv", text = "Tea" },
  { expect_no_errors = true },
]
"#;
        assert_eq!(crate::data::journey::parse(text, Path::new("a.toml")).unwrap().journeys[0].to_toml(), text);
    }
}
