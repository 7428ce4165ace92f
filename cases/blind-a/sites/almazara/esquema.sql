-- Los importes van en céntimos. Los datos son de muestra.
CREATE TABLE socios (id INTEGER PRIMARY KEY, usuario TEXT UNIQUE, clave TEXT, nombre TEXT,
  cupo_litros INTEGER, telefono TEXT, avisos INTEGER, cobro TEXT);
CREATE TABLE parcelas (id INTEGER PRIMARY KEY, socio_id INTEGER, nombre TEXT);
CREATE TABLE variedades (codigo TEXT PRIMARY KEY, nombre TEXT, precio INTEGER);
CREATE TABLE entregas (id INTEGER PRIMARY KEY, socio_id INTEGER, parcela_id INTEGER, variedad TEXT,
  fecha TEXT, neto REAL, rendimiento REAL, suelo INTEGER, estado TEXT DEFAULT 'pendiente');
CREATE TABLE retiradas (id INTEGER PRIMARY KEY, socio_id INTEGER, garrafas INTEGER);

INSERT INTO socios VALUES
  (1, 'alfa', 'oliva-alfa', 'Socio Alfa', 60, '600000001', 1, 'transferencia'),
  (2, 'beta', 'oliva-beta', 'Socia Beta', 30, '600000002', 0, 'cheque');
INSERT INTO parcelas VALUES (1, 1, 'Loma de Prueba'), (2, 1, 'Vega de Muestra'), (3, 2, 'Cerro Inventado');
INSERT INTO variedades VALUES ('picual', 'Picual', 400), ('arbequina', 'Arbequina', 450), ('hojiblanca', 'Hojiblanca', 420);
INSERT INTO entregas VALUES
  (1, 1, 1, 'picual', '2030-11-03', 1000, 20, 0, 'cerrada'),
  (2, 1, 2, 'arbequina', '2030-11-05', 500, 18, 0, 'cerrada'),
  (3, 1, 1, 'picual', '2030-11-08', 1500, 20, 0, 'cerrada'),
  (4, 1, 2, 'arbequina', '2030-11-10', 800, 20, 0, 'cerrada'),
  (5, 1, 1, 'picual', '2030-11-12', 600, 20, 0, 'anulada'),
  (6, 1, 2, 'arbequina', '2030-11-15', 400, 15, 0, 'pendiente'),
  (7, 1, 1, 'picual', '2030-11-18', 1000, 25, 1, 'pendiente'),
  (8, 1, 2, 'arbequina', '2030-11-20', 1000, 20, 0, 'pendiente'),
  (9, 1, 1, 'picual', '2030-11-22', 250, 20, 0, 'pendiente'),
  (10, 2, 3, 'hojiblanca', '2030-11-04', 2000, 20, 0, 'cerrada'),
  (11, 2, 3, 'hojiblanca', '2030-11-09', 500, 20, 0, 'anulada'),
  (12, 2, 3, 'picual', '2030-11-21', 500, 22, 0, 'pendiente');
INSERT INTO retiradas VALUES (1, 1, 1), (2, 1, 3);
