const { ref, computed, watch } = Vue;

// A lista é pessoal: fica só neste navegador.
const CHAVE = 'republica.compras';

export default {
  setup() {
    const itens = ref(JSON.parse(localStorage.getItem(CHAVE) ?? '[]'));
    const novo = ref('');
    const faltam = computed(() => itens.value.filter((item) => !item.comprado).length);

    watch(itens, () => localStorage.setItem(CHAVE, JSON.stringify(itens.value)), { deep: true });

    function adicionar() {
      const nome = novo.value.trim();
      const repetido = itens.value.some((item) => item.nome.toLowerCase() === nome.toLowerCase());
      if (nome && !repetido) itens.value.push({ nome, comprado: false });
      novo.value = '';
    }

    function limpar() {
      itens.value = itens.value.filter((item) => !item.comprado);
    }

    return { itens, novo, faltam, adicionar, limpar };
  },
  template: `
    <h2>Minha lista de compras</h2>
    <form @submit.prevent="adicionar">
      <label>Produto <input v-model="novo" maxlength="30"></label>
      <button>Adicionar</button>
    </form>
    <ul id="compras">
      <li v-for="item in itens" :key="item.nome" :class="{ comprado: item.comprado }">
        <label><input type="checkbox" v-model="item.comprado"> {{ item.nome }}</label>
      </li>
    </ul>
    <p>Faltam: <strong id="faltam">{{ faltam }}</strong></p>
    <button @click="limpar">Tirar os comprados</button>`,
};
