import { yomu } from "./hozon.js";

export const $ = (id) => document.getElementById(id);
export const KOUJI_MEI = { kome: "米麹", mugi: "麦麹" };

// 全角の数字も受け付ける。整数でなければ NaN を返す。
export function seisuu(moji) {
  const hankaku = moji.normalize("NFKC").trim();
  return /^\d+$/.test(hankaku) ? Number(hankaku) : NaN;
}

export function omosa(g) {
  return yomu().settei.tani === "kg" ? `${(g / 1000).toFixed(2)} kg` : `${g.toLocaleString("ja-JP")} g`;
}

export function hizuke(hi) {
  return `${hi.getFullYear()}年${hi.getMonth() + 1}月${hi.getDate()}日`;
}

export function ayamari(bun) {
  $("ayamari").textContent = bun;
  $("ayamari").hidden = !bun;
}

export function youso(tag, zokusei, ...kodomo) {
  const el = Object.assign(document.createElement(tag), zokusei);
  el.append(...kodomo);
  return el;
}

export const gyou = (...ran) => youso("tr", {}, ...ran.map((naka) => youso("td", {}, naka)));
