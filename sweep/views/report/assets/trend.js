// A measure against one dial, with its intervals and its target band.

const MAX_MARKERS = 60, MAX_NAMED = 8, MAX_STEPS = 1000;
const LOG_RATIO = 1000;
const BAND_COLOUR = "rgba(0, 158, 115, 0.13)";

function trend(state) {
  const chart = new Chart("trend");
  const few = state.axes.filter((dial) => dial.labels.length <= COLOURS.length);
  const x = new Choice("trend against", state.dials, { first: state.axes[0] });
  const lines = new Choice("trend lines", state.dials.length > 1 ? [null, ...few] : [null], {
    first: few.find((dial) => dial !== x.value) ?? null,
    nameOf: (dial) => dial?.name ?? "(one line)",
  });
  if (lines.value === x.value) lines.value = null;
  const setX = (dial) => {
    lines.set(dial === lines.value ? null : lines.value);
    x.set(dial);
  };
  const setLines = (dial) => {
    x.set(dial === x.value ? state.axes.find((other) => other !== dial) : x.value);
    lines.set(dial);
  };
  chart.addControls(
    [measureMenu(state), menu(state, "Against", x, setX), menu(state, "A line for each", lines, setLines)],
    heldControls(state, () => [x.value, lines.value]),
  );
  state.watch(() => drawTrend(state, chart, x.value, lines.value));
}

function drawTrend(state, chart, x, lines) {
  const { measure } = state;
  const slice = state.slice(x, lines).sort((a, b) => x.codes[a] - x.codes[b]);
  const steps = [...new Set(slice.map((cell) => x.codes[cell]))];
  const stride = Math.ceil(steps.length / MAX_STEPS);
  const drawn = new Set(steps.filter((_, n) => n % stride === 0));
  const cells = slice.filter((cell) => drawn.has(x.codes[cell]));
  if (!cells.length) return chart.drawNothing(noCells(state));
  const known = cells.filter((cell) => measure.values[cell] !== null);
  if (!known.length) return chart.drawNothing("These cells failed, or have no such figure.");

  const { places, uneven } = placesOf(x, chart.width);
  const groups = lines ? lines.labels.map((_, n) => cells.filter((c) => lines.codes[c] === n)) : [cells];
  const { values, low, high, bands } = measure;
  const marks = [values, low, high, ...bands.flatMap(({ floor, ceiling }) => [floor, ceiling])].flatMap((part) => (part ? known.map((c) => part[c]) : []));
  const finite = marks.filter((mark) => mark !== null);
  const [bottom, top] = [lowest(finite), highest(finite)];
  const pad = 0.07 * (top - bottom || Math.abs(top) || 1);
  const range = [bottom - pad, top + pad];
  const log = !bands.length && bottom > 0 && top / bottom > LOG_RATIO;
  const noisy = low && known.some((cell) => high[cell] - low[cell] > NEGLIGIBLE);
  const edges = stepEdges(places);

  const traces = bands.map((band) => bandTrace(band, groups, x, edges, range));
  const annotations = bands.flatMap(({ level }, n) => (level ? [bandName(level, traces[n])] : []));
  const names = lines ? distinct(lines.labels, isNarrow() ? 36 : 50) : [""];
  const [chosen] = state.dials.length > 1 ? state.slice() : [], shapes = [];
  groups.forEach((group, n) => {
    // Words have no order to join up, and their points step aside so as not to hide each other.
    const aside = x.numbers ? 0 : (n - (groups.length - 1) / 2) * 0.08;
    const marked = group.length <= MAX_MARKERS || !x.numbers;
    const trace = {
      name: inert(names[n]),
      x: group.map((cell) => places[x.codes[cell]] + aside),
      y: group.map((cell) => values[cell]),
      hovertext: group.map((cell) => tip(cellFacts(state, lines ? [x, lines] : [x], cell))),
      hoverinfo: "text",
      mode: !x.numbers ? "markers" : marked ? "lines+markers" : "lines",
      marker: { color: COLOURS[n], symbol: SYMBOLS[n], size: x.numbers ? 8 : 11 },
      line: { color: COLOURS[n], width: 2, dash: marked ? "solid" : DASHES[n % DASHES.length] },
      meta: "figures",
      legendgroup: String(n),
    };
    if (!x.numbers && !lines && group.length <= MAX_NAMED && !isNarrow()) {
      const text = group.map((cell) => `  ${figure(values[cell])}`);
      Object.assign(trace, { mode: "markers+text", text, textposition: "middle right" });
    }
    if (noisy && marked) trace.error_y = errorBars(measure, group, COLOURS[n]);
    else if (noisy) traces.push(ribbon(measure, group, trace));
    traces.push(trace);
    if (group.includes(chosen) && values[chosen] !== null) shapes.push(ring(trace.x[group.indexOf(chosen)], values[chosen]));
  });
  const below = places === x.numbers && places.length > MAX_TICKS ? { axis: axis(x.name), depth: 0 } : bottomAxis(x, chart.width, places);
  const above = lines ? topLegend(lines.name, names, chart.width) : { depth: 0 };
  chart.draw(
    traces,
    {
      shapes,
      annotations,
      width: below.width,
      height: usualHeight() + below.depth + above.depth,
      xaxis: { ...below.axis, range: [edges[0], edges.at(-1)] },
      yaxis: axis(measure.name, log ? { type: "log" } : { range }),
      showlegend: Boolean(lines),
      legend: above.legend ?? {},
    },
    shapes.length && "The ring is the square chosen above.",
    bands.length && (annotations.length ? "Each green band is a level's target." : "The green band is the target."),
    uneven,
    noisy && `${traces.some((trace) => trace.error_y) ? "Whiskers" : "Pale ribbons"} show 95% intervals.`,
    stride > 1 && `One value of ${x.name} in ${grouped(stride)} is drawn.`,
    log && "The scale is logarithmic.",
    known.length < cells.length && "Cells that failed, or have no such figure, leave gaps.",
  );
}

