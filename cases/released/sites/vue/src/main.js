import { createApp } from "vue/dist/vue.esm-bundler.js";

createApp({
  data: () => ({
    name: "", toppings: ["Cheese"], menu: ["Cheese", "Olives", "Onions", "Peppers"],
    giftWrap: false, touched: 0, allergens: false, hours: false, colour: "darkred",
  }),
  template: `
    <h1>Pizza order</h1>
    <label>Name <input v-model="name"></label>
    <p>Order for {{ name || "a guest" }}</p>

    <label for="toppings">Toppings</label>
    <select id="toppings" v-model="toppings" multiple>
      <option v-for="topping in menu" :key="topping" :value="topping">{{ topping }}</option>
    </select>
    <button @click="toppings.includes('Olives') || toppings.push('Olives')">Add olives</button>
    <button @click="toppings.pop()">Remove the last topping</button>
    <button @click="toppings = ['Onions', 'Peppers']">House special</button>
    <p role="status">With: {{ toppings.join(", ") || "nothing" }}</p>

    <label><input type="checkbox" v-model="giftWrap" @click="touched++"> Gift wrap</label>
    <p>Wrapping: {{ giftWrap ? "yes" : "no" }}<span v-if="touched"> (changes: {{ touched }})</span></p>
    <button @click="giftWrap = false">No extras</button>
    <button @click="giftWrap = true">All extras</button>

    <button @click="allergens = !allergens">Allergens</button>
    <button @click="hours = !hours">Opening hours</button>
    <button @click="colour = 'black'">High contrast</button>
    <div id="allergens" v-show="allergens" :style="{ color: colour }">Contains wheat and milk.</div>
    <div id="hours" v-show="hours" :style="{ display: 'flex', gap: '1em', color: colour }"><span>Daily</span><span>12 to 22</span></div>`,
}).mount("#app");
