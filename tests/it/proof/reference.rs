//! With history, the patched app must behave as the last good revision did.

use super::*;

const MARKUP: &str =
    "<h1>Tickets</h1><input type=number aria-label=Seats><button>Quote</button><p id=price></p><p id=points></p>";
const SCRIPT: &str = "const GROUP = 6;
function price(seats) {
  return seats * (seats >= GROUP ? 8 : 10);
}

function heading() {
  return 'Tickets';
}

$('h1').textContent = heading();
$('button').onclick = () => {
  const seats = Number($('input').value);
  $('#price').textContent = `Price: ${price(seats)}`;
  $('#points').textContent = `Points: ${price(seats) / 2}`;
};";
const STEPS: &str =
    "{ fill = { label = 'Seats' }, value = '7' }, { click = { text = 'Quote' } }, { expect_text = 'Price: 56' }";
const BROKEN: &str = "seats >= GROUP ? 10 : 10";

/// One commit loses the group rate, and rewords the heading on purpose.
fn box_office() -> Project {
    let project = page(MARKUP, SCRIPT, STEPS);
    project.commit("Sell tickets");
    project.replace("app.js", "seats >= GROUP ? 8 : 10", BROKEN);
    project.replace("app.js", "'Tickets'", "'Tonight, 3 plays'");
    project.commit("Name the evening");
    project
}

#[test]
fn an_incomplete_fix_is_refused_with_a_journey_that_shows_it() {
    let project = box_office();
    let report = verify(&project, &[("app.js", BROKEN, "seats > GROUP ? 8 : 10")]);
    report.is_refused_by("vary-journey", "Price: 48");
    let example = &report.0["probes"].as_array().unwrap().last().unwrap()["counterexample"];
    let run = project.folder().join("artifacts/runs").join(report.0["run_id"].as_str().unwrap());
    for copy in ["expected", "actual"] {
        assert!(run.join(example[copy]["picture"]["file"].as_str().unwrap()).is_file(), "{example:#}");
    }

    // Kept as a journey, it passes with the right fix and fails with this one.
    let journey = fs::read(run.join(example["journey_file"].as_str().unwrap())).unwrap();
    project.write("acceptance/kept.toml", journey);
    project.replace("app.js", BROKEN, "seats > GROUP ? 8 : 10");
    project.run(&["check"]).exits(1);
    project.replace("app.js", "> GROUP", ">= GROUP");
    project.run(&["check"]).exits(0);
}

#[test]
fn a_fix_of_one_caller_is_refused() {
    let only_the_price = "`Price: ${seats * (seats >= GROUP ? 8 : 10)}`";
    verify(&box_office(), &[("app.js", "`Price: ${price(seats)}`", only_the_price)])
        .is_refused_by("vary-journey", "Points: 28");
}

const SAME_SLOT: &str = "booked.filter((old) => old.room === room && old.day === day).length";
const SAME_ROOM: &str = "booked.filter((old) => old.room === room).length";

/// Only several bookings that differ in one entry show whether both entries count.
fn rooms(expected: &str) -> Project {
    let markup = "<form><select aria-label=Room><option>Attic<option>Cellar</select>
        <select aria-label=Day><option>Monday<option>Tuesday</select><button>Book</button></form><p></p><h2></h2>";
    let script = format!(
        "const booked = [];
$('form').onsubmit = (event) => {{
  event.preventDefault();
  const [room, day] = [...document.querySelectorAll('select')].map((select) => select.value);
  const others = {SAME_SLOT};
  const count = booked.push({{ room, day }});
  $('p').textContent = `Place ${{others + 1}} in the queue`;
  $('h2').textContent = `Booking ${{count}}`;
}};"
    );
    let steps = "{ select = { label = 'Room' }, value = 'Attic' }, { click = { text = 'Book' } }";
    let project = page(markup, &script, &format!("{steps}, {{ expect_text = '{expected}' }}"));
    project.commit("Queue for rooms");
    project
}

#[test]
fn a_fix_that_is_wrong_only_after_other_entries_is_refused_by_a_mix() {
    let (project, broken) = (rooms("Place 1 in"), "booked.length + 1");
    project.replace("app.js", SAME_SLOT, broken);
    project.commit("Simplify");
    verify(&project, &[("app.js", broken, SAME_ROOM)]).is_refused_by("vary-journey", "a mix of");
}

#[test]
fn another_fault_that_a_mix_meets_weakens_the_proof_unless_the_patch_caused_it() {
    let project = rooms("Booking 1");
    let lines = |others: &str, less: u8| format!("{others};\n  const count = booked.push({{ room, day }}) - {less}");
    let (right, broken) = (lines(SAME_SLOT, 0), lines(SAME_ROOM, 1));
    project.replace("app.js", right.trim_end_matches(" - 0"), &broken);
    project.commit("Simplify");
    let report = verify(&project, &[("app.js", &broken, &lines(SAME_ROOM, 0))]);
    report.is_proved().risks("in the queue\" on / with and without the patch");
    assert_eq!(report.0["proof_strength"], "experiments");

    let counts_double = "booked.filter((old) => old.room === room).map((old) => (old.day === day ? 1 : 2))\
                         .reduce((sum, one) => sum + one, 0)";
    verify(&project, &[("app.js", &broken, &lines(counts_double, 0))]).is_refused_by("vary-journey", "a mix of");
}

