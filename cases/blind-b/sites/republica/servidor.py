"""API e arquivos estáticos da Caixinha da República."""
import json
import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import contas

RAIZ = Path(__file__).parent
ARQUIVO = RAIZ / "dados" / "casa.json"
TRAVA = threading.Lock()


def carregar():
    origem = ARQUIVO if ARQUIVO.exists() else RAIZ / "dados" / "inicial.json"
    return json.loads(origem.read_text(encoding="utf-8"))


def resumo(casa):
    saldo = contas.saldos(casa)
    return {
        "categorias": contas.CATEGORIAS,
        "moradores": [{**morador, "saldo": saldo[morador["id"]]} for morador in casa["moradores"]],
        "despesas": sorted(casa["despesas"], key=lambda despesa: despesa["data"], reverse=True),
        "acertos": casa["acertos"],
    }


def alterar(casa, metodo, caminho, corpo):
    if (metodo, caminho) == ("POST", "/api/despesas"):
        casa["despesas"].append({"id": casa["proximo_id"], **contas.validar_despesa(casa, corpo)})
        casa["proximo_id"] += 1
    elif (metodo, caminho) == ("POST", "/api/acertos"):
        casa["acertos"].append(contas.validar_acerto(casa, corpo))
    elif achado := re.fullmatch(r"/api/despesas/(\d+)", caminho):
        despesa = next((d for d in casa["despesas"] if d["id"] == int(achado[1])), None)
        if despesa is None:
            raise contas.Recusa("Essa despesa não existe mais.")
        if metodo == "DELETE":
            casa["despesas"].remove(despesa)
        else:
            despesa.update(contas.validar_despesa(casa, corpo))
    else:
        raise contas.Recusa("Operação desconhecida.")


class Atendente(SimpleHTTPRequestHandler):
    def responder(self, status, dados):
        corpo = json.dumps(dados).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(corpo)))
        self.end_headers()
        self.wfile.write(corpo)

    def do_GET(self):
        if self.path != "/api/casa":
            return super().do_GET()
        with TRAVA:
            self.responder(200, resumo(carregar()))

    def gravar(self):
        bruto = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with TRAVA:
            casa = carregar()
            try:
                alterar(casa, self.command, self.path, json.loads(bruto or "{}"))
            except contas.Recusa as recusa:
                return self.responder(422, {"erro": str(recusa)})
            ARQUIVO.write_text(json.dumps(casa), encoding="utf-8")
            self.responder(200, resumo(casa))

    do_POST = do_PUT = do_DELETE = gravar


class Servidor(ThreadingHTTPServer):
    request_queue_size = 64


if __name__ == "__main__":
    porta = int(os.environ.get("PORT", 8000))
    Servidor(("127.0.0.1", porta), partial(Atendente, directory=RAIZ / "web")).serve_forever()
