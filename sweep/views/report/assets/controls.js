// What the reader has chosen, and the controls that change it. The charts share one state.

const MAX_MENU = 40;

class State {
  constructor(data) {
    this.data = data;
    this.cells = Array.from({ length: data.count }, (_, cell) => cell);
    this.dials = data.dials.filter((dial) => dial.labels.length > 1);
    this.held = new Map(this.dials.map((dial) => [dial, dial.codes[data.featured[0]]]));
    this.measure = data.measures[0];
    this.listeners = [];
  }

  // The dials in the order they best serve as axes: the targets' own, then the finest.
  get axes() {
    const named = this.data.axes.flatMap((name) => this.dials.filter((dial) => dial.name === name));
    const finest = [...this.dials].sort((a, b) => b.labels.length - a.labels.length);
    return [...new Set([...named, ...finest])];
  }

  // The cells at the held value of every dial but these.
  slice(...free) {
    const held = [...this.held].filter(([dial]) => !free.includes(dial));
    return this.cells.filter((cell) => held.every(([dial, code]) => dial.codes[cell] === code));
  }

  watch(listener) {
    this.listeners.push(listener);
    listener();
  }

  changed() {
    for (const listener of this.listeners) listener();
  }
}

// A menu that follows the state: `get` gives its choice and `set` takes a new one.
function menu(state, title, choices, get, set, name = (choice) => choice.name) {
  const select = element("select", { name: title });
  for (const choice of choices) select.append(element("option", {}, shortened(name(choice), 60)));
  select.onchange = () => {
    set(choices[select.selectedIndex]);
    state.changed();
  };
  state.watch(() => (select.selectedIndex = choices.indexOf(get())));
  return element("label", { hidden: choices.length < 2 }, element("span", {}, title), select);
}

function measureMenu(state) {
  const set = (measure) => (state.measure = measure);
  return menu(state, "Measure", state.data.measures, () => state.measure, set);
}

function dialSlider(state, dial) {
  const title = element("span");
  const input = element("input", { type: "range", name: dial.name, max: dial.labels.length - 1 });
  input.oninput = () => (title.textContent = `${dial.name} = ${dial.labels[input.value]}`);
  input.onchange = () => {
    state.held.set(dial, input.valueAsNumber);
    state.changed();
  };
  state.watch(() => {
    input.value = state.held.get(dial);
    input.oninput();
  });
  return element("label", {}, title, input);
}

// A control for each dial, hidden while `free()` lists that dial.
function heldControls(state, free = () => []) {
  const controls = state.dials.map((dial) => {
    const get = () => state.held.get(dial), set = (code) => state.held.set(dial, code);
    const control =
      dial.labels.length > MAX_MENU
        ? dialSlider(state, dial)
        : menu(state, dial.name, [...dial.labels.keys()], get, set, (code) => dial.labels[code]);
    state.watch(() => (control.hidden = free().includes(dial)));
    return control;
  });
  return element("div", { className: "held" }, ...controls);
}
