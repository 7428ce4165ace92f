CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, salt TEXT NOT NULL, hash TEXT NOT NULL);
CREATE TABLE sessions (token TEXT PRIMARY KEY, user_id INTEGER NOT NULL);
CREATE TABLE species (id INTEGER PRIMARY KEY, name TEXT NOT NULL, min_cm INTEGER, closed_from TEXT, closed_to TEXT);
CREATE TABLE waters (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE catches (
  id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL, species_id INTEGER NOT NULL, water_id INTEGER,
  day TEXT NOT NULL, cm INTEGER NOT NULL, grams INTEGER NOT NULL, released INTEGER NOT NULL
);
INSERT INTO species VALUES
  (1, 'Ahven', NULL, NULL, NULL), (2, 'Harjus', 35, '04-01', '05-31'), (3, 'Hauki', NULL, NULL, NULL),
  (4, 'Kuha', 42, NULL, NULL), (5, 'Taimen', 60, '09-01', '11-30');
INSERT INTO waters VALUES (1, 'Näsijärvi'), (2, 'Päijänne'), (3, 'Saimaa');
INSERT INTO catches VALUES
  (1, 1, 3, 2, '2024-08-17', 71, 2600, 0), (2, 1, 1, 1, '2025-03-09', 28, 310, 0),
  (3, 1, 4, 2, '2025-06-21', 55, 1650, 0), (4, 1, 3, NULL, '2025-07-05', 98, 6400, 1),
  (5, 1, 4, 3, '2025-08-30', 47, 980, 0), (6, 2, 3, 3, '2025-05-24', 84, 4100, 0),
  (7, 2, 5, NULL, '2025-06-14', 63, 2900, 0), (8, 2, 1, 3, '2024-02-11', 33, 520, 0),
  (9, 3, 2, 1, '2025-07-19', 38, 480, 1);
