from html import escape

from catalogo import SECOES, reais

DIAS = {"ter": "Terça-feira", "qui": "Quinta-feira", "sab": "Sábado"}


def moldura(titulo, corpo, cesta, aviso):
    quantos = sum(qtd for _, qtd in cesta.linhas())
    recado = f'<p role="status">{escape(aviso)}</p>' if aviso else ""
    return f"""<!doctype html><html lang="pt-BR"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{titulo} – Quitanda da Serra</title><link rel="stylesheet" href="/estilo.css"></head><body>
<header><a class="marca" href="/">Quitanda da Serra</a>
<nav><a href="/">Produtos</a> <a href="/cesta">Minha cesta ({quantos})</a></nav></header>
<main><h1>{titulo}</h1>{recado}{corpo}</main>
<footer>Frete grátis a partir de R$ 80,00 em produtos.</footer></body></html>"""


def opcoes(pares, atual):
    return "".join(f'<option value="{v}"{" selected" if v == atual else ""}>{nome}</option>' for v, nome in pares)


def cartao(p):
    compra = f"""<form method="post" action="/cesta/adicionar"><input type="hidden" name="id" value="{p.id}">
<input type="number" name="qtd" value="1" min="1" aria-label="Quantidade de {p.nome}">
<button aria-label="Adicionar {p.nome}">Adicionar</button></form>""" if p.estoque else "<p>Esgotado</p>"
    return f'<li class="produto"><h2>{p.nome}</h2><p>{reais(p.preco)} / {p.unidade}</p>{compra}</li>'


def vitrine(produtos, termo, secao, ordem):
    secoes = opcoes([("", "Todas")] + [(s, s) for s in SECOES], secao)
    ordens = opcoes([("nome", "Nome"), ("preco", "Menor preço")], ordem)
    lista = f'<ul class="vitrine">{"".join(map(cartao, produtos))}</ul>' if produtos else "<p>Nenhum produto encontrado.</p>"
    return f"""<form class="filtros" action="/">
<label for="q">Buscar</label><input id="q" name="q" type="search" value="{escape(termo)}">
<label for="secao">Seção</label><select id="secao" name="secao">{secoes}</select>
<label for="ordem">Ordenar por</label><select id="ordem" name="ordem">{ordens}</select>
<button>Filtrar</button></form>{lista}"""


def resumo(contas):
    desconto = f'<dt>Desconto</dt><dd id="desconto">− {reais(contas["desconto"])}</dd>' if contas["desconto"] else ""
    frete = reais(contas["frete"]) if contas["frete"] else "Grátis"
    return f"""<dl><dt>Subtotal</dt><dd>{reais(contas["subtotal"])}</dd>{desconto}
<dt>Frete</dt><dd id="frete">{frete}</dd><dt>Total</dt><dd id="total">{reais(contas["total"])}</dd></dl>"""


def ver_cesta(cesta):
    if not cesta.itens:
        return "<p>A sua cesta está vazia.</p>"
    linhas = ""
    for posicao, (p, qtd) in enumerate(cesta.linhas()):
        linhas += f"""<tr><td>{p.nome}</td><td>{qtd}</td><td>{reais(p.preco * qtd)}</td>
<td><form method="post" action="/cesta/remover"><button name="posicao" value="{posicao}">Remover</button></form></td></tr>"""
    return f"""<div class="cesta"><section>
<table><thead><tr><th>Produto</th><th>Qtd.</th><th>Valor</th><th></th></tr></thead><tbody>{linhas}</tbody></table>
<form class="filtros" method="post" action="/cesta/cupom">
<label for="cupom">Cupom</label><input id="cupom" name="cupom"><button>Aplicar</button></form></section>
<aside>{resumo(cesta.contas())}<a class="botao" href="/entrega">Fechar pedido</a></aside></div>"""


def entrega(cesta, dados, erros):
    campos = "".join(
        f'<label for="{nome}">{rotulo}</label><input id="{nome}" name="{nome}" value="{escape(dados.get(nome, ""))}">'
        for nome, rotulo in [("nome", "Nome"), ("endereco", "Endereço"), ("cep", "CEP")])
    alerta = f'<div role="alert">{"".join(f"<p>{e}</p>" for e in erros)}</div>' if erros else ""
    return f"""{alerta}<form method="post" class="campos">{campos}
<label for="dia">Dia da entrega</label><select id="dia" name="dia">{opcoes(DIAS.items(), dados.get("dia"))}</select>
{resumo(cesta.contas())}<button>Confirmar pedido</button></form>"""


def recibo(pedido):
    dados = pedido["dados"]
    itens = "".join(f"<li>{qtd} × {p.nome}</li>" for p, qtd in pedido["linhas"])
    return f"""<p>Obrigado, {escape(dados["nome"])}!</p>
<p>Entrega: {DIAS.get(dados.get("dia"), DIAS["ter"])}, em {escape(dados["endereco"])}, CEP {escape(dados["cep"])}.</p>
<ul>{itens}</ul>{resumo(pedido["contas"])}"""
