// Each cell's difference from its baseline, largest rise first.

function changes(state) {
  const chart = new Chart("changes"), all = state.data.measures.filter((measure) => measure.change);
  const list = new RankedList(chart.section.querySelector(".list"), "setting");
  const measures = new Choice("changes measure", all);
  const few = state.dials.filter((dial) => state.dials.length > 1 && dial.labels.length <= COLOURS.length);
  const only = few.map((dial) => {
    const codes = [...dial.labels.keys()].filter((code) => state.cells.some((c) => dial.codes[c] === code && !state.data.baselines[c]));
    return [dial, new Choice(`changes only ${dial.name}`, [null, ...codes], { nameOf: (code) => dial.labels[code] ?? "(all)" })];
  });
  const filters = only.map(([dial, choice]) => menu(state, dial.name, choice));
  chart.addControls([menu(state, "Measure", measures), list.finder], element("div", { className: "held" }, ...filters));

  state.watch(() => {
    const measure = measures.value;
    const isChosen = (cell) => only.every(([dial, { value }]) => value === null || dial.codes[cell] === value);
    const cells = state.cells.filter((cell) => !state.data.baselines[cell] && measure.values[cell] !== null && isChosen(cell));
    if (!cells.length) return list.hide(), chart.drawNothing("No cell here has a change from its baseline.");
    // A word, such as a card's name, says what it is. A number needs its dial.
    const part = (dial, cell) => (dial.numbers || dial.labels.includes("true") ? settingOf([dial], cell) : labelOf(dial, cell));
    const dials = state.dials.length ? state.dials : state.data.dials;
    list.draw(measure, cells, (cell) => dials.map((dial) => part(dial, cell)).join(", "), 0, { signed: true });
    const noisy = cells.some((cell) => measure.low[cell] === null || measure.high[cell] - measure.low[cell] > NEGLIGIBLE);
    const luck = "Bars are 95% intervals, and grey where they hold 0. About 1 in 20 settings that change nothing gets a colour by luck.";
    chart.drawNothing(`Blue is a rise, and orange a fall. ${noisy ? luck : ""}`);
  });
}
