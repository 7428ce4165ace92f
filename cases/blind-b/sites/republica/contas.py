"""Regras da caixinha. Todos os valores são inteiros, em centavos."""
from datetime import date

CATEGORIAS = ["Casa", "Mercado", "Lazer"]
TETO = 500_000


class Recusa(Exception):
    """Pedido inválido; a mensagem é mostrada ao morador."""


def ratear(centavos, participantes):
    """Os centavos que sobram ficam, um a um, com os primeiros quartos."""
    base, sobra = divmod(centavos, len(participantes))
    return {morador: base + (1 if i < sobra else 0) for i, morador in enumerate(sorted(participantes))}


def saldos(casa):
    saldo = {morador["id"]: 0 for morador in casa["moradores"]}
    for despesa in casa["despesas"]:
        saldo[despesa["pagador"]] += despesa["centavos"]
        for morador, parte in ratear(despesa["centavos"], despesa["participantes"]).items():
            saldo[morador] -= parte
    for acerto in casa["acertos"]:
        saldo[acerto["de"]] += acerto["centavos"]
        saldo[acerto["para"]] -= acerto["centavos"]
    return saldo


def validar_despesa(casa, corpo):
    ids = {morador["id"] for morador in casa["moradores"]}
    despesa = {campo: corpo.get(campo) for campo in ("data", "categoria", "centavos", "pagador", "participantes")}
    despesa["descricao"] = str(corpo.get("descricao", "")).strip()
    if not 1 <= len(despesa["descricao"]) <= 40:
        raise Recusa("A descrição deve ter de 1 a 40 caracteres.")
    if not isinstance(despesa["centavos"], int) or not 0 < despesa["centavos"] <= TETO:
        raise Recusa("O valor deve ficar entre R$ 0,01 e R$ 5.000,00.")
    try:
        date.fromisoformat(despesa["data"])
    except (TypeError, ValueError):
        raise Recusa("Informe a data.") from None
    if despesa["categoria"] not in CATEGORIAS or despesa["pagador"] not in ids:
        raise Recusa("Informe a categoria e quem pagou.")
    if not despesa["participantes"] or not set(despesa["participantes"]) <= ids:
        raise Recusa("Marque quem participa da divisão.")
    return despesa


def validar_acerto(casa, corpo):
    saldo = saldos(casa)
    de, para, centavos = corpo.get("de"), corpo.get("para"), corpo.get("centavos")
    if de not in saldo or para not in saldo or de == para:
        raise Recusa("Escolha dois quartos diferentes.")
    if not isinstance(centavos, int) or not 0 < centavos <= -saldo[de]:
        raise Recusa("O acerto deve ser positivo e não pode passar da dívida.")
    return {"de": de, "para": para, "centavos": centavos}
