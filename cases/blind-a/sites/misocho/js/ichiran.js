import { $, KOUJI_MEI, gyou, hizuke, omosa, youso } from "./gamen.js";
import { yomu } from "./hozon.js";
import { joutai, nokori, tabegoro } from "./keisan.js";

const HIKAKU = {
  hi: (a, b) => a.hi.localeCompare(b.hi),
  nokori: (a, b) => nokori(a) - nokori(b),
};

function egaku() {
  const shurui = $("shibori").value;
  const ichiran = yomu().taru.filter((t) => !shurui || t.shurui === shurui);
  ichiran.sort(HIKAKU[$("narabi").value]);
  $("gyou").replaceChildren(...ichiran.map((t) => gyou(
    youso("a", { href: `taru.html?id=${t.id}` }, t.namae),
    KOUJI_MEI[t.shurui],
    hizuke(tabegoro(t)),
    omosa(nokori(t)),
    joutai(t),
  )));
  $("goukei").textContent = omosa(ichiran.reduce((kei, t) => kei + nokori(t), 0));
}

$("shibori").addEventListener("change", egaku);
$("narabi").addEventListener("change", egaku);
egaku();
