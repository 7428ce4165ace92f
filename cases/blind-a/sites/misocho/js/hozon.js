// 記録は localStorage に置く。初回は見本の樽を見せる。
const KEY = "misocho";

const MIHON = {
  tsugiId: 5,
  settei: { tani: "g", tsuki: 6 },
  taru: [
    { id: 1, namae: "見本の甘口", shurui: "kome", hi: "2030-02-10", daizu: 1000, kouji: 1500, shio: 500, tsuki: 6,
      rireki: [{ ryou: 300, youto: "味噌汁" }, { ryou: 1000, youto: "おすそ分け" }, { ryou: 300, youto: "味噌汁" }] },
    { id: 2, namae: "試しの麦", shurui: "mugi", hi: "2030-08-31", daizu: 500, kouji: 600, shio: 230, tsuki: 6,
      rireki: [{ ryou: 1130, youto: "田楽" }] },
    { id: 3, namae: "例の大樽", shurui: "kome", hi: "2030-12-05", daizu: 3000, kouji: 3000, shio: 1400, tsuki: 13, rireki: [] },
    { id: 4, namae: "仮の小樽", shurui: "mugi", hi: "2031-01-20", daizu: 800, kouji: 800, shio: 340, tsuki: 4, rireki: [] },
  ],
};

export function yomu() {
  return JSON.parse(localStorage.getItem(KEY)) ?? structuredClone(MIHON);
}

export function kaku(chou) {
  localStorage.setItem(KEY, JSON.stringify(chou));
}

export function taruTsuika(taru) {
  const chou = yomu();
  const id = chou.tsugiId++;
  chou.taru.push({ ...taru, id, rireki: [] });
  kaku(chou);
  return id;
}

export function taruKoushin(taru) {
  const chou = yomu();
  chou.taru = chou.taru.map((t) => (t.id === taru.id ? taru : t));
  kaku(chou);
}

export function taruSakujo(id) {
  const chou = yomu();
  chou.taru = chou.taru.filter((t) => t.id !== id);
  kaku(chou);
}

export function setteiHozon(settei) {
  kaku({ ...yomu(), settei });
}
