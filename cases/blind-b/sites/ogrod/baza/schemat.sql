-- Kwoty są w groszach, stany liczników w metrach sześciennych.
CREATE TABLE dzialki (id INTEGER PRIMARY KEY, numer INTEGER UNIQUE, nazwa TEXT, skrot TEXT);
CREATE TABLE oplaty (id INTEGER PRIMARY KEY, dzialka_id INTEGER, tytul TEXT, kwota INTEGER);
CREATE TABLE wplaty (id INTEGER PRIMARY KEY, dzialka_id INTEGER, kwota INTEGER);
CREATE TABLE odczyty (id INTEGER PRIMARY KEY, dzialka_id INTEGER, data TEXT, stan INTEGER);
CREATE TABLE sprzet (id INTEGER PRIMARY KEY, nazwa TEXT, stawka INTEGER);
CREATE TABLE rezerwacje (id INTEGER PRIMARY KEY, sprzet_id INTEGER, dzialka_id INTEGER, poczatek TEXT, koniec TEXT, koszt INTEGER);
CREATE TABLE ogloszenia (id INTEGER PRIMARY KEY, dzialka_id INTEGER, rodzaj TEXT, tytul TEXT, tresc TEXT);

INSERT INTO dzialki (id, numer, nazwa) VALUES (1, 12, 'Działka Alfa'), (2, 27, 'Działka Beta'), (3, 33, 'Działka Gamma');
UPDATE dzialki SET skrot = '$2y$04$mrB2.9GBBGrMpRr8q3EdsOi.D2eiFJI2vNun1iflVb56cxTKxTR0q';
INSERT INTO oplaty (dzialka_id, tytul, kwota) VALUES
  (1, 'Składka 2030', 15000), (1, 'Składka 2031', 18000), (1, 'Wywóz odpadów', 9000),
  (2, 'Składka 2030', 22500), (2, 'Składka 2031', 22500), (2, 'Wywóz odpadów', 9000),
  (3, 'Składka 2031', 25000);
INSERT INTO wplaty (dzialka_id, kwota) VALUES (1, 15000), (1, 10000), (2, 10000), (2, 10000), (2, 5000);
INSERT INTO odczyty (dzialka_id, data, stan) VALUES
  (2, '2031-03-15', 40), (1, '2031-04-01', 100), (2, '2031-05-02', 55), (2, '2031-05-30', 71), (1, '2031-06-01', 112);
INSERT INTO sprzet VALUES (1, 'Glebogryzarka', 4000), (2, 'Rębak', 5500), (3, 'Wertykulator', 2500);
INSERT INTO rezerwacje VALUES (1, 1, 2, '2031-07-10', '2031-07-12', 12000), (2, 2, 1, '2031-07-20', '2031-07-21', 11000);
INSERT INTO ogloszenia VALUES
  (1, 2, 'oddam', 'Sadzonki truskawek', 'Około trzydziestu sztuk.'),
  (2, 3, 'sprzedam', 'Sadzonki pomidorów', 'Malinowe, w doniczkach.'),
  (3, 1, 'oddam', 'Stare doniczki', 'Gliniane, dobre na sadzonki.'),
  (4, 2, 'szukam', 'Drabina na weekend', 'Do przycięcia jabłoni.'),
  (5, 1, 'sprzedam', 'Beczka na deszczówkę', 'Dwieście litrów, z kranikiem.'),
  (6, 3, 'szukam', 'Kompost', 'Przyjadę z taczką, potrzebny pod sadzonki.');
