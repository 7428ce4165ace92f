import * as league from './league.js';
import * as views from './views.js';

const main = document.querySelector('main');
const dialog = document.querySelector('dialog');
const PAGES = { '/': views.table, '/tran': views.matches, '/tran/moi': views.newMatch, '/doi': views.teams, '/cai-dat': views.settings };

function render() {
  const path = location.hash.slice(1) || '/';
  const team = /^\/doi\/(\d+)$/.exec(path);
  document.querySelector('#league').textContent = league.state.name;
  main.innerHTML = team ? views.team(Number(team[1])) : (PAGES[path]?.() ?? '<h1>Không tìm thấy trang</h1>');
}

const FORMS = {
  match({ date, ...numbers }) {
    const error = league.addMatch({ date, ...Object.fromEntries(Object.entries(numbers).map(([k, v]) => [k, Number(v)])) });
    if (!error) location.hash = '/tran';
    return error;
  },
  team({ name }) {
    const error = league.addTeam(name.trim());
    if (!error) render();
    return error;
  },
  settings({ name, winPoints }) {
    league.configure(name.trim(), Number(winPoints));
    location.hash = '/';
    return '';
  },
};

const ACTIONS = {
  remove(button) {
    dialog.returnValue = '';
    dialog.onclose = () => {
      if (dialog.returnValue !== 'yes') return;
      league.removeMatch(Number(button.dataset.id));
      render();
    };
    dialog.showModal();
  },
  export() {
    const lines = league.standings().map((row) => `"${row.name.replaceAll('"', '""')}",${row.played},${row.points}`);
    const link = document.createElement('a');
    link.href = URL.createObjectURL(new Blob([['Đội,Trận,Điểm', ...lines].join('\n')], { type: 'text/csv' }));
    link.download = 'xep-hang.csv';
    link.click();
  },
};

main.addEventListener('submit', (event) => {
  event.preventDefault();
  const form = event.target;
  const error = FORMS[form.dataset.form](Object.fromEntries(new FormData(form)));
  if (error) form.querySelector('.message').textContent = error;
});
main.addEventListener('click', (event) => {
  const button = event.target.closest('[data-action]');
  if (button) ACTIONS[button.dataset.action](button);
});
addEventListener('hashchange', render);
render();
