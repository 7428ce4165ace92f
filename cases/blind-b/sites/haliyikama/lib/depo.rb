require 'json'
require 'openssl'

class Depo
  DOSYA = File.expand_path('../veri/dukkan.json', __dir__)
  BASLANGIC = File.expand_path('../veri/baslangic.json', __dir__)

  def initialize
    veri = JSON.parse(File.read(File.exist?(DOSYA) ? DOSYA : BASLANGIC), symbolize_names: true)
    @personel = veri[:personel]
    @siparisler = veri[:siparisler].map { |s| Siparis.new(**s, halilar: s[:halilar].map { |h| Hali.new(**h) }) }
  end

  def kaydet
    kayitlar = @siparisler.map { |s| s.to_h.merge(halilar: s.halilar.map(&:to_h)) }
    File.write(DOSYA, JSON.pretty_generate(personel: @personel, siparisler: kayitlar))
  end

  def dogrula(kullanici, parola)
    kisi = @personel.find { |p| p[:kullanici] == kullanici } or return false
    ozet = OpenSSL::KDF.pbkdf2_hmac(parola.to_s, salt: kisi[:tuz], iterations: 1000, length: 16, hash: 'sha256')
    OpenSSL.secure_compare(ozet.unpack1('H*'), kisi[:ozet])
  end

  def bul(no)
    @siparisler.find { |s| s.no == no.to_i }
  end

  def takip(no, telefon)
    siparis = bul(no)
    siparis if siparis && siparis.telefon == Bicim.telefon(telefon)
  end

  def ara(sozcuk, durum)
    aranan = Bicim.kucult(sozcuk)
    @siparisler.select { |s| Bicim.kucult(s.musteri).include?(aranan) && (durum.to_s.empty? || s.durum == durum) }
  end

  def ac(form)
    musteri = form['musteri'].to_s.strip
    telefon = Bicim.telefon(form['telefon'])
    raise Ret, 'Müşteri adı 2 ile 40 karakter arasında olmalı.' unless musteri.length.between?(2, 40)
    raise Ret, 'Telefon on haneli olmalı.' unless telefon.match?(/\A\d{10}\z/)

    siparis = Siparis.new(no: @siparisler.map(&:no).max + 1, musteri: musteri, telefon: telefon,
                          alis: Date.iso8601(form['alis'].to_s).to_s, ekspres: form.key?('ekspres'),
                          servis: form.key?('servis'), durum: 'alindi', odenen: 0, halilar: [])
    @siparisler << siparis
    siparis
  rescue Date::Error
    raise Ret, 'Alış tarihini girin.'
  end
end
