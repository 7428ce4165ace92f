import { $, ayamari, seisuu } from "./gamen.js";
import { setteiHozon, yomu } from "./hozon.js";

const form = $("settei");
const { settei } = yomu();
form.tani.value = settei.tani;
form.tsuki.value = settei.tsuki;

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const tsuki = seisuu(form.tsuki.value);
  const tadashii = tsuki >= 1 && tsuki <= 36;
  ayamari(tadashii ? "" : "熟成は1〜36か月にしてください。");
  if (tadashii) setteiHozon({ tani: form.tani.value, tsuki });
  $("kanryou").hidden = !tadashii;
});
