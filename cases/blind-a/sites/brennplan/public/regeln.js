// Preise und Grenzen, die Browser und Server gemeinsam nutzen. Beträge in Cent.
export const ARTEN = {
  schrueh: { name: "Schrühbrand", jeLiter: 50 },
  glatt: { name: "Glattbrand", jeLiter: 80 },
  raku: { name: "Rakubrand", jeLiter: 120 },
};
export const GLASUR_JE_STUECK = 150;

export function pruefeMasse({ breite, tiefe, hoehe, anzahl }) {
  if (![breite, tiefe, hoehe].every((cm) => cm >= 1 && cm <= 45)) return "Jedes Maß muss zwischen 1 und 45 cm liegen.";
  if (!Number.isInteger(Number(anzahl)) || anzahl < 1 || anzahl > 12) return "Möglich sind 1 bis 12 Stück.";
  return null;
}

// Jedes Stück zählt mit seinen angefangenen Litern.
export function berechne({ breite, tiefe, hoehe, anzahl, glasur }, art) {
  const liter = Math.ceil((breite * tiefe * hoehe) / 1000) * anzahl;
  return { liter, preis: liter * ARTEN[art].jeLiter + (glasur ? GLASUR_JE_STUECK * anzahl : 0) };
}
