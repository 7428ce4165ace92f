"""Le registre du port, conservé dans un fichier JSON."""
import json
from pathlib import Path

RACINE = Path(__file__).parent
FICHIER = RACINE / "var" / "port.json"


def charger():
    source = FICHIER if FICHIER.exists() else RACINE / "exemple.json"
    return json.loads(source.read_text("utf-8"))


def enregistrer(port):
    FICHIER.parent.mkdir(exist_ok=True)
    brouillon = FICHIER.with_suffix(".tmp")
    brouillon.write_text(json.dumps(port), "utf-8")
    brouillon.replace(FICHIER)


def prochain_numero(table):
    return str(max(map(int, table), default=0) + 1)
