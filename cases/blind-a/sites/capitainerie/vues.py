"""Chaque vue renvoie (statut, page), ou (303, adresse) pour rediriger."""
import re
import unicodedata

import regles
from registre import enregistrer, prochain_numero
from rendu import Html, euros, gabarit, jour, lignes, metres, options, page

ESCALE_VIDE = dict(bateau="", poste="", arrivee="", depart="", personnes=1, electricite=False, reglements=[])


def simplifier(texte):
    """Sans accents ni majuscules, pour la recherche."""
    return "".join(c for c in unicodedata.normalize("NFD", texte) if not unicodedata.combining(c)).casefold()


def nombre(texte):
    return float(texte.replace(",", ".")) if re.fullmatch(r"\d{1,6}([.,]\d{1,2})?", texte) else 0


def liste(port, champs, envoi):
    recherche = champs.get("q", "")
    trouvees = []
    for numero, escale in sorted(port["escales"].items(), key=lambda paire: paire[1]["arrivee"]):
        bateau = port["bateaux"][escale["bateau"]]
        if simplifier(recherche) in simplifier(f"{bateau['nom']} {escale['poste']}"):
            trouvees.append(gabarit(
                "ligne_escale", numero=numero, nom=bateau["nom"], poste=escale["poste"], arrivee=jour(escale["arrivee"]),
                depart=jour(escale["depart"]), reste=euros(regles.facture(escale, bateau)["reste"]),
            ))
    return page("liste", "Escales", q=recherche, lignes=Html("".join(trouvees)), compte=len(trouvees))


def lire_escale(champs):
    saisie = {cle: champs.get(cle, "") for cle in ("bateau", "poste", "arrivee", "depart")}
    personnes = champs.get("personnes", "")
    saisie["personnes"] = int(personnes) if personnes.isdecimal() else 0
    saisie["electricite"] = "electricite" in champs
    return saisie


def formulaire(port, champs, envoi, numero=None):
    escale = port["escales"][numero] if numero else ESCALE_VIDE
    erreurs = []
    if envoi:
        escale = escale | lire_escale(champs)
        erreurs = regles.verifier_escale(port, escale, sauf=numero)
        if not erreurs:
            numero = numero or prochain_numero(port["escales"])
            port["escales"][numero] = escale
            enregistrer(port)
            return 303, f"/escales/{numero}"
    return page(
        "formulaire", "Modifier l'escale" if numero else "Nouvelle escale", erreurs,
        bateaux=options({n: b["nom"] for n, b in port["bateaux"].items()}, escale["bateau"]),
        postes=options({p: f"{p} ({metres(m)})" for p, m in port["postes"].items()}, escale["poste"]),
        arrivee=escale["arrivee"], depart=escale["depart"], personnes=escale["personnes"],
        coche="checked" if escale["electricite"] else "",
    )


def fiche(port, champs, envoi, numero):
    escale = port["escales"][numero]
    bateau = port["bateaux"][escale["bateau"]]
    montants = regles.facture(escale, bateau)
    erreurs = []
    if envoi:
        montant = round(nombre(champs.get("montant", "")) * 100)
        if 0 < montant <= montants["reste"]:
            escale["reglements"].append(montant)
            enregistrer(port)
            return 303, f"/escales/{numero}"
        erreurs.append("Le montant doit être positif et ne pas dépasser le reste dû.")
    return page(
        "fiche", f"Escale de {bateau['nom']}", erreurs, numero=numero, poste=escale["poste"],
        arrivee=jour(escale["arrivee"]), depart=jour(escale["depart"]), nuits=len(regles.nuits(escale)),
        **{cle: euros(valeur) for cle, valeur in montants.items()},
    )


def disponibilites(port, champs, envoi):
    periode = {cle: champs.get(cle, "") for cle in ("arrivee", "depart")}
    erreurs = regles.verifier_dates(periode) if champs else []
    etats = [
        (poste, metres(longueur), "libre" if regles.poste_libre(port, poste, **periode) else "occupé")
        for poste, longueur in port["postes"].items()
    ] if champs and not erreurs else []
    return page("disponibilites", "Disponibilités", erreurs, lignes=lignes(etats), **periode)


def bateaux(port, champs, envoi):
    nom, longueur = champs.get("nom", ""), champs.get("longueur", "")
    erreurs = []
    if envoi:
        if not nom or simplifier(nom) in {simplifier(b["nom"]) for b in port["bateaux"].values()}:
            erreurs.append("Donnez un nom qui ne figure pas déjà au registre.")
        if not 3 <= nombre(longueur) <= 18:
            erreurs.append("Le port accueille les bateaux de 3 à 18 m.")
        if not erreurs:
            port["bateaux"][prochain_numero(port["bateaux"])] = dict(nom=nom, longueur=nombre(longueur), multicoque="multicoque" in champs)
            enregistrer(port)
            return 303, "/bateaux"
    flotte = [(b["nom"], metres(b["longueur"]), "multicoque" if b["multicoque"] else "monocoque") for b in port["bateaux"].values()]
    return page("bateaux", "Bateaux", erreurs, lignes=lignes(flotte), nom=nom, longueur=longueur)
