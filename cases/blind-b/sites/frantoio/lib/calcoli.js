// Gli importi sono in centesimi. La tariffa della fascia vale per l'intera partita.
const FASCE = [
  { da: 1000, prezzo: 12 },
  { da: 500, prezzo: 15 },
  { da: 0, prezzo: 18 },
];
const MINIMO = 2500;
const FILTRAZIONE_AL_KG = 3;
const SCONTO_SOCI = 0.1;
const DENSITA_OLIO = 0.916;

function tariffa(kg) {
  return FASCE.find((fascia) => kg >= fascia.da).prezzo;
}

function costo({ kg, filtrazione }, socio) {
  const molitura = Math.max(MINIMO, kg * tariffa(kg));
  const filtro = filtrazione ? kg * FILTRAZIONE_AL_KG : 0;
  const sconto = socio ? Math.round(molitura * SCONTO_SOCI) : 0;
  return { molitura, filtro, sconto, totale: molitura + filtro - sconto };
}

function resa({ kg, litri }) {
  return (litri * DENSITA_OLIO * 100) / kg;
}

module.exports = { FASCE, MINIMO, costo, resa };
