CREATE TABLE byty (id INTEGER PRIMARY KEY, vchod TEXT, rodina TEXT, osob INTEGER, zaloha INTEGER);
CREATE TABLE odecty (id INTEGER PRIMARY KEY, byt_id INTEGER, rok INTEGER, studena INTEGER, tepla INTEGER, UNIQUE (byt_id, rok));
CREATE TABLE zavady (id INTEGER PRIMARY KEY, misto TEXT, popis TEXT, nalehava INTEGER, vyresena INTEGER DEFAULT 0);

-- Záloha je měsíční, v korunách. Stavy vodoměrů jsou v litrech.
INSERT INTO byty VALUES
  (1, 'A', 'Novákovi', 4, 1500), (2, 'A', 'Dvořákovi', 2, 700), (3, 'A', 'Černí', 3, 1000),
  (4, 'A', 'Veselí', 1, 400), (5, 'B', 'Horákovi', 2, 800), (6, 'B', 'Šimkovi', 5, 1600),
  (7, 'B', 'Růžičkovi', 2, 600), (8, 'B', 'Pokorní', 1, 500);
INSERT INTO odecty (byt_id, rok, studena, tepla) VALUES
  (1, 2023, 210000, 90000), (1, 2024, 280000, 118000), (1, 2025, 350000, 148000),
  (2, 2024, 120000, 50000), (2, 2025, 160500, 65250),
  (3, 2023, 70000, 21000), (3, 2024, 118400, 40200),
  (4, 2024, 45000, 12000), (4, 2025, 65000, 12000),
  (5, 2024, 98000, 33000),
  (6, 2024, 402000, 171000), (6, 2025, 492000, 211000),
  (7, 2024, 77000, 30000), (7, 2025, 107000, 40000);
INSERT INTO zavady (misto, popis, nalehava, vyresena) VALUES
  ('sklep', 'Rosí se hlavní uzávěr', 0, 0), ('stoupacka', 'Ve třetím patře teče jen vlažná', 1, 0),
  ('pradelna', 'Ucpaná výlevka', 0, 1);
