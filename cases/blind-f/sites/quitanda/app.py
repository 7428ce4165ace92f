import os
import secrets
import traceback
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import catalogo
import paginas
from cesta import CUPONS, Cesta, conferir_entrega

SESSOES = {}
ESTILO = Path(__file__).parent / "static" / "estilo.css"


def inteiro(texto, padrao=-1):
    try:
        return int(texto)
    except (TypeError, ValueError):
        return padrao


class Loja(BaseHTTPRequestHandler):
    def responder(self, status, corpo="", tipo="text/html", destino=None):
        dados = corpo.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{tipo}; charset=utf-8")
        self.send_header("Content-Length", str(len(dados)))
        self.send_header("Set-Cookie", f"quitanda={self.chave}; Path=/; HttpOnly; SameSite=Lax")
        if destino:
            self.send_header("Location", destino)
        self.end_headers()
        self.wfile.write(dados)

    def pagina(self, titulo, corpo, status=200):
        self.responder(status, paginas.moldura(titulo, corpo, self.sessao["cesta"], self.sessao.pop("aviso", None)))

    def ir(self, destino, aviso=None):
        self.sessao["aviso"] = aviso
        self.responder(303, destino=destino)

    def atender(self):
        biscoito = SimpleCookie(self.headers.get("Cookie", "")).get("quitanda")
        self.chave = biscoito.value if biscoito and biscoito.value in SESSOES else secrets.token_hex(12)
        self.sessao = SESSOES.setdefault(self.chave, {"cesta": Cesta(), "pedidos": []})
        url = urlsplit(self.path)
        corpo = self.rfile.read(inteiro(self.headers.get("Content-Length"), 0)).decode()
        try:
            self.rotear(f"{self.command} {url.path}", dict(parse_qsl(corpo or url.query)), self.sessao["cesta"])
        except Exception:
            traceback.print_exc()
            self.responder(500, "<h1>Erro interno</h1>")

    do_GET = do_POST = atender

    def rotear(self, rota, dados, cesta):
        pedidos = self.sessao["pedidos"]
        if rota == "GET /estilo.css":
            return self.responder(200, ESTILO.read_text(), "text/css")
        if rota == "GET /favicon.ico":
            return self.responder(204)
        if rota == "GET /":
            filtro = dados.get("q", ""), dados.get("secao", ""), dados.get("ordem", "nome")
            return self.pagina("Produtos da semana", paginas.vitrine(catalogo.buscar(*filtro), *filtro))
        if rota == "GET /cesta":
            return self.pagina("Minha cesta", paginas.ver_cesta(cesta))
        if rota == "POST /cesta/adicionar" and (produto := catalogo.PRODUTOS.get(inteiro(dados.get("id")))):
            erro = cesta.adicionar(produto, inteiro(dados.get("qtd")))
            return self.ir("/", erro or f"{produto.nome} está na cesta.")
        if rota == "POST /cesta/remover":
            cesta.remover(inteiro(dados.get("posicao")))
            return self.ir("/cesta")
        if rota == "POST /cesta/cupom":
            codigo = dados.get("cupom", "").strip().upper()
            if codigo not in CUPONS:
                return self.ir("/cesta", "Cupom desconhecido.")
            cesta.cupom = codigo
            return self.ir("/cesta", "Cupom aplicado.")
        if rota.endswith(" /entrega") and not cesta.itens:
            return self.ir("/cesta")
        if rota == "GET /entrega":
            return self.pagina("Entrega", paginas.entrega(cesta, {}, []))
        if rota == "POST /entrega":
            if erros := conferir_entrega(dados):
                return self.pagina("Entrega", paginas.entrega(cesta, dados, erros), 422)
            pedidos.append({"dados": dados, "linhas": cesta.linhas(), "contas": cesta.contas()})
            self.sessao["cesta"] = Cesta()
            return self.ir(f"/pedidos/{len(pedidos)}")
        if rota.startswith("GET /pedidos/") and 0 < (numero := inteiro(rota.rsplit("/", 1)[1])) <= len(pedidos):
            return self.pagina("Pedido confirmado", paginas.recibo(pedidos[numero - 1]))
        return self.pagina("Página não encontrada", "", 404)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Loja).serve_forever()
