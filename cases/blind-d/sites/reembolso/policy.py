from store import USERS

CATEGORIES = ["Transporte", "Refeição", "Hospedagem"]
DAILY_MEALS = 12000


def can_decide(login, claim):
    user, owner = USERS[login], USERS[claim["owner"]]
    return user["manager"] and user["team"] == owner["team"] and login != claim["owner"]


def meals_spent(claims, new):
    return sum(
        c["cents"] for c in claims
        if c["owner"] == new["owner"] and c["day"] == new["day"] and c["category"] == "Refeição" and c["status"] != "recusada"
    )


def problem(claims, new):
    if not new["title"]:
        return "Informe a descrição."
    if not new["day"]:
        return "Informe a data."
    if new["category"] not in CATEGORIES:
        return "Escolha uma categoria."
    if not new["cents"]:
        return "Valor inválido."
    if new["category"] == "Refeição" and meals_spent(claims, new) + new["cents"] > DAILY_MEALS:
        return "Limite diário de refeições excedido."
    return None
