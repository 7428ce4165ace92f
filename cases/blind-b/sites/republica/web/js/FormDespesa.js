import { casa, chamar, numero, paraCentavos } from './casa.js';

const { reactive, ref } = Vue;

export default {
  props: { despesa: Object },
  emits: ['fechar'],
  setup(props, { emit }) {
    const rascunho = reactive({ ...props.despesa });
    const valor = ref(rascunho.id ? numero(rascunho.centavos) : '');
    const erro = ref('');

    async function salvar() {
      const corpo = { ...rascunho, centavos: paraCentavos(valor.value) };
      erro.value = rascunho.id
        ? await chamar('PUT', `/api/despesas/${rascunho.id}`, corpo)
        : await chamar('POST', '/api/despesas', corpo);
      if (!erro.value) emit('fechar');
    }

    function cancelar() {
      emit('fechar');
    }

    return { casa, rascunho, valor, erro, salvar, cancelar };
  },
  template: `
    <form @submit.prevent="salvar">
      <label>Descrição <input v-model="rascunho.descricao"></label>
      <label>Valor <input v-model="valor" inputmode="decimal"></label>
      <label>Data <input v-model="rascunho.data" type="date"></label>
      <label for="categoria">Categoria</label>
      <select id="categoria" v-model="rascunho.categoria"><option v-for="c in casa.categorias">{{ c }}</option></select>
      <label for="pagador">Quem pagou</label>
      <select id="pagador" v-model="rascunho.pagador">
        <option v-for="m in casa.moradores" :value="m.id">{{ m.nome }}</option>
      </select>
      <fieldset>
        <legend>Dividir entre</legend>
        <label v-for="m in casa.moradores"><input type="checkbox" v-model="rascunho.participantes" :value="m.id"> {{ m.nome }}</label>
      </fieldset>
      <button>Salvar</button>
      <button type="button" @click="cancelar">Cancelar</button>
      <p v-if="erro" role="alert">{{ erro }}</p>
    </form>`,
};
