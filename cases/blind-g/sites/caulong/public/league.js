const KEY = 'caulong';
const SEED = {
  name: 'Giải cầu lông phường',
  winPoints: 2,
  teams: ['Chim Én', 'Đại Bàng', 'Sao Mai', 'Tre Xanh'].map((name, i) => ({ id: i + 1, name })),
  matches: [
    { id: 1, date: '2025-09-06', home: 1, away: 2, homeScore: 21, awayScore: 18 },
    { id: 2, date: '2025-09-07', home: 3, away: 4, homeScore: 21, awayScore: 9 },
    { id: 3, date: '2025-09-13', home: 2, away: 3, homeScore: 15, awayScore: 21 },
    { id: 4, date: '2025-09-14', home: 4, away: 1, homeScore: 20, awayScore: 22 },
  ],
};

export const state = JSON.parse(localStorage.getItem(KEY)) ?? SEED;
export const teamName = (id) => state.teams.find((team) => team.id === id).name;
export const matchesOf = (id) => state.matches.filter((m) => m.home === id || m.away === id);
const nextId = (rows) => Math.max(0, ...rows.map((row) => row.id)) + 1;

function save() {
  localStorage.setItem(KEY, JSON.stringify(state));
}

export function standings() {
  const rows = state.teams.map((team) => {
    const margins = matchesOf(team.id).map((m) => (m.homeScore - m.awayScore) * (m.home === team.id ? 1 : -1));
    const won = margins.filter((margin) => margin > 0).length;
    return { ...team, played: margins.length, won, diff: margins.reduce((a, b) => a + b, 0), points: won * state.winPoints };
  });
  return rows.sort((a, b) => b.points - a.points || b.diff - a.diff);
}

// A game goes to 21, then on until a lead of two, and ends at 30 at the latest.
function isFinalScore(a, b) {
  const high = Math.max(a, b);
  const lead = Math.abs(a - b);
  if (high === 21) return lead >= 2;
  if (high === 30) return lead === 1 || lead === 2;
  return high > 21 && high < 30 && lead === 2;
}

export function addMatch(match) {
  if (match.home === match.away) return 'Hãy chọn hai đội khác nhau.';
  if (!isFinalScore(match.homeScore, match.awayScore)) return 'Tỉ số không hợp lệ.';
  state.matches.push({ id: nextId(state.matches), ...match });
  save();
  return '';
}

export function removeMatch(id) {
  state.matches = state.matches.filter((m) => m.id !== id);
  save();
}

export function addTeam(name) {
  if (!name) return 'Hãy nhập tên đội.';
  if (state.teams.some((team) => team.name.toLowerCase() === name.toLowerCase())) return 'Tên đội đã tồn tại.';
  state.teams.push({ id: nextId(state.teams), name });
  save();
  return '';
}

export function configure(name, winPoints) {
  Object.assign(state, { name, winPoints });
  save();
}
