"""Os produtos da semana. Preços em centavos."""
import unicodedata
from typing import NamedTuple


class Produto(NamedTuple):
    id: int
    nome: str
    secao: str
    unidade: str
    preco: int
    estoque: int


PRODUTOS = {p.id: p for p in [
    Produto(1, "Banana prata", "Frutas", "kg", 790, 30),
    Produto(2, "Mamão formosa", "Frutas", "unidade", 1150, 12),
    Produto(3, "Morango", "Frutas", "bandeja", 1490, 4),
    Produto(4, "Limão taiti", "Frutas", "kg", 560, 25),
    Produto(5, "Alface crespa", "Verduras", "pé", 450, 20),
    Produto(6, "Couve manteiga", "Verduras", "maço", 520, 15),
    Produto(7, "Rúcula", "Verduras", "maço", 600, 0),
    Produto(8, "Mel silvestre", "Mercearia", "pote", 4000, 8),
    Produto(9, "Café torrado", "Mercearia", "pacote", 3250, 10),
    Produto(10, "Ovos caipiras", "Mercearia", "dúzia", 2000, 18),
]}
SECOES = ["Frutas", "Verduras", "Mercearia"]


def reais(centavos):
    return f"R$ {centavos // 100},{centavos % 100:02d}"


def simples(texto):
    return unicodedata.normalize("NFD", texto).encode("ascii", "ignore").decode().lower()


def buscar(termo, secao, ordem):
    achados = [p for p in PRODUTOS.values() if simples(termo.strip()) in simples(p.nome)]
    if secao:
        achados = [p for p in achados if p.secao == secao]
    if ordem == "preco":
        return sorted(achados, key=lambda p: p.preco)
    return sorted(achados, key=lambda p: simples(p.nome))
