import { casa, chamar } from './casa.js';
import Despesas from './Despesas.js';
import Saldos from './Saldos.js';
import Compras from './Compras.js';

const { createApp, ref, computed } = Vue;
const telas = { '#/despesas': Despesas, '#/saldos': Saldos, '#/compras': Compras };

createApp({
  setup() {
    const rota = ref(location.hash);
    addEventListener('hashchange', () => { rota.value = location.hash; });
    chamar('GET', '/api/casa');
    return { casa, tela: computed(() => telas[rota.value] ?? Despesas) };
  },
  template: `<component v-if="casa.moradores.length" :is="tela" /><p v-else>Carregando…</p>`,
}).mount('#app');
