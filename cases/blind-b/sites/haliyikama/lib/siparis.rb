require 'date'

class Ret < StandardError; end

# Tutarlar kuruş, ölçüler santimetre cinsindendir.
TURLER = {
  'makine' => { ad: 'Makine halısı', fiyat: 8000 },
  'yun' => { ad: 'Yün halı', fiyat: 12_000 },
  'kilim' => { ad: 'Kilim', fiyat: 6000 }
}.freeze
DURUMLAR = { 'alindi' => 'Alındı', 'yikamada' => 'Yıkamada', 'hazir' => 'Hazır', 'teslim' => 'Teslim edildi' }.freeze
EN_AZ_ALAN = 2
SERVIS_UCRETI = 10_000
UCRETSIZ_SERVIS_SINIRI = 100_000

Hali = Struct.new(:tur, :en, :boy, keyword_init: true) do
  def alan
    en * boy / 10_000.0
  end

  def ucret
    ([alan, EN_AZ_ALAN].max * TURLER[tur][:fiyat]).round
  end
end

Siparis = Struct.new(:no, :musteri, :telefon, :alis, :ekspres, :servis, :durum, :odenen, :halilar, keyword_init: true) do
  def yikama
    halilar.sum(&:ucret)
  end

  def ekspres_farki
    ekspres ? (yikama / 4.0).round : 0
  end

  def servis_ucreti
    servis && yikama < UCRETSIZ_SERVIS_SINIRI ? SERVIS_UCRETI : 0
  end

  def toplam
    yikama + ekspres_farki + servis_ucreti
  end

  def kalan
    toplam - odenen
  end

  # Pazar günleri kapalıyız; iş gününden sayılmaz.
  def teslim_tarihi
    tarih = Date.iso8601(alis)
    (ekspres ? 1 : 3).times do
      tarih += 1
      tarih += 1 if tarih.sunday?
    end
    tarih
  end

  def hali_ekle(tur, en, boy)
    raise Ret, 'Yıkaması başlayan siparişe halı eklenemez.' unless durum == 'alindi'
    raise Ret, 'Halı türünü seçin.' unless TURLER.key?(tur)

    en, boy = [en, boy].map { |olcu| Integer(olcu.to_s, 10, exception: false) }
    raise Ret, 'Ölçüler 40 ile 600 cm arasında olmalı.' unless [en, boy].all?(40..600)

    halilar << Hali.new(tur: tur, en: en, boy: boy)
  end

  def ode(tutar)
    raise Ret, 'Tutar sıfırdan büyük olmalı ve kalan borcu aşmamalı.' unless tutar&.between?(1, kalan)

    self.odenen += tutar
  end

  def ilerlet
    raise Ret, 'Önce en az bir halı ekleyin.' if halilar.empty?
    raise Ret, 'Borç kapanmadan teslim edilemez.' if durum == 'hazir' && kalan.positive?

    self.durum = DURUMLAR.keys[DURUMLAR.keys.index(durum) + 1] || durum
  end
end
