const CHIAVE = 'ricettario';

function leggi() {
  try {
    return JSON.parse(localStorage.getItem(CHIAVE)) ?? {};
  } catch {
    return {};
  }
}

export const stato = { preferite: [], settimana: {}, presi: [], ...leggi() };

function salva() {
  localStorage.setItem(CHIAVE, JSON.stringify(stato));
}

export const ePreferita = (id) => stato.preferite.includes(id);

export function cambiaPreferita(id) {
  stato.preferite = ePreferita(id) ? stato.preferite.filter((altra) => altra !== id) : [...stato.preferite, id];
  salva();
}

export function pianifica(giorno, id, porzioni) {
  stato.settimana[giorno] = { id, porzioni };
  salva();
}

export function libera(giorno) {
  delete stato.settimana[giorno];
  salva();
}

export function segna(nome, preso) {
  stato.presi = stato.presi.filter((altro) => altro !== nome);
  if (preso) stato.presi.push(nome);
  salva();
}
