"""Tarifs et règles d'attribution des postes. Les montants sont en centimes."""
from datetime import date, timedelta

METRE_BASSE_SAISON = 200
METRE_HAUTE_SAISON = 400
ELECTRICITE = 300
TAXE_DE_SEJOUR = 20
NUITS_MAX = 21


def nuits(escale):
    arrivee, depart = date.fromisoformat(escale["arrivee"]), date.fromisoformat(escale["depart"])
    return [arrivee + timedelta(n) for n in range((depart - arrivee).days)]


def prix_du_metre(nuit):
    return METRE_HAUTE_SAISON if nuit.month in (7, 8) else METRE_BASSE_SAISON


def facture(escale, bateau):
    sejour = nuits(escale)
    metres = bateau["longueur"] * (1.5 if bateau["multicoque"] else 1)
    amarrage = round(sum(prix_du_metre(nuit) for nuit in sejour) * metres)
    remise = round(amarrage / 10) if len(sejour) >= 7 else 0
    courant = ELECTRICITE * len(sejour) if escale["electricite"] else 0
    taxe = TAXE_DE_SEJOUR * escale["personnes"] * len(sejour)
    total = amarrage - remise + courant + taxe
    reste = total - sum(escale["reglements"])
    return dict(amarrage=amarrage, remise=remise, courant=courant, taxe=taxe, total=total, reste=reste)


def poste_libre(port, poste, arrivee, depart, sauf=None):
    """Un poste libéré le matin peut être repris le soir même."""
    return not any(
        autre["poste"] == poste and autre["arrivee"] < depart and arrivee < autre["depart"]
        for numero, autre in port["escales"].items()
        if numero != sauf
    )


def verifier_dates(periode):
    try:
        duree = len(nuits(periode))
    except ValueError:
        return ["Indiquez les deux dates."]
    return [] if 1 <= duree <= NUITS_MAX else [f"Une escale dure de 1 à {NUITS_MAX} nuits."]


def verifier_escale(port, escale, sauf=None):
    bateau = port["bateaux"].get(escale["bateau"])
    if not bateau or escale["poste"] not in port["postes"]:
        return ["Choisissez un bateau et un poste."]
    erreurs = verifier_dates(escale)
    if not erreurs and not poste_libre(port, escale["poste"], escale["arrivee"], escale["depart"], sauf):
        erreurs.append("Ce poste est déjà pris à ces dates.")
    if bateau["longueur"] > port["postes"][escale["poste"]]:
        erreurs.append("Le bateau est trop long pour ce poste.")
    if not 1 <= escale["personnes"] <= 12:
        erreurs.append("Comptez de 1 à 12 personnes à bord.")
    return erreurs
