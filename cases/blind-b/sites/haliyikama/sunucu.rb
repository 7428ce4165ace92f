require 'erb'
require 'securerandom'
require 'webrick'
require_relative 'lib/bicim'
require_relative 'lib/siparis'
require_relative 'lib/depo'

OTURUMLAR = {}
KILIT = Mutex.new

class Istek
  include Bicim
  include ERB::Util

  def initialize(istek, yanit)
    @istek = istek
    @yanit = yanit
    @form = istek.query.transform_values { |deger| String.new(deger, encoding: 'UTF-8') }
    @oturum = istek.cookies.find { |cerez| cerez.name == 'oturum' }&.value
    @personel = OTURUMLAR[@oturum]
    @depo = Depo.new
  end

  def isle
    yol = @istek.path.split('/').drop(1)
    return git('/giris') if yol.first == 'siparisler' && !@personel

    case [@istek.request_method, *yol]
    in ['GET' | 'HEAD'] then takip
    in ['GET', 'giris'] then goster(:giris, 'Personel girişi')
    in ['POST', 'giris'] then giris
    in ['POST', 'cikis'] then cikis
    in ['GET', 'siparisler'] then liste
    in ['GET', 'siparisler', 'yeni'] then goster(:yeni, 'Yeni sipariş')
    in ['POST', 'siparisler', 'yeni'] then olustur
    in ['GET', 'siparisler', no] then ayrinti(no)
    in ['POST', 'siparisler', no, islem] then degistir(no, islem)
    else raise WEBrick::HTTPStatus::NotFound
    end
  end

  private

  def takip
    if @form.key?('no')
      @siparis = @depo.takip(@form['no'], @form['telefon'])
      @hata = 'Bu bilgilerle bir sipariş bulunamadı.' unless @siparis
    end
    goster(:takip, 'Halım nerede?')
  end

  def giris
    unless @depo.dogrula(@form['kullanici'], @form['parola'])
      @hata = 'Kullanıcı adı veya parola yanlış.'
      return goster(:giris, 'Personel girişi')
    end
    oturum = SecureRandom.hex(16)
    OTURUMLAR[oturum] = @form['kullanici']
    @yanit['Set-Cookie'] = "oturum=#{oturum}; Path=/; HttpOnly; SameSite=Lax"
    git('/siparisler')
  end

  def cikis
    OTURUMLAR.delete(@oturum)
    git('/')
  end

  def liste
    @siparisler = @depo.ara(@form['q'], @form['durum'])
    goster(:liste, 'Siparişler')
  end

  def olustur
    siparis = @depo.ac(@form)
    @depo.kaydet
    git("/siparisler/#{siparis.no}")
  rescue Ret => e
    @hata = e.message
    goster(:yeni, 'Yeni sipariş')
  end

  def ayrinti(no)
    @siparis = @depo.bul(no) or raise WEBrick::HTTPStatus::NotFound
    goster(:ayrinti, "Sipariş #{@siparis.no}")
  end

  def degistir(no, islem)
    siparis = @depo.bul(no) or raise WEBrick::HTTPStatus::NotFound
    case islem
    when 'hali' then siparis.hali_ekle(@form['tur'], @form['en'], @form['boy'])
    when 'odeme' then siparis.ode(kurus(@form['tutar']))
    when 'ilerlet' then siparis.ilerlet
    end
    @depo.kaydet
    git("/siparisler/#{siparis.no}")
  rescue Ret => e
    @hata = e.message
    ayrinti(no)
  end

  def git(adres)
    @yanit.status = 303
    @yanit['Location'] = adres
  end

  def sablon(ad)
    ERB.new(File.read(File.join(__dir__, 'gorunumler', "#{ad}.erb"))).result(binding)
  end

  def goster(ad, baslik)
    @baslik = baslik
    @icerik = sablon(ad)
    @yanit.content_type = 'text/html; charset=utf-8'
    @yanit.body = sablon(:duzen)
  end
end

sunucu = WEBrick::HTTPServer.new(BindAddress: '127.0.0.1', Port: ENV.fetch('PORT', 4567).to_i, AccessLog: [], DoNotReverseLookup: true)
sunucu.mount('/genel', WEBrick::HTTPServlet::FileHandler, File.join(__dir__, 'genel'))
sunucu.mount_proc('/') { |istek, yanit| KILIT.synchronize { Istek.new(istek, yanit).isle } }
%w[INT TERM].each { |sinyal| trap(sinyal) { sunucu.shutdown } }
sunucu.start