function ring(xanchor, yanchor) {
  const size = { xsizemode: "pixel", ysizemode: "pixel", x0: -10, x1: 10, y0: -10, y1: 10 };
  return { type: "circle", xanchor, yanchor, ...size, line: { color: CHOSEN_COLOUR, width: 2.5 } };
}

// Where each place's stretch of the axis begins and ends: half way to its neighbours.
function stepEdges(places) {
  const middles = places.slice(1).map((place, n) => (places[n] + place) / 2);
  return [2 * places[0] - middles[0], ...middles, 2 * places.at(-1) - middles.at(-1)];
}

// A bound may depend on the dials, so a band is drawn in steps, and lines may each have their own.
function bandTrace({ floor, ceiling }, groups, x, edges, [bottom, top]) {
  const stretches = new Map();
  for (const cell of groups.flat()) {
    const band = [floor[cell] ?? bottom, ceiling[cell] ?? top], key = String(band);
    if (!stretches.has(key)) stretches.set(key, { band, codes: new Set() });
    stretches.get(key).codes.add(x.codes[cell]);
  }
  const trace = { x: [], y: [], meta: "band", mode: "none", fill: "toself", fillcolor: BAND_COLOUR };
  for (const { band: [low, high], codes } of stretches.values()) {
    const runs = stretches.size === 1 ? [[0, edges.length - 1]] : runsOf(codes);
    for (const [from, to] of runs) {
      trace.x.push(edges[from], edges[to], edges[to], edges[from], null);
      trace.y.push(low, low, high, high, null);
    }
  }
  return { ...trace, hoverinfo: "skip", showlegend: false };
}

function bandName(level, { x, y }) {
  const font = { color: TARGET_COLOUR, size: 12 };
  return { x: x[0], y: y[2], text: inert(level), font, bgcolor: "#ffffffc0", showarrow: false, xanchor: "left", yanchor: "top" };
}

function runsOf(codes) {
  const runs = [];
  for (const code of [...codes].sort((a, b) => a - b)) {
    if (runs.at(-1)?.[1] === code) runs.at(-1)[1] += 1;
    else runs.push([code, code + 1]);
  }
  return runs;
}

function errorBars({ values, low, high }, cells, color) {
  const reach = (end) => cells.map((c) => (end[c] === null ? null : Math.abs(end[c] - values[c])));
  return { symmetric: false, array: reach(high), arrayminus: reach(low), color, thickness: 1.2, width: 3 };
}

function ribbon({ low, high }, cells, line) {
  const kept = [...cells.keys()].filter((n) => low[cells[n]] !== null), back = [...kept].reverse();
  return {
    x: [...kept, ...back].map((n) => line.x[n]),
    y: [...kept.map((n) => low[cells[n]]), ...back.map((n) => high[cells[n]])],
    mode: "none", fill: "toself", fillcolor: `${line.line.color}33`,
    hoverinfo: "skip", showlegend: false, legendgroup: line.legendgroup,
  };
}
