"""The school's database. Run this file to restore the demo data."""
import sqlite3
from pathlib import Path

FILE = Path(__file__).with_name("iskola.db")
SEED = """
DROP TABLE IF EXISTS students;
DROP TABLE IF EXISTS lessons;
DROP TABLE IF EXISTS payments;
CREATE TABLE students (code TEXT PRIMARY KEY, pin TEXT, email TEXT, pickup TEXT, reminders INTEGER);
CREATE TABLE lessons (id INTEGER PRIMARY KEY, starts TEXT, kind TEXT, km INTEGER, student TEXT, done INTEGER);
CREATE TABLE payments (id INTEGER PRIMARY KEY, student TEXT, day TEXT, lessons INTEGER, amount INTEGER);
INSERT INTO students VALUES ('T101', '1234', 't101@example.com', 'Vasútállomás', 1), ('T102', '1234', 't102@example.com', '', 0);
INSERT INTO lessons (starts, kind, km, student, done) VALUES
  ('2031-04-14 08:00', 'városi', 18, 'T101', 1), ('2031-04-17 10:00', 'városi', 18, 'T101', 1),
  ('2031-04-22 14:00', 'országúti', 46, 'T101', 1), ('2031-04-23 09:00', 'városi', 21, 'T102', 1),
  ('2031-05-05 08:00', 'városi', 0, 'T101', 0), ('2031-05-05 10:00', 'városi', 0, NULL, 0),
  ('2031-05-06 14:00', 'országúti', 0, NULL, 0), ('2031-05-07 20:00', 'éjszakai', 0, NULL, 0),
  ('2031-05-08 08:00', 'városi', 0, 'T102', 0), ('2031-05-09 16:00', 'városi', 0, NULL, 0),
  ('2031-05-12 12:00', 'országúti', 0, NULL, 0);
INSERT INTO payments (student, day, lessons, amount) VALUES
  ('T101', '2031-04-01', 5, 45000), ('T101', '2031-04-20', 5, 45000), ('T102', '2031-04-11', 2, 18000);
"""


def connect() -> sqlite3.Connection:
    con = sqlite3.connect(FILE)
    con.row_factory = sqlite3.Row
    return con


def reset() -> None:
    con = connect()
    con.executescript(f"BEGIN; {SEED} COMMIT;")
    con.close()


if __name__ == "__main__":
    reset()
