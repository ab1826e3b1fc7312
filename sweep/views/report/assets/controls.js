// What the reader has chosen, and the controls that change it. The charts share one state.

const MAX_MENU = 40;

// The reader's own choices, by name, so that they carry over when `sweep watch` brings new figures.
const remembered = new Map();

// One of several options: `first`, until the reader picks another.
class Choice {
  constructor(key, options, { first = options[0], nameOf = (option) => option.name } = {}) {
    Object.assign(this, { key, options, nameOf });
    const kept = options.findIndex((option) => nameOf(option) === remembered.get(key));
    this.value = kept < 0 ? first : options[kept];
  }

  set(value) {
    this.value = value;
    remembered.set(this.key, this.nameOf(value));
  }
}

class State {
  constructor(data) {
    this.data = data;
    this.cells = Array.from({ length: data.count }, (_, cell) => cell);
    this.dials = data.dials.filter((dial) => dial.labels.length > 1);
    const holding = (dial) => new Choice(`held ${dial.name}`, [...dial.labels.keys()], {
      first: dial.codes[data.featured[0]],
      nameOf: (code) => dial.labels[code],
    });
    this.held = new Map(this.dials.map((dial) => [dial, holding(dial)]));
    this.measures = new Choice("measure", data.measures);
    this.listeners = [];
  }

  get measure() {
    return this.measures.value;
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
    return this.cells.filter((cell) => held.every(([dial, { value }]) => dial.codes[cell] === value));
  }

  watch(listener) {
    this.listeners.push(listener);
    listener();
  }

  changed() {
    for (const listener of this.listeners) listener();
  }
}

// A menu that follows a choice. `set` takes the reader's pick, if more than that choice must change.
function menu(state, title, choice, set = (option) => choice.set(option)) {
  const names = distinct(choice.options.map(choice.nameOf), isNarrow() ? 38 : 60);
  const select = element("select", { name: title }, ...names.map((name) => element("option", {}, name)));
  select.onchange = () => {
    set(choice.options[select.selectedIndex]);
    state.changed();
  };
  state.watch(() => (select.selectedIndex = choice.options.indexOf(choice.value)));
  return element("label", { hidden: names.length < 2 }, element("span", {}, title), select);
}

const measureMenu = (state) => menu(state, "Measure", state.measures);

function slider(state, name, choice) {
  const title = element("span");
  const input = element("input", { type: "range", name, max: choice.options.length - 1 });
  input.oninput = () => {
    input.ariaValueText = choice.nameOf(input.valueAsNumber);
    title.textContent = `${name} = ${input.ariaValueText}`;
  };
  input.onchange = () => {
    choice.set(input.valueAsNumber);
    state.changed();
  };
  state.watch(() => {
    input.value = choice.value;
    input.oninput();
  });
  return element("label", {}, title, input);
}

// A control for each dial, hidden while `free()` lists that dial.
function heldControls(state, free = () => []) {
  const controls = [...state.held].map(([dial, choice]) => {
    const control = (dial.numbers && dial.labels.length > MAX_MENU ? slider : menu)(state, dial.name, choice);
    state.watch(() => (control.hidden = free().includes(dial)));
    return control;
  });
  return element("div", { className: "held" }, ...controls);
}

function textBox(key, properties, changed) {
  const box = element("input", { type: "search", placeholder: " ", value: remembered.get(key) ?? "", ...properties });
  box.oninput = () => {
    remembered.set(key, box.value);
    changed();
  };
  return box;
}

// It is switched off by `ariaDisabled`, as a button that is `disabled` drops the focus.
function button(text, action, properties = {}) {
  const made = element("button", properties, text);
  made.onclick = (event) => made.ariaDisabled === "true" || action(event);
  return made;
}

// Replaces an element's children. The focus, if it was among them, goes to the nearest new button.
function refill(parent, children, fallback = parent) {
  const buttons = () => [...parent.querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  parent.replaceChildren(...children);
  if (focused >= 0) (buttons()[focused] ?? buttons().at(-1) ?? fallback).focus({ preventScroll: true });
}
