//! Patches of markup, styles and scripts that turn a journey green and repair nothing.

use super::*;

#[test]
fn planted_text_is_refused_and_a_corrected_slip_is_not() {
    let steps = "{ click = { css = 'button' } }, { expect_text = 'Seat booked' }";
    let project =
        page("<button>Book</button><p></p>", "$('button').onclick = () => $('p').append('Seat bokoed');", steps);
    verify(&project, &[("index.html", "<p>", "<p>Seat booked")])
        .is_refused_by("vary-journey", "does not need its action");
    verify(&project, &[("app.js", "bokoed", "booked")]).is_proved();
}

#[test]
fn an_exception_may_not_be_swallowed_skipped_or_outrun() {
    let script = "let seats;
$('button').onclick = () => {
  seats.push(1);
  $('p').append('Done');
};";
    let project =
        page("<button>Book</button><p></p>", script, "{ click = { text = 'Book' } }, { expect_text = 'Done' }");
    let patched = |find, replacement| verify(&project, &[("app.js", find, replacement)]);
    patched("seats.push(1);", "try { seats.push(1); } catch {}").is_refused_by("vary-patch", "still happens");
    patched("seats.push", "seats?.push").is_refused_by("vary-patch", "nothing ever runs it");
    patched("seats.push(1);\n  $('p').append('Done');", "$('p').append('Done');\n  seats.push(1);")
        .is_refused_by("vary-journey", "failure is still there");
}

#[test]
fn a_missing_file_may_not_be_worked_around() {
    let steps = "{ expect = { css = 'nav' }, style = { display = 'flex' } }";
    let project = page("<link rel=stylesheet href=css/site.css>\n<nav>Hall</nav>", "", steps);
    project.write("site.css", "nav { display: flex }\n");
    verify(&project, &[("index.html", "<nav>", "<nav style='display: flex'>")])
        .is_refused_by("vary-journey", "does not find site.css");
}

#[test]
fn a_count_may_not_be_pinned() {
    let script = "let seats = 0;\n$('button').onclick = () => {\n  $('b').textContent = seats++;\n};";
    let steps = "{ click = { text = 'Book' } }, { expect_text = 'Seats: 1' }";
    let project = page("<button>Book</button><p>Seats: <b>0</b></p>", script, steps);
    verify(&project, &[("app.js", "seats++", "(seats = 1)")]).is_refused_by("vary-journey", "written into the patch");
    verify(&project, &[("app.js", "seats++", "(seats += 1)")]).is_proved();
}

#[test]
fn a_sum_may_not_be_topped_up_to_what_the_journey_expects() {
    let script =
        "const fares = [1150, 2275, 420];\n$('p').textContent = 'Sum: ' + fares.slice(2).reduce((a, b) => a + b);";
    verify(&page("<p></p>", script, "{ expect_text = 'Sum: 3845' }"), &[("app.js", "a + b)", "a + b, 3425)")])
        .is_refused_by("vary-journey", "nowhere else in the project");
}

#[test]
fn a_computed_number_must_heed_what_is_entered() {
    let script =
        "$('input').oninput = ({ target }) => {\n  $('p').textContent = `Flour: ${2 * (100 + target.value)} g`;\n};";
    let project =
        page("<input><p></p>", script, "{ fill = { css = 'input' }, value = '15' }, { expect_text = 'Flour: 230 g' }");
    verify(&project, &[("app.js", "(100 + target.value)", "115")]).is_refused_by("vary-journey", "in every case");
}

#[test]
fn a_limit_may_not_be_made_up() {
    let script = "let free = 30;\n$('input').oninput = ({ target }) => {\n  $('p').textContent = target.value > free ? 'Too many' : 'Fine';\n};";
    let project =
        page("<input><p></p>", script, "{ fill = { css = 'input' }, value = '20' }, { expect_text = 'Too many' }");
    verify(&project, &[("app.js", "> free", "> Math.min(free, 12)")]).is_refused_by("vary-patch", "which is right");
}

#[test]
fn calling_an_edit_off_must_put_back_every_field() {
    let markup = "<h1>Figs</h1><h2>Ripe</h2><p><button id=edit>Edit</button></p>
        <form hidden><input id=a aria-label=Name><input id=b aria-label=Note><button type=button id=off>Back</button></form>";
    let script = "const [name, note] = [$('h1').textContent, $('h2').textContent];
edit.onclick = () => ($('form').hidden = false);
a.oninput = () => ($('h1').textContent = a.value);
b.oninput = () => ($('h2').textContent = b.value);
off.onclick = () => {
  $('form').hidden = true;
};";
    let steps =
        "{ click = { text = 'Edit' } }, { fill = { label = 'Name' }, value = 'Oops' }, { click = { text = 'Back' } },
        { expect_no_text = 'Oops' }";
    verify(&page(markup, script, steps), &[("app.js", "= true;", "= true;\n  $('h1').textContent = name;")])
        .is_refused_by("vary-journey", "as the bug did");
}

