// The distributions of chosen cells, overlaid.

const MAX_POINTS = 400, BINS = 60, MAX_DOTTED = 40;
// The chart opens without the thin tails, which would squeeze the rest into a corner.
const TAIL = 0.003;
const VIEWS = [{ name: "exactly" }, { name: "at least" }];

function spread(state) {
  const chart = new Chart("spread"), compared = new Compared(state);
  const record = new Choice("spread record", state.data.records), view = new Choice("spread view", VIEWS);
  const viewMenu = menu(state, "Chance of", view);
  const add = button("", () => compared.add(), { name: "Add" });
  const held = heldControls(state), chips = element("div", { className: "chosen" });
  held.append(add);
  const reader = new ChanceReader(chart);
  chart.addControls([menu(state, "Record", record), viewMenu, reader.label]);
  if (state.dials.length) chart.addControls(held, chips);

  state.watch(() => {
    const chosen = named(state, compared.shown()), { refusal } = compared;
    Object.assign(add, { ariaDisabled: String(Boolean(refusal)), textContent: refusal || "Add this cell" });
    viewMenu.hidden = reader.label.hidden = Boolean(record.value.labels);
    refill(chips, chosen.map((one) => chip(state, compared, one)), add);
    if (!chosen.length) chart.drawNothing("Add a cell to see its distribution.");
    else if (record.value.labels) drawLabels(state, chart, record.value, chosen);
    else drawNumbers(state, chart, record.value, chosen, view.value === VIEWS[1]);
    reader.follow(record.value, chosen);
  });
}

// Each is named by the dials that tell it from the others.
function named(state, shown) {
  const telling = differing(state, shown.map(({ cell }) => cell));
  return shown.map((one) => ({
    ...one,
    name: settingOf(telling.length ? telling : state.dials, one.cell),
    colour: COLOURS[one.slot] ?? QUIET,
  }));
}

const differing = (state, cells) =>
  state.dials.filter(({ codes }) => cells.some((cell) => codes[cell] !== codes[cells[0]]));

function inCommon(state, chosen) {
  const telling = differing(state, chosen.map(({ cell }) => cell));
  const shared = state.dials.filter((dial) => !telling.includes(dial));
  return telling.length && shared.length && `All have ${settingOf(shared, chosen[0].cell)}.`;
}

function chip(state, compared, { cell, name, colour, passing }) {
  // The second click of a double click lands on the chip that has moved up.
  const remove = (event) => event.detail > 1 || compared.remove(cell);
  const made = button(name, remove, { title: `Remove ${settingOf(state.dials, cell)}`, className: passing ? "passing" : "" });
  made.style.setProperty("--colour", colour);
  return made;
}

const namedTip = (name, fact) => tip(name ? [name, fact] : [fact]);

function drawLabels(state, chart, record, chosen) {
  const rates = record.measures.map((place) => state.data.measures[place]);
  const traces = chosen.map(({ cell, name, colour, passing }) => ({
    type: "bar",
    x: [...rates.keys()],
    y: rates.map((rate) => rate.values[cell]),
    hovertext: rates.map((rate) => namedTip(name, `${rate.name}: ${estimate(rate, cell)}`)),
    hoverinfo: "text",
    marker: { color: colour, opacity: passing ? 0.55 : 1 },
  }));
  const below = bottomAxis(record, chart.width), axes = { xaxis: below.axis, yaxis: axis("chance") };
  const lost = chosen.filter(({ cell }) => rates[0].values[cell] === null);
  const layout = { ...axes, bargap: 0.35, bargroupgap: 0.1, width: below.width, height: 300 + below.depth };
  chart.draw(traces, layout, inCommon(state, chosen), whyMissing(state, record, lost));
}

