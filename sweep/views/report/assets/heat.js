// A heat map of a measure over two dials.

// One hue, light to dark, which reads with any colour vision. Even its lightest isn't blank.
const SHADES = [[0, "#e3eef6"], [0.35, "#9cc5e0"], [0.7, "#3182b8"], [1, "#0a3a63"]];
const MAX_SQUARES = 400_000;
const LABEL_WIDTH = 33, LABEL_HEIGHT = 20, MAX_DOTS = 3000, FEW_NAMES = 6;
const TARGET_COLOUR = "#00684d", CHOSEN_COLOUR = "#e69f00";
const LEVEL_COLOURS = [TARGET_COLOUR, COLOURS[1], COLOURS[3], INK];

function heatMap(state) {
  const chart = new Chart("heat");
  // Many names read better down the side.
  const axes = state.axes.slice(0, 2), names = (dial) => (dial.numbers ? 0 : dial.labels.length);
  if (names(axes[0]) > Math.max(FEW_NAMES, names(axes[1]))) axes.reverse();
  const x = new Choice("heat columns", state.dials, { first: axes[0] });
  const y = new Choice("heat rows", state.dials, { first: axes[1] });
  if (x.value === y.value) y.value = axes.find((dial) => dial !== x.value);
  const swapping = (own, other) => (dial) => {
    other.set(dial === other.value ? own.value : other.value);
    own.set(dial);
  };
  chart.addControls(
    [measureMenu(state), menu(state, "Columns", x, swapping(x, y)), menu(state, "Rows", y, swapping(y, x))],
    heldControls(state, () => [x.value, y.value]),
  );
  const held = () => [x, y].map(({ value }) => state.held.get(value));
  const hold = (...codes) => {
    held().forEach((choice, n) => choice.set(clamped(codes[n], choice.options.length)));
    state.changed();
  };
  chart.onPoint = (point) => hold(Math.round(point.x), Math.round(point.y));
  chart.onArrow = (...steps) => hold(...held().map(({ value }, n) => value + steps[n]));
  state.watch(() => drawHeat(state, chart, x.value, y.value));
}

