// 大豆は煮ると約 2.2 倍の重さになる。
const NIMAME = 2.2;

export const shiagari = (taru) => Math.round(taru.daizu * NIMAME) + taru.kouji + taru.shio;
export const enbun = (taru) => (taru.shio / shiagari(taru)) * 100;
export const koujiBuai = (taru) => (taru.kouji / taru.daizu) * 10;
export const nokori = (taru) => taru.rireki.reduce((zan, kiroku) => zan - kiroku.ryou, shiagari(taru));

// 熟成の月数を足す。同じ日がない月なら、その月の末日にする。
export function tabegoro(taru) {
  const [nen, tsuki, hi] = taru.hi.split("-").map(Number);
  const matsujitsu = new Date(nen, tsuki + taru.tsuki, 0).getDate();
  return new Date(nen, tsuki - 1 + taru.tsuki, Math.min(hi, matsujitsu));
}

export function joutai(taru) {
  if (nokori(taru) === 0) return "使い切り";
  return tabegoro(taru) <= new Date() ? "食べられます" : "熟成中";
}

export function kensa(taru, kizon) {
  if (!taru.namae || taru.namae.length > 20) return "名前は1〜20文字で入力してください。";
  if (kizon.some((t) => t.namae === taru.namae)) return "同じ名前の樽があります。";
  if (!taru.hi) return "仕込み日を入力してください。";
  if (![taru.daizu, taru.kouji, taru.shio].every((g) => g >= 1 && g <= 20000)) return "量は1〜20000の整数で入力してください。";
  if (!(taru.tsuki >= 1 && taru.tsuki <= 36)) return "熟成は1〜36か月にしてください。";
  if (enbun(taru) < 5) return "塩分が5%未満では傷みやすいため、記録できません。";
  return "";
}
