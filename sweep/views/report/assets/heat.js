// A heat map of a measure over two dials.

// One hue, light to dark, which reads with any colour vision. Even its lightest isn't blank.
const SHADES = [[0, "#e3eef6"], [0.35, "#9cc5e0"], [0.7, "#3182b8"], [1, "#0a3a63"]];
const MAX_SQUARES = 400_000;
const LABEL_WIDTH = 40, MAX_LABELLED_ROWS = 16;

function heatMap(state) {
  const chart = new Chart("heat");
  let [x, y] = state.axes;
  const setX = (dial) => ([x, y] = [dial, dial === y ? x : y]);
  const setY = (dial) => ([x, y] = [dial === x ? y : x, dial]);
  chart.addControls(
    [
      measureMenu(state),
      menu(state, "Columns", state.dials, () => x, setX),
      menu(state, "Rows", state.dials, () => y, setY),
    ],
    heldControls(state, () => [x, y]),
  );
  state.watch(() => drawHeat(state, chart, x, y));
  chart.plot.on("plotly_click", ({ points: [point] }) => {
    state.held.set(x, Math.round(point.x)).set(y, Math.round(point.y));
    state.changed();
  });
}

function drawHeat(state, chart, x, y) {
  const { data, measure } = state;
  const cells = state.slice(x, y), squares = x.labels.length * y.labels.length;
  if (!cells.length) return chart.drawNothing(NO_CELLS);
  if (squares > MAX_SQUARES) return chart.drawNothing("These two dials have too many values to map.");

  const grid = () => y.labels.map(() => x.labels.map(() => null));
  const z = grid(), hovertext = grid();
  for (const cell of cells) {
    z[y.codes[cell]][x.codes[cell]] = measure.values[cell];
    hovertext[y.codes[cell]][x.codes[cell]] = hoverText(state, [x, y], cell);
  }
  const known = cells.filter((cell) => measure.values[cell] !== null);
  const lost = cells.filter((cell) => measure.values[cell] === null);
  const values = known.map((cell) => measure.values[cell]);
  const zmin = known.length ? lowest(values) : 0;
  const zmax = highest(values) > zmin ? highest(values) : zmin + (Math.abs(zmin) || 1);
  const at = (some) => ({ x: some.map((c) => x.codes[c]), y: some.map((c) => y.codes[c]) });

  const across = (chart.section.clientWidth - (isNarrow() ? 70 : 200)) / x.labels.length;
  const roomy = across >= LABEL_WIDTH && y.labels.length <= MAX_LABELLED_ROWS;
  const gap = across >= 10 && y.labels.length <= 40 ? 3 : 0;
  const ticked = (cell) => inBand(measure, cell) ? `${across < 70 ? "<br>" : " "}✓` : "";
  const colorbar = { thickness: 10, outlinewidth: 0, exponentformat: "e", xpad: 6, ypad: 0 };
  const traces = [
    {
      type: "heatmap", z, zmin, zmax, hovertext, hoverinfo: "text", hoverongaps: false,
      colorscale: SHADES, xgap: gap, ygap: gap, colorbar, showscale: !(roomy && isNarrow()),
    },
    {
      ...at(lost), name: "lost", mode: "markers", hoverinfo: "text",
      hovertext: lost.map((cell) => hoverText(state, [x, y], cell)),
      marker: { symbol: "x-thin", size: gap ? 10 : 3, line: { width: 2, color: COLOURS[1] } },
    },
  ];
  if (roomy) {
    traces.push({
      ...at(known), mode: "text", hoverinfo: "skip",
      text: known.map((cell) => figure(measure.values[cell], across < 70 ? 2 : 3) + ticked(cell)),
      textfont: {
        size: across < 70 ? 11 : 13,
        color: values.map((value) => ((value - zmin) / (zmax - zmin) > 0.66 ? "#fff" : INK)),
      },
    });
  }
  const xaxis = { ...labelledAxis(x.name, x.labels), range: [-0.5, x.labels.length - 0.5] };
  const yaxis = { ...labelledAxis(y.name, y.labels), range: [y.labels.length - 0.5, -0.5] };
  chart.draw(
    traces,
    { xaxis, yaxis, height: Math.min(70 + 56 * y.labels.length, 520) },
    roomy && measure.floor && "✓ marks a figure inside its target band.",
    cells.length < squares && "A blank square has no cell: it is pruned.",
    lost.length && "✕ marks a cell that failed, or has no such figure.",
  );
}

function inBand({ values, floor, ceiling }, cell) {
  if (!floor) return false;
  const outside = Math.max((floor[cell] ?? -Infinity) - values[cell], values[cell] - (ceiling[cell] ?? Infinity));
  return outside <= 1e-12;
}