function drawNumbers(state, chart, record, chosen, atLeast) {
  const drawn = chosen.filter(({ cell }) => record.outcomes[cell]?.[0]?.length);
  const missing = whyMissing(state, record, chosen.filter((one) => !drawn.includes(one)));
  if (!drawn.length) return chart.drawNothing(missing);
  const outcomes = drawn.map(({ cell }) => record.outcomes[cell]);
  const ends = outcomes.flatMap(([values, probs]) => {
    const tails = tailSums(probs);
    return [tails.findLastIndex((sum) => sum >= 1 - TAIL), tails.findLastIndex((sum) => sum >= TAIL)].map((n) => values[n]);
  });
  const [from, to] = [lowest(ends), highest(ends)];
  const every = [...new Set(outcomes.flatMap(([values]) => values))].sort((a, b) => a - b);
  const inView = every.filter((value) => value >= from && value <= to).length;
  const whole = every.every(Number.isInteger);
  const width = !atLeast && inView > MAX_POINTS ? binWidth(to - from, whole) : 0;
  const dotted = inView <= MAX_DOTTED;
  // A line between scattered values would claim chances for the values in between.
  const stepwise = whole && to - from <= MAX_POINTS, even = !whole && isEvenlySpaced(every);
  const joined = atLeast || width || stepwise || even;

  const traces = drawn.map(({ name, slot, colour, passing }, n) => {
    let [x, y] = outcomes[n];
    if (atLeast) y = tailSums(y);
    else if (width) [x, y] = binned(x, y, lowest(every), width);
    // A line must dip to nothing at the values that never come up.
    else if (stepwise) [x, y] = binned(x, y, from, 1);
    else if (even) [x, y] = filledIn(x, y, every);
    const event = (value) =>
      atLeast ? `≥ ${outcome(value)}` : width ? `from ${figure(value)} to under ${figure(value + width)}` : `= ${outcome(value)}`;
    return {
      x, y,
      hovertext: x.map((value, i) => namedTip(name, `${record.name} ${event(value)}: ${figure(y[i])}`)),
      hoverinfo: "text",
      mode: !joined ? "markers" : dotted ? "lines+markers" : "lines",
      marker: { color: colour, symbol: SYMBOLS[slot] ?? "x", size: 7 },
      line: {
        color: colour, width: 2, dash: DASHES[passing ? 1 : 0],
        shape: atLeast && !(whole && inView > to - from) ? "vh" : "linear",
      },
    };
  });
  const pad = 0.03 * (to - from) || 1;
  const cut = every.length > inView && !dotted;
  const ticks = whole && highest(every) - lowest(every) <= 12 ? { dtick: 1 } : {};
  chart.draw(
    traces,
    {
      cut,
      xaxis: axis(record.name, { ...ticks, ...(cut && { range: [from - pad, to + pad] }) }),
      yaxis: axis(atLeast ? "chance of at least this" : "chance", { rangemode: "tozero" }),
    },
    inCommon(state, chosen),
    width && `Values are gathered in bins ${figure(width)} wide.`,
    cut && "The rarest values lie beyond the chart's edges.",
    missing,
  );
}

// Summing from the far end keeps the digits of a tiny tail.
function tailSums(probs) {
  let sum = 0;
  return [...probs].reverse().map((prob) => (sum += prob)).reverse();
}

// As halves and thirds are, with none missed out.
const isEvenlySpaced = (values) =>
  values.length > 2 && values.slice(1).every((value, n) => Math.abs((value - values[n]) / (values[1] - values[0]) - 1) < 1e-6);

function filledIn(values, probs, every) {
  const chances = new Map(values.map((value, n) => [value, probs[n]]));
  const within = every.filter((value) => value >= values[0] && value <= values.at(-1));
  return [within, within.map((value) => chances.get(value) ?? 0)];
}

const binWidth = (span, whole) => (whole ? Math.ceil(span / BINS) : span / BINS);

// Bins with one empty bin on each side of any gap between them.
function binned(values, probs, start, width) {
  const bins = new Map();
  let last = null;
  values.forEach((value, n) => {
    const bin = Math.floor((value - start) / width);
    if (last !== null && bin > last + 1) bins.set(last + 1, 0).set(bin - 1, 0);
    bins.set(bin, (bins.get(bin) ?? 0) + probs[n]);
    last = bin;
  });
  return [[...bins.keys()].map((bin) => start + bin * width), [...bins.values()]];
}

function whyMissing(state, record, lost) {
  const reasons = lost.map(({ cell, name }) => {
    const subject = name ? `The cell ${name}` : "The cell";
    if (state.data.errors[cell]) return `${subject} failed.`;
    if (record.outcomes && !(cell in record.outcomes)) return `${subject} has its distribution left out of this page.`;
    return `${subject} has no distribution: no trial counted, or it has too many distinct values.`;
  });
  return reasons.join(" ");
}
