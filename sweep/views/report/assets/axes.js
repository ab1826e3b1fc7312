// The charts' axes.

const INK = "#1f2933", QUIET = "#5b6670", GRID = "#eeebe4";
const MAX_TICKS = 16, MAX_NAMES = 300;
// In pixels, at the size of an axis's labels.
const LETTER = 6.6, LINE = 15, MARGIN = 70;

function axis(title, more = {}) {
  return {
    title: { text: inertLines(wrapped(shortened(title, 88), 44)), standoff: 10, font: { size: 13, color: INK } },
    type: "linear",
    automargin: true,
    gridcolor: GRID,
    zeroline: false,
    ticks: "",
    ticklabelstandoff: 5,
    ticklabeloverflow: "allow",
    exponentformat: "e",
    minexponent: 6,
    ...more,
  };
}

// The places that get a label. A number can be told from its neighbours, but a name can't.
function ticked({ labels, numbers }) {
  const most = !numbers ? MAX_NAMES : isNarrow() ? MAX_TICKS / 2 : MAX_TICKS;
  const stride = Math.ceil(labels.length / most);
  return [...labels.keys()].filter((at) => at % stride === 0);
}

// As categories, Plotly would guess at dates and numbers.
const labelledAxis = (title, tickvals, lines, more = {}) =>
  axis(title, { showgrid: false, tickvals, ticktext: lines.map(inertLines), ...more });

// Where a dial's values go along the bottom of a chart: to scale, unless that would pile their
// labels up, as with 1, 2, 5 ... 1000. `uneven` is a caption that says so.
function placesOf(dial, width) {
  const { numbers, labels } = dial, even = [...labels.keys()];
  if (!numbers) return { places: even };
  const shown = ticked(dial), span = numbers.at(-1) - numbers[0];
  const gaps = shown.slice(1).map((at, n) => numbers[at] - numbers[shown[n]]);
  const needed = LETTER * (1 + highest(labels.map((label) => label.length)));
  const piled = (lowest(gaps) / span) * (width - MARGIN) < needed && highest(gaps) > 2.5 * lowest(gaps);
  return piled ? { places: even, uneven: `The values of ${dial.name} are spaced evenly, and not to scale.` } : { places: numbers };
}

// A dial along the bottom of a chart that is `width` wide. Gives its `axis`, the least `width`
// that holds its labels, and the `depth` that they take beyond one line.
function bottomAxis(dial, width, places = [...dial.labels.keys()]) {
  const shown = ticked(dial), labels = shown.map((at) => dial.labels[at]), tickvals = shown.map((at) => places[at]);
  const made = (lines, more) => labelledAxis(dial.name, tickvals, lines, more);
  const room = (width - MARGIN) / shown.length, letters = Math.floor(room / LETTER) - 1;
  const fits = (word) => word.trimEnd().length <= letters;
  if (dial.numbers) return { axis: made(labels.map((label) => [label]), labels.every(fits) && { tickangle: 0 }), width: 0, depth: 0 };

  if (labels.every((label) => label.split(/(?<=[ _])/).every(fits))) {
    const lines = labels.map((label) => wrapped(label, letters)), most = highest(lines.map((one) => one.length));
    if (most <= 4) return { axis: made(lines, { tickangle: 0 }), width: 0, depth: LINE * (most - 1) };
  }
  // A slanted name leans out to the left of the chart, where only a short one has room.
  const cut = distinct(labels, 24), slanted = room >= 2 * LINE && 0.7 * LETTER * cut[0].length <= MARGIN / 2 + room / 2;
  const lines = slanted || room < 2.2 * LINE ? cut.map((label) => [label]) : distinct(labels, 30).map(inTwoLines);
  return {
    axis: made(lines, { tickangle: slanted ? -45 : -90 }),
    width: MARGIN + LINE * shown.length,
    depth: (slanted ? 0.7 : 1) * LETTER * highest(lines.flat().map((line) => line.length)),
  };
}

function inTwoLines(label) {
  const [first, ...rest] = wrapped(label, 18);
  return [first, rest.join("")].filter(Boolean);
}

// A legend above a chart that is `width` wide. Gives its `legend`, and the `depth` that it takes.
function topLegend(title, names, width) {
  const entry = 50 + LETTER * highest(names.map((name) => name.length));
  const rows = Math.ceil(names.length / Math.max(1, Math.floor((width - MARGIN) / entry))) + Number(isNarrow());
  const heading = { text: inert(title), side: isNarrow() ? "top" : "left" };
  return { legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", maxheight: 1, title: heading }, depth: 20 * rows };
}

// A dial down the side of a chart. Gives its `axis`, the least `height` that holds its labels, and
// the `width` that they take.
function sideAxis(dial) {
  const shown = ticked(dial), letters = isNarrow() ? 16 : 28;
  const cut = distinct(shown.map((at) => dial.labels[at]), isNarrow() ? 36 : 50);
  const lines = cut.map((label) => wrapped(label, letters));
  return {
    axis: labelledAxis(dial.name, shown, lines, { range: [dial.labels.length - 0.5, -0.5] }),
    height: shown.length * (5 + LINE * highest(lines.map((one) => one.length))),
    width: LETTER * highest(lines.flat().map((line) => line.length)),
  };
}
