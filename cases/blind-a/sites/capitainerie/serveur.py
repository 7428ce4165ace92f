"""Capitainerie de Port-Exemple : PORT=8000 python3 serveur.py"""
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import vues
from registre import RACINE, charger

ROUTES = {
    r"/": vues.liste,
    r"/escales/nouvelle": vues.formulaire,
    r"/escales/(\d+)": vues.fiche,
    r"/escales/(\d+)/modifier": vues.formulaire,
    r"/disponibilites": vues.disponibilites,
    r"/bateaux": vues.bateaux,
}
VERROU = threading.Lock()


def aiguiller(chemin, champs, envoi):
    port = charger()
    for motif, vue in ROUTES.items():
        trouve = re.fullmatch(motif, chemin)
        if trouve and all(numero in port["escales"] for numero in trouve.groups()):
            return vue(port, champs, envoi, *trouve.groups())
    return 404, "<h1>Page introuvable</h1>"


class Guichet(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/port.css":
            return self.repondre(200, (RACINE / "statique" / "port.css").read_text("utf-8"), "text/css")
        self.traiter(urlsplit(self.path).query, envoi=False)

    def do_POST(self):
        self.traiter(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(), envoi=True)

    def traiter(self, requete, envoi):
        champs = {cle: valeur.strip() for cle, valeur in parse_qsl(requete, keep_blank_values=True)}
        with VERROU:
            reponse = aiguiller(urlsplit(self.path).path, champs, envoi)
        self.repondre(*reponse)

    def repondre(self, statut, contenu, genre="text/html"):
        self.send_response(statut)
        if statut == 303:
            self.send_header("Location", contenu)
        self.send_header("Content-Type", f"{genre}; charset=utf-8")
        self.end_headers()
        self.wfile.write(contenu.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8000))), Guichet).serve_forever()
