DROP TABLE IF EXISTS mieter;
DROP TABLE IF EXISTS firmen;
DROP TABLE IF EXISTS meldungen;
DROP TABLE IF EXISTS buchungen;
CREATE TABLE mieter (id INTEGER PRIMARY KEY, email TEXT, name TEXT, passwort TEXT, flaeche INTEGER, monate INTEGER,
  abschlag INTEGER, telefon TEXT, rundbrief INTEGER);
CREATE TABLE firmen (id INTEGER PRIMARY KEY, name TEXT, telefon TEXT);
CREATE TABLE meldungen (id INTEGER PRIMARY KEY, mieter_id INTEGER, firma_id INTEGER, betreff TEXT, text TEXT, status TEXT);
CREATE TABLE buchungen (id INTEGER PRIMARY KEY, mieter_id INTEGER, tag TEXT, zeit TEXT, UNIQUE (tag, zeit));
INSERT INTO mieter VALUES
  (1, 'brandt@example.org', 'Heike Brandt', '', 80, 12, 15000, '0341 555010', 1),
  (2, 'yilmaz@example.org', 'Deniz Yilmaz', '', 50, 6, 11000, '', 0);
INSERT INTO firmen VALUES (1, 'Sanitär Vogel', '0341 555020'), (2, 'Elektro Lindner', '0341 555030');
INSERT INTO meldungen VALUES
  (1, 1, 2, 'Flurlicht flackert', 'Die Lampe vor der Wohnungstür flackert abends.', 'erledigt'),
  (2, 1, 1, 'Heizung bleibt kalt', 'Der Heizkörper im Schlafzimmer wird nicht warm.', 'beauftragt'),
  (3, 2, 1, 'Wasserhahn tropft', 'In der Küche tropft es seit Montag.', 'beauftragt');
INSERT INTO buchungen VALUES (1, 2, 'Montag', '08–12'), (2, 1, 'Mittwoch', '16–20');
