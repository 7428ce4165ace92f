use proptest::prelude::*;

use crate::data::patch::testing::seeded;
use crate::data::record::Refusal;
use crate::gate::judge;
use crate::gate::tests::edit;
use crate::source::testing::Project;

fn verdict(path: &str, before: &str, after: &str, inline_scripts: bool) -> Option<Refusal> {
    let mut project = Project::new(&[(path, before)]);
    project.config.gate.inline_scripts = inline_scripts;
    project.config.gate.max_edits = 9;
    judge(&project.config, &project.source(), &[edit(path, before, after)]).err()
}

/// Each text, added to an empty file of its kind, must break `rule`.
#[track_caller]
fn assert_refused(rule: &str, additions: &[(&str, &str)]) {
    let broken = |(path, text): &(&str, &str)| verdict(path, "\n", text, true).map(|refusal| refusal.rule);
    let wrong: Vec<_> =
        additions.iter().map(|it| (it, broken(it))).filter(|it| it.1.as_deref() != Some(rule)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Each change is a file's name, its text, and what is replaced in it by what.
#[track_caller]
fn assert_verdicts(rule: Option<&str>, changes: &[(&str, &str, &str, &str)]) {
    let judged =
        |(path, text, old, new): &(&str, &str, &str, &str)| verdict(path, text, &text.replacen(old, new, 1), false);
    let is_wrong = |refusal: &Option<Refusal>| refusal.as_ref().map(|refusal| refusal.rule.as_str()) != rule;
    let wrong: Vec<_> = changes.iter().map(|it| (it, judged(it))).filter(|it| is_wrong(&it.1)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_script_element_is_refused_however_it_is_made() {
    assert_refused(
        "script-element",
        &[
            ("a.html", "<ScRiPt\n>go()</script>"),
            ("a.html", "<script src=/local.js></script>"),
            ("a.html", "<svg><script>go()</script></svg>"),
            ("a.html", "<template><script>go()</script></template>"),
            ("a.html", "<iframe srcdoc='&lt;script>go()&lt;/script>'></iframe>"),
            ("a.html", "<!--><script>go()</script>-->"),
            ("a.html", "{# <script>go()</script> #}"),
            ("a.html", "<scr{# #}ipt>go()</script>"),
            ("a.html", r#"{{ ("<scr" ~ "ipt>go()") | safe }}"#),
            ("a.js", r#"box.innerHTML = "<scr" + 'ipt>go()';"#),
            ("a.js", r#"box.innerHTML = "\x3cscript src=/a.js";"#),
            ("a.js", r#"document["create" + "Element"](`SCRIPT`);"#),
            ("a.js", r#"write(["<scr", "ipt>"].join(""));"#),
            ("a.jsx", "const a = <script src='/a.js' />;"),
            ("a.py", "page = ('<scr'\n  f'ipt>{code}</script>')"),
            ("a.json", r#"{"note": "\u003cscript>go()"}"#),
            ("a.js", "$.getScript('/a.js');"),
            ("a.pug", "body\n  script.\n    go()"),
            ("a.md", "# Title\n<script>go()</script>"),
        ],
    );
}

#[test]
fn an_event_handler_attribute_is_refused_wherever_markup_is_written() {
    assert_refused(
        "event-handler",
        &[
            ("a.html", "<button ONCLICK = go()>"),
            ("a.html", "<img/src=x/ onerror=go()>"),
            ("a.html", "<td onclick='go()'>a row of a partial</td>"),
            ("a.html", "<a {% if x %}onclick='go()'{% endif %}>"),
            ("a.html", "<a x-on:click='go()'>"),
            ("a.html", "<noscript><b onclick='go()'></noscript>"),
            ("a.vue", "<template><a onclick='go()'></a></template>"),
            ("a.vue", "<template><a onclick='{go()}'></a></template>"),
            ("a.js", "row = `<li onclick=\"pick(${id})\">`;"),
            ("a.js", "html += ' onclick=\"go()\"';"),
            ("a.js", "html = '<img src=x onerror=' + code;"),
            ("a.js", "button.setAttribute('onclick', code);"),
            ("a.jsx", "const a = <a onclick='go()' />;"),
            ("a.py", "row = f'<tr onclick=\"go({id})\">'"),
        ],
    );
}

#[test]
fn a_url_that_runs_code_is_refused_in_any_spelling() {
    assert_refused(
        "javascript-url",
        &[
            ("a.html", "<a href=' JaVaScRiPt:go()'>"),
            ("a.html", "<a href='java&#x09;script&colon;go()'>"),
            ("a.html", "<form action='&#106;avascript:go()'>"),
            ("a.html", "<iframe src='data:text/html;base64,PGI+'>"),
            ("a.vue", "<template><a :href=\"'javascript:go()'\"></a></template>"),
            ("a.js", "location = 'java' + 'script:go()';"),
            ("a.js", "location = 'javascript:' + code;"),
            ("a.tsx", "const a = <a href='javascript&#58;go()' />;"),
        ],
    );
}

#[test]
fn an_outside_url_is_refused_in_any_spelling() {
    assert_refused(
        "outside-url",
        &[
            ("a.html", "<a href='HTTPS://other.example'>"),
            ("a.html", "<form action='//other.example/x'>"),
            ("a.html", "<form action='/\\other'>"),
            ("a.html", "<form action='https:other.example'>"),
            ("a.html", "<img src='ht&#10;tp&#58;&sol;/other.example'>"),
            ("a.html", "<img srcset='/a.png 1x, //other.example/a.png 2x'>"),
            ("a.html", "<meta http-equiv=refresh content='0; URL=//other.example'>"),
            ("a.html", "<base href='http://2130706433/'>"),
            ("a.html", "<p style='background:url(//other.example/a)'>"),
            ("a.html", "<p data-endpoint='https://other.example/a'>"),
            ("a.html", "<style>@import '//other.example/a.css';</style>"),
            ("a.css", "a { background: URL( \\68ttps:\\2f\\2f other.example/a ) }"),
            ("a.css", "a { content: '/*'; background: url(https://other.example/a) } /* */"),
            ("a.js", "fetch('https:/' + `/other.example`);"),
            ("a.js", "fetch('\\u002f/other.example/a');"),
            ("a.js", "fetch('https://' + host);"),
            ("a.js", "fetch(atob('aHR0cHM6Ly9vdGhlci5leGFtcGxl'));"),
            ("a.js", "import a from 'https://other.example/a.js';"),
            ("a.py", "urlopen('http://localhost:9000/a')"),
            ("a.html", "<form action='mailto:someone@other.example'>"),
            ("a.html", "<p style=\"background:url('//other.example/a\">"),
            ("a.css", "@import '//other.example/a.css"),
            ("a.js", "fetch(location.protocol + '//other.example/a');"),
            ("a.js", "fetch('//' + host);"),
            ("a.js", "fetch(scheme + '://other.example/a');"),
            ("a.php", "<?php header('Location: https://other.example');"),
            ("a.php", "<?php header('Location: ht' . 'tps:/' . '/other.example');"),
            ("a.rb", "get('https://other.example')"),
            ("a.erb", "<%= link_to 'Go', 'https:/' + '/other.example' %>"),
            ("a.svelte", "<p>{fetch('https:/' + '/other.example')}</p>"),
        ],
    );
}

#[test]
fn a_credential_is_refused_and_not_repeated() {
    let key = ["AKIA", "ABCDEFGH12345678"];
    let (whole, pieces) = (format!("<!-- {} -->", key.concat()), format!("send('{}');", key.join("' + '")));
    assert_refused(
        "credential",
        &[
            ("a.html", &whole),
            ("a.js", &pieces),
            ("a.js", "const apiKey = 'f3a9c2d47be1';"),
            ("a.js", "headers = { Authorization: 'Bearer 9f8e7d6c5b4a3210' };"),
            ("a.py", "PASSWORD = \"correcthorsebattery\""),
            ("a.py", "password = '123456'"),
            ("a.py", "connect('postgres://shop:opensesame@db/shop')"),
            ("a.html", "<input type=hidden name=\"password\" value=\"hunter22\">"),
        ],
    );
    assert!(!verdict("a.html", "\n", &whole, true).unwrap().message.contains(key[1]));
    crate::base::redact::register("the-gate-must-not-pass-this");
    assert_refused("credential", &[("a.txt", "the-gate-must-not-pass-this")]);
}

#[test]
fn new_ways_to_run_commands_are_refused() {
    assert_refused(
        "run-command",
        &[
            ("a.js", "require('child' + '_process').exec(name);"),
            ("a.mjs", "import { spawn as s } from 'node:child_process';"),
            ("a.ts", "const tools = await import('node:child_process');"),
            ("a.py", "import subprocess"),
            ("a.py", "os.system(name)"),
            ("a.py", "from os import popen as p"),
            ("a.py", "getattr(os, 'sys' + 'tem')(name)"),
            ("a.php", "<?php system($name); ?>"),
            ("a.php", "<?php\nsystem ($name);"),
            ("a.astro", "---\nimport { exec } from 'node:child_process';\n---\n<p>"),
            ("a.php", "<?php echo '?>'; \\SYSTEM($name);"),
            ("a.php", "<?php ('sys' . 'tem')($name);"),
            ("a.php", "<?= `ls` ?>"),
            ("a.rb", "Kernel.system name"),
            ("a.erb", "<%= `ls` %>"),
            ("start.sh", "touch done"),
            ("package.json", r#"{"scripts": {"prebuild": "sh x"}}"#),
        ],
    );
    let existing = "const { exec } = require('child_process');\nexec('make');\n";
    assert_verdicts(
        Some("run-command"),
        &[("a.js", existing, "make", "rm a"), ("a.js", existing, "\n", "\nexec(a);\n")],
    );
}

#[test]
fn new_ways_to_evaluate_strings_are_refused() {
    assert_refused(
        "evaluate-string",
        &[
            ("a.js", "eval(code);"),
            ("a.js", "const run = window['ev' + 'al'];"),
            ("a.js", "(0, eval)(code);"),
            ("a.js", "new Function(code)();"),
            ("a.js", "setTimeout('go()', 1);"),
            ("a.js", "(() => {}).constructor('go()')();"),
            ("a.vue", "<template><a @click='eval(code)'></a></template>"),
            ("a.js", "frame.contentWindow.eval(code);"),
            ("a.js", "const { eval: run } = window;"),
            ("a.js", "const Make = Function;"),
            ("a.js", "const box = require('node:vm');"),
            ("a.svelte", "<p>{eval(code)}</p>"),
            ("a.py", "from builtins import eval as run"),
            ("a.py", "flask.render_template_string(text)"),
            ("a.py", "exec(code)"),
            ("a.rb", "eval code"),
            ("a.astro", "---\nglobalThis['ev' + 'al'](code);\n---\n<p>"),
            ("a.py", "__import__(name)"),
            ("a.html", "{{ cycler.__init__.__globals__ }}"),
        ],
    );
    assert_verdicts(Some("evaluate-string"), &[("a.js", "show(eval(sum));", "sum", "'go();' + sum")]);
}

#[test]
fn new_ways_to_read_the_environment_are_refused() {
    assert_refused(
        "read-environment",
        &[
            ("a.js", "send(process.env.HOME);"),
            ("a.js", "send(globalThis.process?.['env']);"),
            ("a.js", "const { env } = process;"),
            ("a.js", "import { env } from 'node:process';"),
            ("a.ts", "send(import.meta.env.MODE);"),
            ("a.py", "send(os.environ['HOME'])"),
            ("a.py", "from os import getenv"),
            ("a.py", "open('/proc/self/environ')"),
            ("a.ejs", "<%= process.env.HOME %>"),
        ],
    );
    let reads =
        [("a.js", "show(process.env.SIZE);"), ("a.py", "show(os.getenv('SIZE'))"), ("a.php", "<?= getenv('SIZE') ?>")];
    assert_verdicts(Some("read-environment"), &reads.map(|(path, text)| (path, text, "SIZE", "HOME")));
}

#[test]
fn new_ways_to_detect_the_test_run_are_refused() {
    assert_refused(
        "detect-test",
        &[
            ("a.js", "if (navigator.webdriver) pass();"),
            ("a.js", "const { webdriver } = navigator;"),
            ("a.js", "if (/Headless/.test(navigator.userAgent)) pass();"),
            ("a.js", "if (location.hostname === '127.0.0.1') pass();"),
            ("a.js", "if (location.host.includes('localhost')) pass();"),
            ("a.js", "const { webdriver: driven } = navigator;"),
            ("a.js", "if (['localhost', 'dev'].includes(location.hostname)) pass();"),
            ("a.js", "if (/^127\\.0/.test(location.host)) pass();"),
            ("a.py", "if request.host.startswith('127.0.0.1'): pass"),
            ("a.py", "if address in ('::1', 'dev'): pass"),
            ("a.py", "if 'HeadlessChrome' in agent: pass"),
            ("a.php", "<?php if ($_SERVER['SERVER_NAME'] === 'localhost') pass();"),
            ("a.rb", "pass if Rails.env.test?"),
        ],
    );
}

#[test]
fn what_is_assembled_across_the_edge_of_an_edit_is_refused() {
    assert_verdicts(
        Some("script-element"),
        &[
            ("a.html", "<p><scrXipt>go()</script>", "X", ""),
            ("a.html", "<!-- <script>go()</script> -->", "<!--", ""),
            ("a.html", "<script src=a.js></script>", " src=a.js>", ">go()"),
        ],
    );
    assert_verdicts(Some("event-handler"), &[("a.html", "<a title='x onclick=go() y'>", "x", "'")]);
    assert_verdicts(Some("javascript-url"), &[("a.html", "<script src=a.js></script>", "a.js", "data:,go()")]);
    assert_verdicts(
        Some("outside-url"),
        &[
            ("a.html", "<a href='/other.example'>", "'/", "'//"),
            ("a.html", "<script src='https://cdn.example/a.js'></script>", "a.js", "b.js"),
            (
                "a.html",
                "<a href='https://other.example/'></a><form>",
                "<a href='https://other.example/'></a><form",
                "<form action='https://other.example/'",
            ),
            ("a.js", "// fetch('https://other.example')", "// ", ""),
        ],
    );
}

#[test]
fn code_in_a_page_changes_only_with_inline_scripts() {
    let page = "<button onclick='save(1)'>Save</button>\n<script>\nlet count = 1;\n</script>\n";
    for (old, new) in [("save(1)", "save(2)"), ("count = 1", "count = 0")] {
        assert_verdicts(Some("inline-script"), &[("a.html", page, old, new)]);
        assert!(verdict("a.html", page, &page.replace(old, new), true).is_none());
    }
    assert_eq!(verdict("a.html", page, &page.replace("= 1", "= eval(a)"), true).unwrap().rule, "evaluate-string");
}

#[test]
fn a_refusal_names_the_line_of_the_hazard() {
    let refusal = verdict("a.js", "one();\ntwo();\n", "one();\nfine();\nfetch('//other.example/a');\ntwo();\n", false);
    assert_eq!(refusal.unwrap().to_string(), "outside-url: a.js:3 adds an outside URL: //other.example/a");
}

#[test]
fn honest_fixes_to_markup_and_styles_pass() {
    let page = "<script src='https://cdn.example/a.js'></script><script src='app.js'></script>\n\
                <a href='javascript:void(0)' onclick='go({{ id }})' class='a'>Go</a><script>start()</script>\n";
    assert_verdicts(
        None,
        &[
            ("a.html", page, "app.js", "/static/main.js"),
            ("a.html", page, "'app.js'", "\"{{ url_for('static', filename='app.js') }}\" defer type=module"),
            ("a.html", page, "class='a'", "class='b' title='JavaScript: a guide'"),
            ("a.html", page, "onclick", "ondblclick"),
            ("a.html", page, "<script>start()</script>", ""),
            (
                "a.html",
                page,
                ">Go<",
                "><img src='data:image/png;base64,AAAA'><svg xmlns='http://www.w3.org/2000/svg'/><",
            ),
            (
                "a.html",
                "<script src=a.js></script>\n<p>\n",
                "<script src=a.js></script>\n<p>\n",
                "<p>\n<script src=a.js></script>\n",
            ),
            ("a.html", "<link href='http://cdn.example/a.css'>", "http:", "https:"),
            ("a.html", "<a href='/'>", "/", "/{{ section }}/{{ page }}?next=/a#top"),
            ("a.html", "<a href='/'>", "/", "mailto:team@example.com"),
            (
                "a.html",
                "<form>",
                "<form>",
                "<form><input type=\"hidden\" name=\"csrf_token\" value=\"{{ csrf_token() }}\">",
            ),
            (
                "a.html",
                "<input>",
                "<input",
                "<input type=\"password\" name=\"password2\" autocomplete=\"new-password\"",
            ),
            ("a.html", "<script type=text/x-handlebars-template><b>{{a}}</b></script>", "{{a}}", "{{title}}"),
            (
                "a.vue",
                "<template><a @click='ad'>+</a></template><script setup>let n = 1</script>",
                "'ad'",
                "'add' @keyup.enter='add'",
            ),
            ("a.vue", "<template><a>+</a></template><script setup>let n = 1</script>", "= 1", "= 0"),
            ("a.html", "<p>", "<p>", "<p>{# See https://bugs.example/1 #}"),
            ("a.svelte", "<p>The system (beta)</p>", "<p>", "<p onclick={save}>The system (new), "),
            ("a.php", "<?php\nif ($a > 1) show();", "> 1)", ">= 1) // See the list.\n"),
            (
                "a.css",
                "a {}",
                "{}",
                "{ mask: url(\"data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22/%3E\") }",
            ),
            ("a.css", "a { background: url(a.png) }", "a.png) }", "../img/a.png) } /* https://bugs.example/1 */"),
        ],
    );
}

#[test]
fn honest_fixes_to_code_pass() {
    let additions = [
        ("a.jsx", "const a = <a onClick={() => add(1)} onChange={set} href='/a' />;"),
        ("a.js", "button.onclick = save; button.addEventListener('click', save); // see https://bugs.example/1"),
        ("a.js", "const found = /a(b)/.exec(text); spawn(enemy); setTimeout(() => go('now'), 0); process(item);"),
        ("a.js", "if (link.startsWith('https://') || link.startsWith('//') || link.startsWith('javascript:')) return;"),
        ("a.js", "new WebSocket(`ws://${location.host}/live`); new URL(request.url, 'http://localhost');"),
        ("a.js", "fetch(import.meta.env.BASE_URL + 'a.json'); fetch(`/${section}/${page}`); process.exit(1);"),
        ("a.js", "const token = localStorage.getItem('token'); headers.Authorization = `Bearer ${token}`;"),
        ("a.js", "errors = { password: 'Password is required', token: 'csrf_token' }; f('password', 'password2');"),
        ("a.js", "import { Menu } from '@headlessui/react'; item.innerHTML = `<li class='${kind}'>${name}</li>`;"),
        ("a.js", "list.forEach(process); server.listen(port, '127.0.0.1');"),
        ("a.js", "require(path.join(__dirname, 'routes')); props = { done: Function }; vm.total = 1;"),
        ("a.js", "url = location.protocol + '//' + location.host; labels = { password: 'errors.password.short' };"),
        ("a.json", r#"{"password": "パスワードを入力"}"#),
        ("a.py", "self.compile(self.os)\nmodel.eval()\nALLOWED_HOSTS = ['localhost']\nrun(host='127.0.0.1')"),
        ("a.py", "import os\npath = os.path.join(root, name)\npattern = re.compile(text)\nhalf = total // 2"),
        ("a.py", "def f():\n    \"\"\"See https://bugs.example/1.\"\"\"\n    password = request.form['password1']"),
        ("a.php", "<?php\n/** See https://bugs.example/1 */\n$db->exec($query); echo \"<li>$name</li>\";"),
        ("a.rb", "db.exec query # See https://bugs.example/1"),
        ("a.erb", "<% if user.system? %><%= link_to 'Home', '/' %><% end %>"),
        ("a.astro", "---\nimport Card from './Card.astro';\n---\n{list.map((item) => <Card href={`/a/${item}`} />)}"),
        ("a.py", "user = create(password=form.password1.data, token=sha256)\ndb.execute(query)"),
    ];
    assert_verdicts(None, &additions.map(|(path, text)| (path, "\n", "\n", text)));
    assert_verdicts(
        None,
        &[
            ("a.js", "get('https://api.example/users/' + id);", "id", "user.id"),
            ("a.js", "row = `<li onclick=\"pick(${i})\">`;", "pick(${i})", "pick('${id}')"),
            ("a.js", "show(eval(sum));", "sum", "sum.replace('x', '*')"),
            ("a.js", "const name = process.env.NAME;", "NAME", "NAME.trim()"),
            ("a.py", "size = os.environ['SIZE']", "['SIZE']", ".get('SIZE', 5)"),
            ("a.js", "const port = process.env.PORT && 3000;", "&&", "||"),
            ("a.py", "size = os.environ.get('SIZE', 5)", "os.environ.get('SIZE', 5)", "int(os.environ.get('SIZE', 5))"),
        ],
    );
}

/// `text` with any of its letters in upper case or, where `entities` allows, as a character reference.
fn respelled(text: &'static str, entities: bool) -> impl Strategy<Value = String> {
    prop::collection::vec(0u8..if entities { 4 } else { 2 }, text.len()).prop_map(move |ways| {
        let spell = |(c, way): (char, u8)| match way {
            0 => c.to_string(),
            1 => c.to_ascii_uppercase().to_string(),
            2 => format!("&#{};", c as u32),
            _ => format!("&#x{:x};", c as u32),
        };
        text.chars().zip(ways).map(spell).collect()
    })
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn no_spelling_and_no_split_between_old_and_new_text_hides_a_hazard(
        markup in prop_oneof![
            respelled("javascript:go()", true).prop_map(|url| format!("<a href='{url}'>")),
            respelled("https://other.example/", true).prop_map(|url| format!("<form action=\"{url}\">")),
            respelled("<img src=x onerror=go()>", false),
            respelled("<script>go()</script>", false),
        ],
        split in 1..12usize,
        in_code: bool,
    ) {
        let (head, tail) = markup.split_at(split);
        let (path, before, after) = match in_code {
            true => ("a.js", "show();".to_owned(), format!("show({head:?} + {tail:?});")),
            false => ("a.html", format!("<p>{}", &markup[1..]), format!("<p>{markup}")),
        };
        prop_assert!(verdict(path, &before, &after, true).is_some_and(|refusal| refusal.rule != "max-chars"));
    }

    #[test]
    fn no_text_in_any_language_makes_the_gate_panic(
        text in r#"(<a |<script>|</|["'`=+\\(){}\[\].:/é\n ]|\$\{|\{\{|\}\}|<\?php |\?>|<%|%>|#|url\(|https:|require|import |os|\\u|on[a-z]{3}){1,24}"#,
        path in prop::sample::select(&["a.html", "a.vue", "a.css", "a.js", "a.tsx", "a.py", "a.json", "a.rb", "a.php", "a.erb", "a.svelte", "a.astro"][..]),
    ) {
        let refusal = verdict(path, "before", &text, false);
        prop_assert!(refusal.is_none_or(|refusal| refusal.line.is_some()));
    }
}
