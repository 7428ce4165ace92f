import { casa, chamar, nomeDe, paraCentavos, reais } from './casa.js';

const { reactive, ref } = Vue;

export default {
  setup() {
    const acerto = reactive({ de: null, para: null, valor: '' });
    const erro = ref('');

    function situacao(saldo) {
      if (saldo === 0) return 'em dia';
      return saldo > 0 ? `recebe ${reais(saldo)}` : `deve ${reais(-saldo)}`;
    }

    async function registrar() {
      erro.value = '';
      erro.value = await chamar('POST', '/api/acertos', { de: acerto.de, para: acerto.para, centavos: paraCentavos(acerto.valor) });
      if (!erro.value) acerto.valor = '';
    }

    return { casa, acerto, erro, situacao, registrar, nomeDe, reais };
  },
  template: `
    <h2>Quem deve quanto</h2>
    <table>
      <tr v-for="m in casa.moradores" :key="m.id" :class="{ devedor: m.saldo < 0 }">
        <th>{{ m.nome }}</th><td>{{ situacao(m.saldo) }}</td>
      </tr>
    </table>
    <form @submit.prevent="registrar">
      <label for="de">Quem paga</label>
      <select id="de" v-model="acerto.de"><option v-for="m in casa.moradores" :value="m.id">{{ m.nome }}</option></select>
      <label for="para">Quem recebe</label>
      <select id="para" v-model="acerto.para"><option v-for="m in casa.moradores" :value="m.id">{{ m.nome }}</option></select>
      <label>Valor <input v-model="acerto.valor" inputmode="decimal"></label>
      <button>Registrar acerto</button>
      <p v-if="erro" role="alert">{{ erro }}</p>
    </form>
    <ul id="acertos">
      <li v-for="a in casa.acertos">{{ nomeDe(a.de) }} pagou {{ reais(a.centavos) }} a {{ nomeDe(a.para) }}</li>
    </ul>`,
};
