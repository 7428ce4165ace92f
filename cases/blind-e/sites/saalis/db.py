"""Storage for the club's catch diary."""
import hashlib
import hmac
import secrets
import sqlite3
from pathlib import Path

conn = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
conn.row_factory = sqlite3.Row

CATCHES = """
    SELECT c.*, s.name AS species, w.name AS water, u.name AS angler
    FROM catches c
    JOIN species s ON s.id = c.species_id
    JOIN users u ON u.id = c.user_id
    LEFT JOIN waters w ON w.id = c.water_id
"""


def rows(sql, *args):
    return [dict(row) for row in conn.execute(sql, args)]


def first(sql, *args):
    return next(iter(rows(sql, *args)), None)


def digest(password, salt):
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt.encode(), 5000).hex()


def add_user(name, password):
    salt = secrets.token_hex(8)
    sql = "INSERT INTO users (name, salt, hash) VALUES (?, ?, ?)"
    return conn.execute(sql, (name, salt, digest(password, salt))).lastrowid


def user_named(name):
    return first("SELECT * FROM users WHERE name = ?", name)


def password_ok(user, password):
    return hmac.compare_digest(user["hash"], digest(password, user["salt"]))


def open_session(user_id):
    token = secrets.token_hex(16)
    conn.execute("INSERT INTO sessions VALUES (?, ?)", (token, user_id))
    return token


def close_session(token):
    conn.execute("DELETE FROM sessions WHERE token = ?", (token,))


def session_user(token):
    return first("SELECT u.* FROM users u JOIN sessions s ON s.user_id = u.id WHERE s.token = ?", token)


def species():
    return rows("SELECT * FROM species ORDER BY name")


def waters():
    return rows("SELECT * FROM waters ORDER BY name")


def diary(user_id, species_id="", year=""):
    sql, args = CATCHES + " WHERE c.user_id = ?", [user_id]
    if species_id:
        sql += " AND c.species_id = ?"
        args.append(species_id)
    if year:
        sql += " AND substr(c.day, 1, 4) = ?"
        args.append(year)
    return rows(sql + " ORDER BY c.day DESC, c.id DESC", *args)


def own_catch(user_id, catch_id):
    return first(CATCHES + " WHERE c.user_id = ? AND c.id = ?", user_id, catch_id)


def standings(year):
    return rows(
        f"SELECT angler, COUNT(*) AS fish, SUM(grams) AS grams FROM ({CATCHES})"
        " WHERE substr(day, 1, 4) = ? GROUP BY user_id ORDER BY SUM(grams) DESC",
        year,
    )


def add_catch(user_id, catch):
    conn.execute(
        "INSERT INTO catches VALUES (NULL, :user_id, :species_id, :water_id, :day, :cm, :grams, :released)",
        {**catch, "user_id": user_id},
    )


def update_catch(catch_id, catch):
    conn.execute(
        "UPDATE catches SET species_id = :species_id, water_id = :water_id, day = :day,"
        " cm = :cm, grams = :grams, released = :released WHERE id = :id",
        {**catch, "id": catch_id},
    )


def delete_catch(catch_id):
    conn.execute("DELETE FROM catches WHERE id = ?", (catch_id,))


def setup():
    conn.executescript(Path(__file__).with_name("seed.sql").read_text("utf-8"))
    for name in ("aino", "veikko", "sanni"):
        add_user(name, "kalakaveri")
