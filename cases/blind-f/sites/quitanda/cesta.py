"""A cesta de um visitante e as regras do pedido."""
import re

from catalogo import PRODUTOS

FRETE = 1200
FRETE_GRATIS = 8000
CUPONS = {"FEIRA10": 10}


class Cesta:
    def __init__(self):
        self.itens = []
        self.cupom = None

    def adicionar(self, produto, quantidade):
        """Devolve o motivo, se não der para adicionar."""
        item = next((i for i in self.itens if i["id"] == produto.id), None)
        atual = item["qtd"] if item else 0
        if quantidade < 1:
            return "Informe uma quantidade válida."
        if atual + quantidade > produto.estoque:
            return f"Só temos {produto.estoque} de {produto.nome}."
        if item:
            item["qtd"] += quantidade
        else:
            self.itens.append({"id": produto.id, "qtd": quantidade})
        return None

    def remover(self, posicao):
        if 0 <= posicao < len(self.itens):
            del self.itens[posicao]

    def linhas(self):
        return [(PRODUTOS[i["id"]], i["qtd"]) for i in self.itens]

    def contas(self):
        subtotal = sum(p.preco * qtd for p, qtd in self.linhas())
        desconto = subtotal * CUPONS.get(self.cupom, 0) // 100
        frete = 0 if subtotal >= FRETE_GRATIS else FRETE
        return {"subtotal": subtotal, "desconto": desconto, "frete": frete, "total": subtotal - desconto + frete}


def conferir_entrega(dados):
    erros = []
    if not dados.get("nome", "").strip():
        erros.append("Informe o seu nome.")
    if not dados.get("endereco", "").strip():
        erros.append("Informe o endereço.")
    if not re.fullmatch(r"\d{5}-?\d{3}", dados.get("cep", "").strip()):
        erros.append("O CEP deve ter 8 dígitos.")
    return erros
