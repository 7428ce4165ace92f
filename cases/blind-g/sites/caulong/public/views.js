import { matchesOf, standings, state, teamName } from './league.js';

const esc = (text) => String(text).replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);
const day = (iso) => iso.split('-').reverse().join('/');
const teamLink = (id) => `<a href="#/doi/${id}">${esc(teamName(id))}</a>`;
const teamOptions = () => state.teams.map((team) => `<option value="${team.id}">${esc(team.name)}</option>`).join('');
const result = (m) => `${day(m.date)}: ${teamLink(m.home)} ${m.homeScore}–${m.awayScore} ${teamLink(m.away)}`;
const newestFirst = (matches) => [...matches].sort((a, b) => b.date.localeCompare(a.date));

export const table = () => `<h1>Bảng xếp hạng</h1>
  <table><thead><tr><th>Hạng</th><th>Đội</th><th>Trận</th><th>Thắng</th><th>Hiệu số</th><th>Điểm</th></tr></thead>
  <tbody>${standings().map((row, i) => `<tr><td>${i + 1}</td><td>${teamLink(row.id)}</td><td>${row.played}</td>
    <td>${row.won}</td><td>${row.diff}</td><td class="points">${row.points}</td></tr>`).join('')}</tbody></table>
  <p><button data-action="export">Tải CSV</button></p>`;

export const matches = () => `<h1>Kết quả các trận</h1><p><a href="#/tran/moi">Nhập kết quả</a></p>
  <ul>${newestFirst(state.matches).map((m) => `<li><span>${result(m)}</span>
    <button data-action="remove" data-id="${m.id}">Xóa</button></li>`).join('')}</ul>`;

export const newMatch = () => `<h1>Nhập kết quả</h1><form data-form="match">
  <label>Ngày đấu <input name="date" type="date" required></label>
  <label>Đội nhà <select name="home">${teamOptions()}</select></label>
  <label>Đội khách <select name="away">${teamOptions()}</select></label>
  <label>Điểm bên nhà <input name="homeScore" type="number" min="0" required></label>
  <label>Điểm bên khách <input name="awayScore" type="number" min="0" required></label>
  <p class="message" role="alert"></p><button>Lưu kết quả</button></form>`;

export const teams = () => `<h1>Các đội</h1><ul>${state.teams.map((t) => `<li>${teamLink(t.id)}</li>`).join('')}</ul>
  <form data-form="team"><label>Tên đội <input name="name" maxlength="40"></label>
  <p class="message" role="alert"></p><button>Thêm đội</button></form>`;

export function team(id) {
  if (!state.teams.some((t) => t.id === id)) return '<h1>Không tìm thấy đội</h1>';
  const played = newestFirst(matchesOf(id));
  return `<h1>${esc(teamName(id))}</h1><p>Đã đấu ${played.length} trận.</p>
    <ul>${played.map((m) => `<li><span>${result(m)}</span></li>`).join('')}</ul>`;
}

export const settings = () => `<h1>Cài đặt</h1><form data-form="settings">
  <label>Tên giải <input name="name" value="${esc(state.name)}" required></label>
  <label>Điểm mỗi trận thắng <input name="winPoints" type="number" min="1" max="5" value="${state.winPoints}" required></label>
  <button>Lưu cài đặt</button></form>`;
