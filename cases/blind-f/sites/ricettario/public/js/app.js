import * as archivio from './archivio.js';
import { cerca, ricetta } from './ricette.js';
import * as viste from './viste.js';

const main = document.querySelector('main');
const filtri = { testo: '', vegetariane: false, preferite: false };
let aperta = null;
let porzioni = 0;

function risultati() {
  document.querySelector('#risultati').innerHTML = viste.schede(cerca(filtri, archivio.ePreferita));
}

function cambiaPorzioni(passo) {
  const giorno = document.querySelector('#giorno').value;
  porzioni += passo;
  main.innerHTML = viste.dettaglio(aperta, porzioni);
  document.querySelector('#giorno').value = giorno;
}

function mostra() {
  const [, pagina, id] = location.hash.split('/');
  if (pagina === 'ricetta') {
    aperta = ricetta(id);
    porzioni = aperta?.porzioni;
    main.innerHTML = aperta ? viste.dettaglio(aperta, porzioni) : '<h1>Ricetta non trovata</h1>';
  } else if (pagina === 'settimana') {
    main.innerHTML = viste.settimana();
  } else if (pagina === 'spesa') {
    main.innerHTML = viste.spesa();
  } else {
    main.innerHTML = viste.elenco(filtri);
    risultati();
  }
}

const azioni = {
  piu: () => cambiaPorzioni(1),
  meno: () => cambiaPorzioni(-1),
  preferita({ id }) {
    archivio.cambiaPreferita(id);
    risultati();
  },
  pianifica() {
    archivio.pianifica(document.querySelector('#giorno').value, aperta.id, porzioni);
    location.hash = '#/settimana';
  },
  libera({ giorno }) {
    archivio.libera(giorno);
    mostra();
  },
};

main.addEventListener('click', ({ target }) => {
  azioni[target.dataset.azione]?.(target.dataset);
});

main.addEventListener('input', ({ target }) => {
  if (target.dataset.filtro) {
    filtri[target.dataset.filtro] = target.type === 'checkbox' ? target.checked : target.value;
    risultati();
  } else if (target.dataset.voce) {
    archivio.segna(target.dataset.voce, target.checked);
  }
});

addEventListener('hashchange', mostra);
mostra();
