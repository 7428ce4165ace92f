// Le dosi si riferiscono alle porzioni indicate in ogni ricetta.
export const RICETTE = [
  {
    id: 'pomodoro', nome: 'Spaghetti al pomodoro', minuti: 25, porzioni: 4, vegetariana: true,
    ingredienti: [['Spaghetti', 360, 'g'], ['Pomodori pelati', 400, 'g'], ['Olio', 30, 'ml']],
    metodo: 'Cuoci i pelati con l’olio per un quarto d’ora e condisci la pasta al dente.',
  },
  {
    id: 'carbonara', nome: 'Carbonara', minuti: 20, porzioni: 2, vegetariana: false,
    ingredienti: [['Spaghetti', 200, 'g'], ['Guanciale', 100, 'g'], ['Uova', 2, 'pz'], ['Pecorino', 50, 'g']],
    metodo: 'Rosola il guanciale e manteca la pasta con uova e pecorino, a fuoco spento.',
  },
  {
    id: 'risotto', nome: 'Risotto ai funghi', minuti: 40, porzioni: 4, vegetariana: true,
    ingredienti: [['Riso', 320, 'g'], ['Funghi', 300, 'g'], ['Burro', 40, 'g']],
    metodo: 'Tosta il riso, unisci i funghi e porta a cottura con il brodo. Manteca con il burro.',
  },
  {
    id: 'frittata', nome: 'Frittata di zucchine', minuti: 15, porzioni: 2, vegetariana: true,
    ingredienti: [['Uova', 4, 'pz'], ['Zucchine', 250, 'g'], ['Olio', 10, 'ml']],
    metodo: 'Salta le zucchine, versa le uova sbattute e gira a metà cottura.',
  },
  {
    id: 'ragu', nome: 'Tagliatelle al ragù', minuti: 150, porzioni: 6, vegetariana: false,
    ingredienti: [['Tagliatelle', 540, 'g'], ['Macinato', 600, 'g'], ['Pomodori pelati', 800, 'g']],
    metodo: 'Rosola la carne, aggiungi i pelati e lascia sobbollire per due ore.',
  },
  {
    id: 'pollo', nome: 'Pollo ai funghi', minuti: 45, porzioni: 4, vegetariana: false,
    ingredienti: [['Pollo', 800, 'g'], ['Funghi', 200, 'g'], ['Olio', 20, 'ml']],
    metodo: 'Dora il pollo, unisci i funghi e cuoci coperto per mezz’ora.',
  },
];

export const ricetta = (id) => RICETTE.find((r) => r.id === id);

const semplice = (testo) => testo.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase().trim();

export function cerca({ testo, vegetariane, preferite }, ePreferita) {
  return RICETTE
    .filter((r) => semplice(r.nome).includes(semplice(testo)))
    .filter((r) => !vegetariane || r.vegetariana)
    .filter((r) => !preferite || ePreferita(r.id));
}

export function dosi(r, porzioni) {
  return r.ingredienti.map(([nome, quanto, unita]) => ({ nome, unita, quanto: quanto * porzioni / r.porzioni }));
}

export function listaSpesa(settimana) {
  const voci = new Map();
  for (const { id, porzioni } of Object.values(settimana)) {
    for (const dose of dosi(ricetta(id), porzioni)) {
      voci.set(dose.nome, { ...dose, quanto: dose.quanto + (voci.get(dose.nome)?.quanto ?? 0) });
    }
  }
  return [...voci.values()].sort((a, b) => a.nome.localeCompare(b.nome, 'it'));
}
