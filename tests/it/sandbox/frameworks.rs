//! Real frameworks, each showing an edit in the candidate while the baseline stays as it was.

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

#[test]
fn flask_serves_an_edited_template() {
    let project = site("start = '.venv/bin/flask --app blog run --port $PORT'\ninclude = ['.venv']");
    link_packages(&project, "venv", ".venv");
    let blog = "import flask\napp = flask.Flask(__name__)\napp.get('/')(lambda: flask.render_template('home.html'))\n";
    project.write("blog.py", blog);
    project.write("templates/home.html", "<h1>Hallo</h1>\n");
    verify_greeting(&project, "templates/home.html", &[], &[]).exits(0);
}

#[test]
fn django_accepts_a_form_through_the_preview() {
    let start = "start = '.venv/bin/python -m django runserver --settings settings $PORT'";
    let project = site(&format!("{start}\ninclude = ['.venv']"));
    link_packages(&project, "venv", ".venv");
    let views = r#"from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.urls import path
FORM = '<form method="post"><input type="hidden" name="csrfmiddlewaretoken" value="%s"><button>Greet</button></form>'
urlpatterns = [path("", lambda request: HttpResponse("Hello" if request.POST else FORM % get_token(request)))]
"#;
    project.write("views.py", views);
    let settings = "SECRET_KEY, DEBUG, ROOT_URLCONF = 'test', True, 'views'
MIDDLEWARE = ['django.middleware.csrf.CsrfViewMiddleware']\n";
    project.write("settings.py", settings);
    project.replace("acceptance/journeys.toml", "{ expect_text", "{ click = { text = 'Greet' } }, { expect_text");
    project.run(&["check"]).exits(0);
}

#[test]
fn vite_serves_an_edited_module() {
    let project = site("start = 'npx vite --port $PORT'\ninclude = ['node_modules']");
    link_packages(&project, "node_modules", "node_modules");
    project.write("index.html", "<h1></h1><script type='module' src='/main.js'></script>");
    project.write("main.js", "document.querySelector('h1').textContent = 'Hallo';\n");
    verify_greeting(&project, "main.js", &[], &[]).exits(0);
}

#[test]
fn an_app_in_a_monorepo_uses_the_copies_of_its_sibling_packages() {
    let project = site("root = '../..'\nstart = 'node server.js'\ninclude = ['../../node_modules']");
    let (root, web) = (project.folder(), project.folder().join("apps/web"));
    let server = "require('http').createServer((_, it) => it.end(require('ui').heading(require('web/words'))))
        .listen(process.env.PORT);";
    project.write("apps/web/server.js", server);
    project.write("apps/web/words.js", "module.exports = 'Hallo';\n");
    project.write("packages/ui/index.js", "exports.heading = (text) => `<h1>${text}</h1>`;\n");
    project.write(".gitignore", "node_modules\nartifacts\n");
    for moved in ["proofloop.toml", "acceptance"] {
        fs::rename(root.join(moved), web.join(moved)).unwrap();
    }
    fs::create_dir(root.join("node_modules")).unwrap();
    symlink("../packages/ui", root.join("node_modules/ui")).unwrap();
    symlink(&web, root.join("node_modules/web")).unwrap();
    project.commit("Begin");
    for level in ["bubblewrap", "process"] {
        let (flags, env) = (["--config", "apps/web/proofloop.toml"], [("PROOFLOOP_ISOLATION", level)]);
        verify_greeting(&project, "apps/web/words.js", &flags, &env).exits(0);
    }
}
