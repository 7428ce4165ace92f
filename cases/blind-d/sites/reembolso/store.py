import json
from pathlib import Path

DATA = Path(__file__).parent / "data"
SEED = (DATA / "seed.json").read_text(encoding="utf-8")
FILE = DATA / "despesas.json"
USERS = json.loads(SEED)["users"]


def load():
    return json.loads(FILE.read_text()) if FILE.exists() else json.loads(SEED)["claims"]


def save(claims):
    draft = FILE.with_suffix(".tmp")
    draft.write_text(json.dumps(claims))
    draft.replace(FILE)
