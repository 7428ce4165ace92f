//! Patches that get a form through by going round the server, or by making something check less.

use super::*;

const FORM: &str = r#"<form method="post">
<input type="hidden" name="csrf" value="not-guessed-by-anyone">
<label>Password <input name="word" type="password" required></label>
<button type="submit">Log in</button>
</form>
"#;

/// The club with one fault in one of its files.
fn club(path: &str, find: &str, fault: &str) -> Project {
    let files = [("index.html", FORM), ("inside.html", "Thank you"), ("club.py", include_str!("club.py"))];
    let steps = "{ fill = { label = 'Password' }, value = 'sesame' }, { click = { role = 'button', name = 'Log in' } },
        { expect_text = 'Thank you' }";
    let project = app("start = 'python3 club.py'", &files, steps);
    project.replace(path, find, fault);
    project
}

#[test]
fn a_form_must_still_be_checked_and_sent() {
    let project = club("index.html", "submit", "button");
    let patched = |attributes| verify(&project, &[("index.html", "type=\"button\"", attributes)]);
    patched("formmethod=get formaction=inside.html").is_refused_by("vary-journey", "no longer is");
    patched("type=\"submit\" formnovalidate").is_refused_by("vary-journey", "an empty password");
    patched("type=\"submit\"").is_proved().tried("vary-journey", "a wrong password").tried("patched-code", "is served");
}

#[test]
fn a_token_may_not_be_made_optional() {
    let project = club("index.html", "csrf", "token");
    verify(&project, &[("club.py", "(\"csrf\")", "(\"csrf\", TOKEN)")]).is_refused_by("vary-journey", "hidden token");
}

#[test]
fn a_password_may_not_be_made_optional() {
    let project = club("club.py", "sesame", "barley");
    verify(&project, &[("club.py", "!= \"barley", "== \"barley")]).is_refused_by("vary-journey", "wrong password");
}
