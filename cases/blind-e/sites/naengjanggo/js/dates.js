const DAY = 24 * 60 * 60 * 1000;
const SOON_DAYS = 3;

function parse(iso) {
  const [year, month, day] = iso.split('-').map(Number);
  return new Date(year, month - 1, day);
}

export function daysLeft(iso) {
  const today = new Date();
  today.setHours(0, 0, 0, 0);
  return Math.round((parse(iso) - today) / DAY);
}

export function afterDays(days) {
  const date = new Date();
  date.setDate(date.getDate() + days);
  const pad = (n) => String(n).padStart(2, '0');
  return `${date.getFullYear()}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
}

export function ddayLabel(days) {
  if (days === 0) return '오늘까지';
  return days > 0 ? `D-${days}` : `${-days}일 지남`;
}

export function freshness(days) {
  if (days < 0) return 'expired';
  return days <= SOON_DAYS ? 'soon' : 'fresh';
}