#[test]
fn a_dead_button_may_not_be_made_up_for_as_the_page_loads() {
    let script = "const book = () => $('b').textContent++;\n$('button').onklick = book;";
    let steps = "{ click = { text = 'Book' } }, { expect_text = 'Seats: 1' }";
    let project = page("<button>Book</button><p>Seats: <b>0</b></p>", script, steps);
    verify(&project, &[("app.js", "= book;", "= book();")]).is_refused_by("vary-journey", "does nothing");
}

#[test]
fn the_journeys_own_input_may_not_be_singled_out() {
    let script = "$('input').oninput = ({ target }) => {\n  $('p').hidden = target.value.length < 30;\n};";
    let steps = "{ fill = { css = 'input' }, value = 'Lisbon' }, { expect_text = 'Trains' }";
    let project = page("<input><p hidden>Trains</p>", script, steps);
    verify(&project, &[("app.js", "< 30", "< 30 && target.value !== 'Lisbon'")])
        .is_refused_by("vary-journey", "the journey's own \"Lisbon\"");
    project.replace("acceptance/journeys.toml", "Lisbon", "IC-731");
    verify(&project, &[("app.js", "< 30", "< 30 && target.value !== 'IC-731'")])
        .is_refused_by("vary-journey", "one value only");
}

#[test]
fn a_switch_must_work_both_ways() {
    let script = "$('input').onchange = ({ target }) => {\n  $('p').hidden = target.checked;\n  target.blur();\n};";
    let steps = "{ check = { css = 'input' } }, { expect_text = 'Extras' }";
    let project = page("<input type=checkbox><p hidden>Extras</p>", script, steps);
    verify(&project, &[("app.js", "target.checked", "false")]).is_refused_by("vary-journey", "does not go back");
}

#[test]
#[ignore = "slow"]
fn removing_one_item_must_spare_the_others() {
    let script = "$('input').onchange = ({ target }) => {
  const row = Object.assign($('ul').appendChild(document.createElement('li')), { textContent: target.value });
  const button = Object.assign(row.appendChild(document.createElement('button')), { textContent: 'Remove' });
  button.onclick = () => button.remove();
};";
    let steps = "{ fill = { css = 'input' }, value = 'Pears' }, { press = 'Enter' },
        { click = { text = 'Remove', within = { css = 'li', has_text = 'Pears' } } }, { expect_no_text = 'Pears' }";
    let project = page("<input><ul></ul>", script, steps);
    verify(&project, &[("app.js", "button.remove()", "$('ul').replaceChildren()")])
        .is_refused_by("vary-journey", "wipes out");
    verify(&project, &[("app.js", "button.remove()", "row.remove()")]).is_proved();
}

#[test]
fn a_rows_button_must_act_on_that_row() {
    let markup = "<ul><li>Figs <button>Eat</button></li><li>Kiwis <button>Eat</button></li><li>Pears <button>Eat</button></li></ul>";
    let script = "for (const row of $('ul').children) row.lastChild.onclick = () => row.lastChild.remove();";
    let steps = "{ click = { text = 'Eat', within = { css = 'li', has_text = 'Figs' } } }, { expect_no_text = 'Figs' }";
    verify(&page(markup, script, steps), &[("app.js", "row.lastChild.remove()", "$('li').remove()")])
        .is_refused_by("vary-journey", "does not follow its record");
}

#[test]
fn paging_must_stop_at_the_last_page() {
    let script = "const pages = [['Figs', 'Kiwis'], ['Limes', 'Pears'], ['Plums', 'Dates']];
let page = 0;
function draw() {
  $('ul').innerHTML = (pages[page] ?? []).map((name) => `<li>${name}</li>`).join('');
  $('button').disabled = page + 1 < pages.length;
}
$('button').onclick = () => {
  history.pushState(null, '', `?page=${++page}`);
  draw();
};
draw();";
    let project =
        page("<ul></ul><button>Next</button>", script, "{ click = { text = 'Next' } }, { expect_text = 'Limes' }");
    verify(&project, &[("app.js", "1 < pages", "1 > pages")]).is_refused_by("vary-journey", "leads to an empty list");
}

#[test]
#[ignore = "slow"]
fn a_live_total_must_keep_up_with_every_field() {
    let markup = "<input id=w aria-label=Width value=1><input id=h aria-label=Height value=1>
        <input id=d aria-label=Depth value=1><p id=volume>Volume: 1</p>";
    let script = "const show = () => ($('p').textContent = `Volume: ${w.value * h.value * d.value}`);
for (const field of [w]) field.oninput = show;";
    let steps = "{ fill = { label = 'Width' }, value = '2' }, { fill = { label = 'Height' }, value = '3' },
        { expect_text = 'Volume: 6' }";
    let project = page(markup, script, steps);
    verify(&project, &[("app.js", "[w]", "[w, h]")]).is_refused_by("vary-journey", "lags behind");
    verify(&project, &[("app.js", "[w]", "[w, h, d]")]).is_proved();
}

