"""Databasen. Kör filen för att börja om med exempeldata."""
import hashlib
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

FIL = Path(__file__).with_name("korjournal.db")

SCHEMA = """
DROP TABLE IF EXISTS forare;
DROP TABLE IF EXISTS inloggning;
DROP TABLE IF EXISTS resa;
CREATE TABLE forare (id INTEGER PRIMARY KEY, konto TEXT UNIQUE, namn TEXT, kontrollsumma TEXT);
CREATE TABLE inloggning (nyckel TEXT PRIMARY KEY, forare_id INTEGER);
CREATE TABLE resa (id INTEGER PRIMARY KEY, forare_id INTEGER, datum TEXT, arende TEXT,
                   km INTEGER, bil TEXT, utlagg INTEGER);
"""

EXEMPELRESOR = [
    (11, 1, "2031-03-01", "Mässa i Älvsjö", 40, "egen", 12000),
    (12, 1, "2031-03-14", "Kundbesök i Uppsala", 140, "egen", 0),
    (13, 1, "2031-03-31", "Inventering i Nacka", 20, "el", 4500),
    (14, 1, "2031-04-01", "Kurs i Solna", 16, "egen", 0),
    (15, 1, "2031-04-30", "Leverans till Täby", 36, "egen", 0),
    (16, 1, "2031-12-31", "Årsavslut i Kista", 24, "egen", 0),
    (17, 1, "2032-03-09", "Besiktning i Tumba", 50, "egen", 0),
    (18, 2, "2031-03-10", "Service i Västerås", 210, "el", 0),
]


def fraga(sql, *varden):
    with closing(sqlite3.connect(FIL)) as db, db:
        db.row_factory = sqlite3.Row
        return db.execute(sql, varden).fetchall()


def forsta(sql, *varden):
    rader = fraga(sql, *varden)
    return rader[0] if rader else None


def kontrollsumma(konto, losen):
    return hashlib.pbkdf2_hmac("sha256", losen.encode(), konto.encode(), 10_000).hex()


def logga_in(konto, losen):
    forare = forsta("SELECT id FROM forare WHERE konto = ? AND kontrollsumma = ?", konto, kontrollsumma(konto, losen))
    if forare is None:
        return None
    nyckel = secrets.token_hex(16)
    fraga("INSERT INTO inloggning VALUES (?, ?)", nyckel, forare["id"])
    return nyckel


def logga_ut(nyckel):
    fraga("DELETE FROM inloggning WHERE nyckel = ?", nyckel)


def inloggad(nyckel):
    return forsta("SELECT f.* FROM forare f JOIN inloggning i ON i.forare_id = f.id WHERE i.nyckel = ?", nyckel)


def manadens_resor(forare_id, manad):
    return fraga("SELECT * FROM resa WHERE forare_id = ? AND substr(datum, 1, 7) = ? ORDER BY datum", forare_id, manad)


def hamta_resa(forare_id, resa_id):
    return forsta("SELECT * FROM resa WHERE forare_id = ? AND id = ?", forare_id, resa_id)


def ta_bort_resa(forare_id, resa_id):
    fraga("DELETE FROM resa WHERE forare_id = ? AND id = ?", forare_id, resa_id)


def spara_resa(forare_id, resa):
    fraga(
        "INSERT INTO resa (forare_id, datum, arende, km, bil, utlagg) VALUES (?, ?, ?, ?, ?, ?)",
        forare_id, resa["datum"], resa["arende"], resa["km"], resa["bil"], resa["utlagg"],
    )


def borja_om():
    with closing(sqlite3.connect(FIL)) as db, db:
        db.executescript("BEGIN;" + SCHEMA)
        for konto, namn in [("salj", "Säljavdelningen"), ("teknik", "Teknikavdelningen")]:
            db.execute("INSERT INTO forare VALUES (NULL, ?, ?, ?)", (konto, namn, kontrollsumma(konto, f"prova-{konto}")))
        db.executemany("INSERT INTO resa VALUES (?, ?, ?, ?, ?, ?, ?)", EXEMPELRESOR)


if __name__ == "__main__":
    borja_om()
