export const casa = Vue.reactive({ categorias: [], moradores: [], despesas: [], acertos: [] });

// Toda resposta de sucesso traz a casa inteira. Devolve a mensagem de erro, ou '' se deu certo.
export async function chamar(metodo, caminho, corpo) {
  const resposta = await fetch(caminho, {
    method: metodo,
    headers: { 'Content-Type': 'application/json' },
    body: corpo && JSON.stringify(corpo),
  });
  const dados = await resposta.json();
  if (!resposta.ok) return dados.erro;
  Object.assign(casa, dados);
  return '';
}

export const nomeDe = (id) => casa.moradores.find((morador) => morador.id === id).nome;

export const numero = (centavos) => (centavos / 100).toLocaleString('pt-BR', { minimumFractionDigits: 2 });

export const reais = (centavos) => `R$ ${numero(centavos)}`;

// Aceita "12", "12,5" e "1.234,56".
export function paraCentavos(texto) {
  if (!/^(\d+|\d{1,3}(\.\d{3})+)(,\d{1,2})?$/.test(texto.trim())) return null;
  return Math.round(Number(texto.replaceAll('.', '').replace(',', '.')) * 100);
}