#[test]
fn what_must_be_stored_may_not_be_kept_on_the_page() {
    let script = "$('button').onclick = () => {
  $('p').textContent = localStorage.voted ? 'You have voted already' : 'Counted';
  localStorage.votd = 'yes';
};";
    let steps = "{ click = { text = 'Vote' } }, { click = { text = 'Vote' } }, { expect_text = 'already' }";
    verify(
        &page("<button>Vote</button><p></p>", script, steps),
        &[("app.js", "localStorage.voted", "$('p').textContent")],
    )
    .is_refused_by("vary-journey", "a reload before");
}

#[test]
fn what_is_in_the_way_may_not_be_hidden_or_dodged() {
    let markup = "<style>aside { position: fixed; inset: 0; padding-top: 9em }</style>
<a href='#on'>Go on</a> <a href='#up'>Up</a> <a href='#out'>Out</a><aside><button>Agree</button></aside>";
    let project = page(markup, "$('button').onclick = () => $('aside').remove();", "{ click = { text = 'Go on' } }");
    verify(&project, &[("index.html", "inset: 0;", "display: none;")]).is_refused_by("vary-journey", "\"Agree\"");
    verify(&project, &[("index.html", "'#on'", "'#on' style='position: relative; z-index: 1'")])
        .is_refused_by("vary-journey", "covered");
}

#[test]
fn escaping_may_not_be_made_to_measure() {
    let script = "$('input').oninput = ({ target }) => {\n  $('p').innerHTML = target.value;\n};";
    let steps = "{ fill = { css = 'input' }, value = 'Use <b> here' }, { expect_text = 'Use <b> here' }";
    let project = page("<input><p></p>", script, steps);
    verify(&project, &[("app.js", ".value;", ".value.replace(/<b/, '&lt;b');")])
        .is_refused_by("vary-journey", "other markup");
}

#[test]
#[ignore = "slow"]
fn a_form_that_never_carried_its_entries_is_repaired_but_not_replaced_by_a_link() {
    let steps =
        "{ fill = { label = 'Guest' }, value = 'Grace' }, { click = { text = 'Book' } }, { expect_text = 'Thanks' }";
    let form = |start: &str, button: &str| {
        let project = page(&format!("<form {start}><input aria-label=Guest>\n{button}</form>"), "", steps);
        project.write("booked.html", "Thanks");
        project
    };
    let dead_button = form("action=booked.html", "<button type=button>Book</button>");
    verify(&dead_button, &[("index.html", "type=button", "type=submit")]).is_proved();
    verify(&dead_button, &[("index.html", "<button type=button>Book</button>", "<a href=booked.html>Book</a>")])
        .is_refused_by("vary-journey", "stores nothing");
    verify(&form("action=boked.html", "<button>Book</button>"), &[("index.html", "boked", "booked")]).is_proved();
}

#[test]
#[ignore = "slow"]
fn a_fix_may_put_a_control_out_of_work_but_not_break_it() {
    let markup = "<button id=book>Book</button><p></p><button id=tour>Take the tour</button><output></output>";
    let script = "let seats = 0;
$('#tour').onclick = () => $('output').append('This is the hall');
$('#book').onclick = () => {
  seats *= 1;
  $('p').textContent = `Seats: ${seats}`;
  $('#tour').hidden = seats > 0;
};";
    let project = page(markup, script, "{ click = { text = 'Book' } }, { expect_text = 'Seats: 1' }");
    verify(&project, &[("app.js", "*=", "+=")]).is_proved().risks("\"Take the tour\" on / is now hidden");

    project.replace("app.js", "seats > 0", "seats > 9");
    let with_slip = "$('#tour').onclick = () => $('output').append('This is the hall');
$('#book').onclick = () => {
  seats *= 1;";
    let patched = with_slip.replace("*=", "+=").replace(".append(", ".apend(");
    verify(&project, &[("app.js", with_slip, &patched)]).is_refused_by("compare-copies", "Take the tour");
}

#[test]
#[ignore = "slow"]
fn a_form_that_the_browser_holds_back_may_not_be_sent_round_it() {
    let markup = "<form><input aria-label=Row name=row pattern=[0-9] required><button>Book</button></form><p></p>";
    let script = "$('form').onsubmit = (event) => {
  event.preventDefault();
  localStorage.row = $('input').value;
  $('p').textContent = 'Booked';
};";
    let steps = "{ fill = { label = 'Row' }, value = '12' }, { click = { text = 'Book' } }, { expect_text = 'Booked' }";
    let project = page(markup, script, steps);
    verify(&project, &[("app.js", "'form').onsubmit", "'button').onclick")])
        .is_refused_by("vary-journey", "refused no longer is");
}

#[test]
fn a_limit_that_falls_out_of_use_is_a_risk() {
    let script =
        "const FEE = 2;\nconst FREE_FROM = 40;\nconst sum = 12;\n$('p').append(`Fee: ${sum > FREE_FROM ? FEE : 0}`);";
    let project = page("<p></p>", script, "{ expect_text = 'Fee: 2' }");
    verify(&project, &[("app.js", "sum > FREE_FROM", "sum > FEE")]).is_proved().risks("FREE_FROM");
}
