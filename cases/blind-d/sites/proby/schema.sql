CREATE TABLE rooms (id INTEGER PRIMARY KEY, name TEXT, day_rate INTEGER, evening_rate INTEGER);
CREATE TABLE bookings (id INTEGER PRIMARY KEY AUTOINCREMENT, room_id INTEGER, band TEXT, day TEXT, starts INTEGER, ends INTEGER, pin TEXT);
INSERT INTO rooms VALUES (1, 'Piwnica', 40, 60), (2, 'Strych', 30, 45);
INSERT INTO bookings (room_id, band, day, starts, ends, pin) VALUES
  (1, 'Żółte Kable', '2031-05-12', 12, 14, '0427'),
  (2, 'Cisza Nocna', '2031-05-12', 19, 20, '8815'),
  (1, 'Chór Echo', '2031-05-13', 8, 20, '3300'),
  (2, 'Trio Wisła', '2031-05-13', 10, 20, '0051');
