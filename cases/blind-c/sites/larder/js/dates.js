const DAY = 86_400_000;
const SOON = 3;

export function daysLeft(useBy) {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  return Math.round((Date.parse(useBy) - today) / DAY);
}

export function freshness(useBy) {
  if (!useBy) return "fresh";
  const days = daysLeft(useBy);
  if (days < 0) return "expired";
  return days <= SOON ? "soon" : "fresh";
}

export function describeDue(useBy) {
  if (!useBy) return "No date";
  const days = daysLeft(useBy);
  if (days < 0) return "Expired";
  if (days === 0) return "Use today";
  return days === 1 ? "1 day left" : `${days} days left`;
}