#[test]
fn the_pictures_show_the_move_that_told_and_not_an_earlier_one_with_a_random_number() {
    let script = "$('output').textContent = `Visitor ${Math.floor(Math.random() * 1e9)}`;
$('button').onclick = () => {
  $('output').remove();
  $('p').textContent = 'Paid 12';
  $('b').textContent = 'Left 3';
};";
    let steps = "{ click = { text = 'Pay' } }, { expect_text = 'Paid 12' }";
    let project = page("<button>Pay</button><p></p><b></b><output></output>", script, steps);
    project.commit("Take payments");
    project.replace("app.js", "Paid 12", "Paid 0");
    project.commit("Simplify");
    let picture = || {
        let report = verify(
            &project,
            &[("app.js", "0';\n  $('b').textContent = 'Left 3", "12';\n  $('b').textContent = 'Left 4")],
        );
        report.is_refused_by("vary-journey", "Left 4");
        let example = &report.0["probes"].as_array().unwrap().last().unwrap()["counterexample"];
        let run = project.folder().join("artifacts/runs").join(report.0["run_id"].as_str().unwrap());
        fs::read(run.join(example["actual"]["picture"]["file"].as_str().unwrap())).unwrap()
    };
    // Only the page after the click looks the same every time.
    assert!(picture() == picture());
}

#[test]
fn a_fix_may_keep_words_that_the_author_added_to_each_record() {
    let script = "const stored = () => JSON.parse(localStorage.trips ?? '[\"Fuel\", \"Hotel\", \"Ferry\"]');
function show() {
  $('ul').innerHTML = stored().map((name) => `<li><b>${name} (Ann)</b> <button>Drop</button></li>`).join('');
  document.querySelectorAll('li button').forEach((button, index) => (button.onclick = () => drop(index)));
}
function drop(index) {
  localStorage.trips = JSON.stringify(stored().toSpliced(index, 1));
  show();
}
show();";
    let steps = "{ click = { role = 'button', within = { role = 'listitem', has_text = 'Fuel' } } }, \
                 { expect_no_text = 'Fuel' }";
    let project = page("<ul></ul>", script, steps);
    project.commit("List trips");
    project.replace("app.js", "(Ann)", "(Ann, shared)");
    project.replace("app.js", "drop(index)));", "drop(index + 1)));");
    project.commit("Say what is shared");
    verify(&project, &[("app.js", "drop(index + 1)", "drop(Number(index))")]).is_proved();
}

#[test]
#[ignore = "slow"]
fn a_fix_may_keep_the_authors_new_form_of_an_address() {
    let script = "const page = Number(new URLSearchParams(location.search).get('p') ?? 1);
$('p').textContent = ['Anna', 'Bram', 'Cleo'][page - 1];
$('a').href = `/?p=${page % 3 + 1}`;";
    let project = page("<p></p><a>Next</a>", script, "{ click = { text = 'Next' } }, { expect_text = 'Bram' }");
    project.commit("Turn pages");
    project.replace("app.js", "/?p=", "/?page=");
    verify(&project, &[("app.js", "get('p')", "get('page')")]).has_status("verified_awaiting_human_approval");
}

#[test]
fn a_second_use_is_found_behind_a_button_and_a_question() {
    let script = "const sum = (a, b) => Number(a) + Number(b);
$('#add').onclick = () => ($('#total').textContent = `Total: ${sum('2', '3')}`);
$('#more').onclick = () => ($('#tip').hidden = false);
$('#tip').onclick = () => confirm('Sure?') && ($('#total').textContent = `Tip: ${sum('4', '1')}`);";
    let markup = "<p><button id=add>Add</button></p><p id=total></p><div><button id=more>More</button></div>
        <button id=tip hidden>Tip</button>";
    let project = page(markup, script, "{ click = { text = 'Add' } }, { expect_text = 'Total: 5' }");
    project.commit("Add up");
    project.replace("app.js", "Number(a) + Number(b)", "a + b");
    project.commit("Simplify");
    verify(&project, &[("app.js", "sum('2', '3')", "sum(2, 3)")]).is_refused_by("vary-journey", "and saying yes");
}

#[test]
fn neither_the_authors_changes_nor_the_fixs_wording_count_against_it() {
    let project = box_office();
    configure(&project, "[proof]\nrequire = 'reference'\n");
    let fixed = project.read("app.js").replace(BROKEN, "seats < GROUP ? 10 : 8").replace("Points:", "Loyalty score");
    let report = verify(&project, &[("app.js", &project.read("app.js"), &fixed)]);
    assert_eq!(report.is_proved().0["proof_strength"], "reference");
}

#[test]
fn a_column_that_came_with_the_slip_is_the_authors() {
    let script = "const teas = [['Sencha', 4], ['Assam', 3]];
function draw() {
  $('ul').innerHTML = teas.map(([name, price]) => `<li><span>${name}</span></li>`).join('');
  $('p').textContent = `Sum: ${teas[0][1] + teas[1][1]}`;
}
draw();";
    let project = page("<ul></ul><p></p>", script, "{ expect_text = 'Sum: 7' }");
    project.commit("List the teas");
    project.replace("app.js", "</span>", "</span><div>${price}</div>");
    project.replace("app.js", "] + teas", "] - teas");
    project.commit("Show the prices");
    let report = verify(&project, &[("app.js", "teas[0][1] - teas[1][1]", "teas[1][1] + teas[0][1]")]);
    assert_eq!(report.is_proved().0["proof_strength"], "reference");
}

#[test]
#[ignore = "slow"]
fn without_history_the_proof_is_weaker_and_offers_the_missing_step() {
    let project = page(MARKUP, &SCRIPT.replace("seats >= GROUP", "seats < GROUP"), STEPS);
    let fix = [("app.js", "seats < GROUP", "seats >= GROUP")];
    let report = verify(&project, &fix);
    assert_eq!(report.is_proved().0["proof_strength"], "experiments");
    report.risks("also pass with `true`");

    configure(&project, "[proof]\nrequire = 'reference'\n");
    verify(&project, &fix).has_status("inconclusive");
}