function drawHeat(state, chart, x, y) {
  const { measure } = state;
  const cells = state.slice(x, y), squares = x.labels.length * y.labels.length;
  chart.section.querySelector("h3").replaceChildren(...breakable(measure.name));
  if (!cells.length) return chart.drawNothing(noCells(state));
  if (squares > MAX_SQUARES) return chart.drawNothing("These two dials have too many values to map.");

  const grid = () => y.labels.map(() => x.labels.map(() => null));
  const z = grid(), hovertext = grid(), tipOf = (cell) => tip(cellFacts(state, [x, y], cell));
  for (const cell of cells) {
    z[y.codes[cell]][x.codes[cell]] = measure.values[cell];
    hovertext[y.codes[cell]][x.codes[cell]] = tipOf(cell);
  }
  const known = cells.filter((cell) => measure.values[cell] !== null);
  const lost = cells.filter((cell) => measure.values[cell] === null);
  const { bands } = measure, inside = bands.map((band) => known.filter((cell) => inBand(measure, band, cell)));
  const byLevel = bands.some(({ level }) => level);
  const values = known.map((cell) => measure.values[cell]);
  const zmin = known.length ? lowest(values) : 0;
  const zmax = highest(values) > zmin ? highest(values) : zmin + (Math.abs(zmin) || 1);
  const at = (some) => ({ x: some.map((c) => x.codes[c]), y: some.map((c) => y.codes[c]) });

  const side = sideAxis(y), beside = side.width + (isNarrow() ? 0 : 50), bottom = bottomAxis(x, chart.width - beside);
  const height = Math.max(Math.min(56 * y.labels.length, 450), side.height);
  const across = (chart.width - beside - 50) / x.labels.length, down = height / y.labels.length;
  const tight = across < 70, size = tight ? 11 : 13;
  const textOf = (cell) => (measure.residues.includes(cell) ? "≈0" : figure(measure.values[cell], tight ? 2 : 3));
  const fits = (cell) => 0.55 * size * textOf(cell).length <= across;
  const roomy = across >= LABEL_WIDTH && down >= LABEL_HEIGHT && known.every(fits);
  const gap = Math.min(across, down) >= 20 ? 3 : Math.min(across, down) >= 8 ? 1 : 0;
  const colorbar = { thickness: 10, outlinewidth: 0, exponentformat: "e", xpad: 6, ypad: 0 };
  const traces = [
    {
      type: "heatmap", z, zmin, zmax, hovertext, hoverinfo: "text", hoverongaps: false,
      colorscale: SHADES, xgap: gap, ygap: gap, colorbar, showscale: !(roomy && isNarrow()),
    },
    {
      ...at(lost), name: "lost", mode: "markers", hoverinfo: "text", hovertext: lost.map(tipOf),
      marker: { symbol: "x-thin", size: gap > 1 ? 10 : 3, line: { width: 2, color: COLOURS[1] } },
    },
  ];
  const below = (tight || byLevel) && down >= 2 * LABEL_HEIGHT;
  const spelt = below && bands.every(({ level }) => LETTER * (level.length + 2) <= across);
  const ticks = bands.map(({ level }, n) => (!level ? "✓" : spelt ? `✓ ${level}` : `✓${n + 1}`));
  const ticksOf = (cell) => ticks.filter((_, n) => inBand(measure, bands[n], cell)).join(" ");
  const hasTicks = roomy && (below || !byLevel || across >= 70);
  if (roomy) {
    traces.push({
      ...at(known), mode: "text", hoverinfo: "skip",
      text: known.map((cell) => [textOf(cell), hasTicks && inert(ticksOf(cell))].filter(Boolean).join(below ? "<br>" : " ")),
      textfont: {
        size,
        color: values.map((value) => ((value - zmin) / (zmax - zmin) > 0.58 ? "#fff" : INK)),
      },
    });
  }
  if (!hasTicks) traces.push(...bands.flatMap((band, n) => targetMarks(at(inside[n]), roomy ? 0 : Math.min(across, down), band.level, n)));
  const above = byLevel && !hasTicks ? topLegend("level", bands.map(({ level }) => level), chart.width - beside) : { depth: 0 };
  const [column, row] = [x, y].map((dial) => state.held.get(dial).value);
  const square = { x0: column - 0.5, x1: column + 0.5, y0: row - 0.5, y1: row + 0.5 };
  chart.draw(
    traces.map((trace) => ({ showlegend: false, ...trace })),
    {
      xaxis: { ...bottom.axis, range: [-0.5, x.labels.length - 0.5] },
      yaxis: side.axis,
      shapes: [{ type: "rect", ...square, line: { color: CHOSEN_COLOUR, width: 3 } }],
      width: bottom.width && bottom.width + side.width + 50,
      height: MARGIN + bottom.depth + above.depth + height,
      showlegend: Boolean(above.legend),
      legend: above.legend ?? {},
    },
    bands.length && (
      !inside.flat().length ? "No figure here is inside its target band."
      : hasTicks ? `✓ marks a figure inside ${byLevel ? "a level's" : "its"} target band.`
      : `A ${byLevel ? "level's" : "green"} line runs round the figures that are inside ${byLevel ? "its" : "their"} target band.`
    ),
    hasTicks && byLevel && !spelt && `${bands.map(({ level }, n) => `${n + 1} is ${level}`).join(", ")}.`,
    cells.length < squares && `A blank square has no cell: it is pruned${state.data.seen < 1 ? ", or was not played" : ""}.`,
    lost.length && "✕ marks a cell that failed, or has no such figure.",
  );
  const [chosen] = state.slice();
  chart.readout.textContent = `Chosen: ${chosen === undefined ? "a square with no cell" : cellFacts(state, [x, y], chosen).join(", ")}`;
}

// For squares too small for a tick: a line round each group of them, and a dot in each that has room.
function targetMarks({ x, y }, size, level, number) {
  const colour = LEVEL_COLOURS[number % LEVEL_COLOURS.length];
  const marked = new Set(x.map((_, n) => `${x[n]} ${y[n]}`)), edges = { x: [], y: [] };
  x.forEach((_, n) => {
    for (const [dx, dy] of Object.values(ARROWS)) {
      if (marked.has(`${x[n] + dx} ${y[n] + dy}`)) continue;
      edges.x.push(x[n] + (dx - dy) / 2, x[n] + (dx + dy) / 2, null);
      edges.y.push(y[n] + (dy - dx) / 2, y[n] + (dy + dx) / 2, null);
    }
  });
  const line = (color, width) => ({ ...edges, mode: "lines", line: { color, width }, hoverinfo: "skip" });
  const marker = { color: colour, symbol: SYMBOLS[number % SYMBOLS.length], size: Math.min(7, size / 2 + 1), line: { color: "#fff", width: 1 } };
  const dots = { x, y, meta: "inside", mode: "markers", marker, hoverinfo: "skip", visible: size >= 5 && x.length <= MAX_DOTS };
  return [line("#fff", 4), { ...line(colour, 2), meta: "outline", name: inert(level), showlegend: true }, dots];
}

function inBand({ values }, { floor, ceiling }, cell) {
  const outside = Math.max((floor[cell] ?? -Infinity) - values[cell], values[cell] - (ceiling[cell] ?? Infinity));
  return outside <= 1e-12;
}
