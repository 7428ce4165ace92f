const { leggiNumero } = require('./formati');
const { resa } = require('./calcoli');

const KG_MINIMI = 20;
const KG_MASSIMI = 2000;
const CAPIENZA_GIORNALIERA = 3000;
const RESA_MASSIMA = 30;

function kgPrenotati(db, data, escluso) {
  return db.conferimenti
    .filter((c) => c.data === data && c.id !== escluso)
    .reduce((somma, c) => somma + c.kg, 0);
}

const pesoValido = (kg) => Number.isInteger(kg) && kg >= KG_MINIMI && kg <= KG_MASSIMI;

function convalidaConferimento(db, campi, id) {
  const valori = {
    clienteId: Number(campi.clienteId),
    data: campi.data ?? '',
    kg: leggiNumero(campi.kg),
    filtrazione: campi.filtrazione === 'si',
  };
  const errori = [];
  if (!db.clienti.some((c) => c.id === valori.clienteId)) errori.push('Scegli un cliente.');
  if (!/^\d{4}-\d\d-\d\d$/.test(valori.data)) errori.push('Indica la data della molitura.');
  if (!pesoValido(valori.kg)) {
    errori.push(`Il peso deve essere un intero tra ${KG_MINIMI} e ${KG_MASSIMI} kg.`);
  } else {
    const liberi = CAPIENZA_GIORNALIERA - kgPrenotati(db, valori.data, id);
    if (valori.kg > liberi) errori.push(`Capienza superata: quel giorno restano ${liberi} kg.`);
  }
  return { valori, errori };
}

function convalidaOlio(conferimento, campi) {
  const litri = leggiNumero(campi.litri);
  if (!(litri > 0)) return { errore: 'Indica i litri ottenuti.' };
  if (resa({ kg: conferimento.kg, litri }) > RESA_MASSIMA) return { errore: 'Resa troppo alta: controlla i litri.' };
  return { litri };
}

module.exports = { pesoValido, convalidaConferimento, convalidaOlio };
