module Bicim
  module_function

  def tl(kurus)
    lira, kalan = kurus.divmod(100)
    format('%s,%02d TL', lira.to_s.gsub(/\B(?=(\d{3})+\z)/, '.'), kalan)
  end

  def metrekare(alan)
    "#{format('%.2f', alan).tr('.', ',')} m²"
  end

  def gun(tarih)
    tarih.strftime('%d.%m.%Y')
  end

  def kucult(metin)
    metin.to_s.strip.downcase(:turkic)
  end

  # Boşluk, tire ve parantezler atılır; numaralar on hane olarak saklanır.
  def telefon(metin)
    metin.to_s.gsub(/\D/, '')
  end

  def kurus(metin)
    (metin.tr(',', '.').to_r * 100).to_i if metin.to_s.match?(/\A\d+([.,]\d{1,2})?\z/)
  end
end
