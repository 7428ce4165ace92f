// Times are stored in UTC. The bank keeps its books in Western Indonesian Time.
const kalender = new Intl.DateTimeFormat('en-CA', { timeZone: 'Asia/Jakarta', year: 'numeric', month: '2-digit', day: '2-digit' });

function tanggal(waktu) {
  return kalender.format(new Date(waktu));
}

function bulan(waktu) {
  return tanggal(waktu).slice(0, 7);
}

module.exports = { tanggal, bulan };
