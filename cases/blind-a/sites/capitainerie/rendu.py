"""Gabarits et mise en forme."""
from html import escape
from string import Template

from registre import RACINE


class Html(str):
    """Texte déjà échappé."""


def gabarit(fichier, /, **valeurs):
    modele = Template((RACINE / "gabarits" / f"{fichier}.html").read_text("utf-8"))
    return Html(modele.substitute({cle: v if isinstance(v, Html) else escape(str(v)) for cle, v in valeurs.items()}))


def page(fichier, titre, erreurs=(), /, **valeurs):
    alerte = f'<p role="alert">{escape(" ".join(erreurs))}</p>' if erreurs else ""
    return 422 if erreurs else 200, gabarit("base", titre=titre, alerte=Html(alerte), contenu=gabarit(fichier, **valeurs))


def lignes(rangees):
    return Html("".join("<tr>" + "".join(f"<td>{escape(str(c))}</td>" for c in r) + "</tr>" for r in rangees))


def options(choix, retenu):
    return Html("".join(
        f'<option value="{escape(cle)}"{" selected" if cle == retenu else ""}>{escape(libelle)}</option>'
        for cle, libelle in choix.items()
    ))


def euros(centimes):
    return f"{centimes / 100:.2f} €".replace(".", ",")


def metres(longueur):
    return f"{longueur:g} m".replace(".", ",")


def jour(iso):
    return "/".join(reversed(iso.split("-")))
