import { Component, h, render } from "preact";

const Address = () => <address>Depot 4, Harbour Road</address>;

class Parcel extends Component {
  state = { isSent: false, isLate: false };

  render(_, { isSent, isLate }) {
    return (
      <div>
        {isSent
          ? <section><p>On its way to</p>{isLate ? <strong>Delayed</strong> : null}<Address /></section>
          : <section><Address /><p>Not sent yet</p></section>}
        <button onClick={() => this.setState({ isSent: !isSent, isLate: false })}>{isSent ? "Recall" : "Send"}</button>
        <button disabled={!isSent} onClick={() => this.setState({ isLate: !isLate })}>Report a delay</button>
      </div>
    );
  }
}

class Items extends Component {
  state = { items: ["Books", "Cups", "Lamps"] };

  render(_, { items }) {
    return (
      <div>
        <ul>{items.map((item) => <li key={item}><label>{item} <input /></label></li>)}</ul>
        <button onClick={() => this.setState({ items: items.toReversed() })}>Reverse</button>
      </div>
    );
  }
}

render(<main><h1>Packing list</h1><Items /><Parcel /></main>, document.getElementById("app"));
