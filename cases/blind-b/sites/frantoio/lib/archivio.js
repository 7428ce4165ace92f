const fs = require('node:fs');
const path = require('node:path');

const ARCHIVIO = path.join(__dirname, '../dati/archivio.json');
const INIZIALI = path.join(__dirname, '../dati/iniziali.json');

function leggi() {
  return JSON.parse(fs.readFileSync(fs.existsSync(ARCHIVIO) ? ARCHIVIO : INIZIALI, 'utf8'));
}

function salva(db) {
  fs.writeFileSync(ARCHIVIO, JSON.stringify(db, null, 2));
}

module.exports = { leggi, salva };
