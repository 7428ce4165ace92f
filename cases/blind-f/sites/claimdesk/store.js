// Demo data, kept in memory. Amounts are in pence.
const users = [
  { id: 1, email: 'nadia@example.com', name: 'Nadia Frost', team: 'field', role: 'staff' },
  { id: 2, email: 'owen@example.com', name: 'Owen Pike', team: 'field', role: 'staff' },
  { id: 3, email: 'ruth@example.com', name: 'Ruth Calder', team: 'field', role: 'manager' },
  { id: 4, email: 'sam@example.com', name: 'Sam Ives', team: 'office', role: 'staff' },
].map((user) => ({ ...user, password: 'receipts-2026' }));

const categories = [
  { id: 1, name: 'Travel', limit: 40000 },
  { id: 2, name: 'Meals', limit: 3500 },
  { id: 3, name: 'Hotels', limit: 18000 },
  { id: 4, name: 'Supplies', limit: 10000 },
];

const claims = [
  [1, 'Train to Leeds', '2026-01-12', 1, 8640, 'approved'],
  [1, 'Hotel in Leeds', '2026-01-13', 3, 11200, 'approved'],
  [1, 'Dinner in Leeds', '2026-01-14', 2, 2850, 'approved'],
  [1, 'Marker paint', '2026-02-02', 4, 1899, 'approved'],
  [1, 'Taxi to the quarry', '2026-02-09', 1, 3100, 'rejected'],
  [1, 'Ferry to Arran', '2026-02-17', 1, 4420, 'approved'],
  [1, 'Guest house on Arran', '2026-02-18', 3, 7800, 'approved'],
  [1, 'Site gloves', '2026-03-03', 4, 1250, 'approved'],
  [1, 'Lunch in Perth', '2026-03-10', 2, 1475, 'submitted'],
  [1, 'Tripod spares', '2026-03-16', 4, 6400, 'draft'],
  [1, 'Inn at Fort William', '2026-03-20', 3, 9500, 'draft'],
  [2, 'Bus to Stirling', '2026-03-05', 1, 980, 'submitted'],
  [4, 'Printer toner', '2026-03-06', 4, 5499, 'submitted'],
].map(([userId, title, date, categoryId, amount, status], index) => (
  { id: index + 1, userId, title, date, categoryId, amount, status }));

const user = (id) => users.find((u) => u.id === id);
const category = (id) => categories.find((c) => c.id === id);
const claim = (id) => claims.find((c) => c.id === id);

function claimsOf(userId, status) {
  return claims
    .filter((c) => c.userId === userId && (!status || c.status === status))
    .sort((a, b) => b.date.localeCompare(a.date) || b.id - a.id);
}

function waitingFor(manager) {
  return claims.filter((c) => c.status === 'submitted' && c.userId !== manager.id && user(c.userId).team === manager.team);
}

function add(userId, values) {
  const made = { ...values, id: claims.length + 1, userId, status: 'draft' };
  claims.push(made);
  return made;
}

module.exports = { users, categories, user, category, claim, claimsOf, waitingFor, add };
