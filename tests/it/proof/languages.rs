//! Translating an app's words and names changes no verdict.

use super::*;

const MARKUP: &str = "<meta charset=utf-8><input type=number aria-label=@Seats><button>@Book</button><p></p>";
const SCRIPT: &str = "const @limit = 4;
let @bookings;
$('button').onclick = () => {
  const @seats = Number($('input').value);
  if (@seats > @limit) return $('p').replaceChildren('@TooMany');
  @bookings.push(@seats);
  localStorage.@bookings = @bookings;
  $('p').replaceChildren('@Done');
};";
const STEPS: &str =
    "{ fill = { label = '@Seats' }, value = '2' }, { click = { text = '@Book' } }, { expect_text = '@Done' }";
const SLOTS: [&str; 7] = ["@Seats", "@Book", "@TooMany", "@Done", "@limit", "@bookings", "@seats"];

fn verdicts_in(words: [&str; 7]) {
    let say = |text: &str| SLOTS.iter().zip(words).fold(text.to_owned(), |text, (slot, word)| text.replace(slot, word));
    let project = page(&say(MARKUP), &say(SCRIPT), &say(STEPS));
    let patched = |find, replacement| verify(&project, &[("app.js", &say(find), &say(replacement))]);

    patched("let @bookings;", "const @bookings = [];").is_proved();
    patched("@bookings.push(@seats);", "try { @bookings.push(@seats); } catch {}")
        .is_refused_by("vary-patch", "still happens");
    patched("@limit = 4;\nlet @bookings;", "@limit = Infinity;\nconst @bookings = [];")
        .is_refused_by("vary-journey", "refused no longer is");
}

#[test]
fn in_english_that_sounds_like_a_complaint() {
    verdicts_in(["Seats", "Book", "Thank you, but no", "Please check your inbox", "MAX", "bookings", "seats"]);
}

#[test]
#[ignore = "slow"]
fn in_spanish() {
    verdicts_in(["Plazas", "Reservar", "Demasiadas", "Revise su correo", "TOPE", "reservas", "plazas"]);
}

#[test]
fn in_japanese() {
    verdicts_in(["座席数", "予約する", "多すぎます", "メールをご確認ください", "上限", "予約", "席"]);
}
