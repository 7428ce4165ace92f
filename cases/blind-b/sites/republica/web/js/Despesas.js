import { casa, chamar, nomeDe, reais } from './casa.js';
import FormDespesa from './FormDespesa.js';

const { ref, computed } = Vue;

export default {
  components: { FormDespesa },
  setup() {
    const mes = ref('');
    const tipo = ref('');
    const aberta = ref(null);

    const meses = computed(() => [...new Set(casa.despesas.map((d) => d.data.slice(0, 7)))]);
    const visiveis = computed(() => casa.despesas.filter(
      (d) => d.data.startsWith(mes.value) && (!tipo.value || d.categoria === tipo.value),
    ));
    const total = computed(() => visiveis.value.reduce((soma, d) => soma + d.centavos, 0));
    const dataBr = (iso) => iso.split('-').reverse().join('/');

    function nova() {
      aberta.value = { descricao: '', data: '', categoria: 'Casa', pagador: 1, participantes: casa.moradores.map((m) => m.id) };
    }

    async function excluir(despesa) {
      if (!confirm('Excluir esta despesa?')) return;
      await chamar('DELETE', `/api/despesas/${despesa.id}`);
    }

    return { casa, mes, tipo, aberta, meses, visiveis, total, nova, excluir, dataBr, nomeDe, reais };
  },
  template: `
    <h2>Despesas da casa</h2>
    <div class="barra">
      <label for="mes">Mês</label>
      <select id="mes" v-model="mes"><option value="">Todos</option><option v-for="m in meses" :value="m">{{ dataBr(m) }}</option></select>
      <label for="tipo">Tipo</label>
      <select id="tipo" v-model="tipo"><option value="">Todos</option><option v-for="c in casa.categorias">{{ c }}</option></select>
      <button @click="nova">Nova despesa</button>
    </div>
    <FormDespesa v-if="aberta" :key="aberta.id ?? 'nova'" :despesa="aberta" @fechar="aberta = null" />
    <table>
      <thead><tr><th>Dia</th><th>O quê</th><th>Pago por</th><th>Divisão</th><th>Quanto</th><th></th></tr></thead>
      <tbody>
        <tr v-for="d in visiveis" :key="d.id">
          <td>{{ dataBr(d.data) }}</td><td>{{ d.descricao }}</td><td>{{ nomeDe(d.pagador) }}</td>
          <td>por {{ d.participantes.length }}</td><td>{{ reais(d.centavos) }}</td>
          <td><button @click="aberta = d">Editar</button> <button @click="excluir(d)">Excluir</button></td>
        </tr>
      </tbody>
    </table>
    <p>Total: <strong id="total">{{ reais(total) }}</strong></p>`,
};
