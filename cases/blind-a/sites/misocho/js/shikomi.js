import { $, ayamari, omosa, seisuu } from "./gamen.js";
import { taruTsuika, yomu } from "./hozon.js";
import { enbun, kensa, shiagari } from "./keisan.js";

const form = $("shikomi");
form.tsuki.value = yomu().settei.tsuki;

function nyuuryoku() {
  return {
    namae: form.namae.value.trim(),
    shurui: form.shurui.value,
    hi: form.hi.value,
    daizu: seisuu(form.daizu.value),
    kouji: seisuu(form.kouji.value),
    shio: seisuu(form.shio.value),
    tsuki: seisuu(form.tsuki.value),
  };
}

form.addEventListener("input", () => {
  const taru = nyuuryoku();
  $("mikomi").value = shiagari(taru) > 0 ? `${omosa(shiagari(taru))}、塩分 ${enbun(taru).toFixed(1)}%` : "―";
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const taru = nyuuryoku();
  const mondai = kensa(taru, yomu().taru);
  ayamari(mondai);
  if (!mondai) location.href = `taru.html?id=${taruTsuika(taru)}`;
});
