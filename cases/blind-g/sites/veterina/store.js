const fs = require('node:fs');
const path = require('node:path');

const FILE = path.join(__dirname, 'data.json');
const ANIMALS = [
  ['Alík', 'pes', 12.5], ['Micka', 'kočka', 4.2], ['Čenda', 'pes', 31], ['Bobek', 'králík', 1.8],
  ['Žofka', 'kočka', 3.6], ['Rex', 'pes', 38], ['Šmudla', 'kočka', 5.1], ['Dasty', 'pes', 22],
  ['Ušák', 'králík', 2.1], ['Mourek', 'kočka', 6], ['Fík', 'pes', 7.4], ['Líza', 'kočka', 3.9],
];
const SERVICES = [
  { id: 'prohlidka', name: 'Klinická prohlídka', price: 450 },
  { id: 'ockovani', name: 'Očkování', price: 620 },
  { id: 'rentgen', name: 'Rentgen', price: 1100 },
  { id: 'drapky', name: 'Stříhání drápků', price: 120 },
];

function seed() {
  return {
    patients: ANIMALS.map(([name, species, weight], i) => ({
      id: i + 1, name, species, weight, phone: `555 010 ${100 + i}`, allergy: i % 5 === 0 ? 'penicilin' : '',
    })),
    visits: [
      { id: 1, patient: 1, date: '2025-02-11', note: 'Roční kontrola', services: ['prohlidka', 'ockovani'], paid: true },
      { id: 2, patient: 2, date: '2025-03-04', note: 'Přerostlé drápky', services: ['drapky'], paid: false },
      { id: 3, patient: 1, date: '2025-06-02', note: 'Kulhá na levou přední', services: ['prohlidka', 'rentgen'], paid: false },
      { id: 4, patient: 6, date: '2025-06-20', note: 'Přeočkování', services: ['ockovani'], paid: false },
    ],
  };
}

const load = () => (fs.existsSync(FILE) ? JSON.parse(fs.readFileSync(FILE, 'utf8')) : seed());
const save = (db) => fs.writeFileSync(FILE, JSON.stringify(db));
const nextId = (rows) => Math.max(0, ...rows.map((row) => row.id)) + 1;
const itemsOf = (visit) => SERVICES.filter((service) => visit.services.includes(service.id));
const total = (visit) => itemsOf(visit).reduce((sum, item) => sum + item.price, 0);

function search(db, query, species) {
  return db.patients
    .filter((p) => p.name.toLowerCase().includes(query.toLowerCase()))
    .filter((p) => !species || p.species === species)
    .sort((a, b) => a.name.localeCompare(b.name, 'cs'));
}

module.exports = { SERVICES, load, save, nextId, itemsOf, total, search };
