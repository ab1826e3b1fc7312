// Each cell's difference from its baseline, largest rise first.

function changes(state) {
  const chart = new Chart("changes"), all = state.data.measures.filter((measure) => measure.change);
  const list = new RankedList(chart.section.querySelector(".list"), "setting");
  const only = new Map();
  let measure = all[0];
  const filters = state.dials.filter((dial) => state.dials.length > 1 && dial.labels.length <= COLOURS.length).map((dial) => {
    const get = () => only.get(dial) ?? null, set = (code) => only.set(dial, code);
    const codes = [...dial.labels.keys()].filter((code) => state.cells.some((c) => dial.codes[c] === code && !state.data.baselines[c]));
    return menu(state, dial.name, [null, ...codes], get, set, (code) => dial.labels[code] ?? "(all)");
  });
  const measures = menu(state, "Measure", all, () => measure, (one) => (measure = one));
  chart.addControls([measures, list.finder], element("div", { className: "held" }, ...filters));

  state.watch(() => {
    const isChosen = (cell) => [...only].every(([dial, code]) => code === null || dial.codes[cell] === code);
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
