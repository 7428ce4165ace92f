import { $, ayamari, gyou, hizuke, omosa, seisuu, youso } from "./gamen.js";
import { taruKoushin, taruSakujo, yomu } from "./hozon.js";
import { enbun, koujiBuai, nokori, shiagari, tabegoro } from "./keisan.js";

const id = Number(new URLSearchParams(location.search).get("id"));
const taru = yomu().taru.find((t) => t.id === id);

function egaku() {
  $("namae").textContent = taru.namae;
  $("shiagari").textContent = omosa(shiagari(taru));
  $("enbun").textContent = `${enbun(taru).toFixed(1)}%`;
  $("buai").textContent = `${koujiBuai(taru).toFixed(1)}割`;
  $("tabegoro").textContent = hizuke(tabegoro(taru));
  $("nokori").textContent = omosa(nokori(taru));
  // 新しい記録を上に並べる。
  $("rireki").replaceChildren(...taru.rireki.map(rirekiGyou).reverse());
}

function rirekiGyou(kiroku, ban) {
  const botan = youso("button", { type: "button" }, "取り消す");
  botan.addEventListener("click", () => torikesu(ban));
  return gyou(omosa(kiroku.ryou), kiroku.youto, botan);
}

function torikesu(ban) {
  taru.rireki.splice(ban, 1);
  taruKoushin(taru);
  egaku();
}

$("toridashi").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const ryou = seisuu(form.ryou.value);
  if (!(ryou >= 1)) return ayamari("量は1以上の整数で入力してください。");
  if (ryou > nokori(taru)) return ayamari("残りより多くは取り出せません。");
  ayamari("");
  taru.rireki.push({ ryou, youto: form.youto.value.trim() || "未記入" });
  taruKoushin(taru);
  form.reset();
  egaku();
});

$("sakujo").addEventListener("click", () => {
  if (!confirm(`「${taru.namae}」を削除しますか？`)) return;
  taruSakujo(id);
  location.href = "index.html";
});

if (taru) {
  egaku();
} else {
  $("namae").textContent = "樽が見つかりません";
  $("naiyou").hidden = true;
}
