// The figures for each card, turn or seat of one cell: sorted, as a curve, or against a sheet.

const SIDES = { above: COLOURS[0], below: COLOURS[1], level: "#8a949c" };
const MIN_CURVE_KEYS = 7, MAX_WHISKERS = 300, NAMED_OUTLIERS = 3;
// A line through fewer points is drawn by those that it would judge.
const MIN_TREND_KEYS = 6;
// Where a point's name may go, and the share of the name that then lies to the point's left.
const TAG_SIDES = [
  { lead: 0, anchor: { xanchor: "left", xshift: 7 } },
  { lead: 1, anchor: { xanchor: "right", xshift: -7 } },
  { lead: 0.5, anchor: { xanchor: "center", yshift: 13 } },
];
const RARE = 0.01; // of the commonest key's share of the games

function byKey(state, per, number) {
  const chart = new Chart(`per-${number}`), scatter = new Chart(`sheet-${number}`);
  const list = new RankedList(chart.section.querySelector(".list"), per.name);
  const measure = new Choice(`${per.name} measure`, per.measures), against = new Choice(`${per.name} against`, per.sheet);
  const curved = new Choice(`${per.name} order`, per.numbers ? [true, false] : [false], {
    first: Boolean(per.numbers) && per.labels.length >= MIN_CURVE_KEYS && !per.sheet.length,
    nameOf: (is) => (is ? `by ${per.name}` : "highest first"),
  });
  chart.addControls([menu(state, "Measure", measure), menu(state, "Order", curved), list.finder], heldControls(state));
  scatter.section.hidden = !per.sheet.length;
  scatter.addControls([menu(state, "Measure", measure), menu(state, "Against", against)], heldControls(state));

  state.watch(() => {
    const [cell] = state.slice(), view = keyView(per, measure.value, per.cells[cell]);
    list.hide();
    if (!view?.places.length) {
      const reason =
        cell === undefined ? noCells(state)
        : state.data.errors[cell] ? "This cell failed."
        : view ? `No game in this cell has a figure for any ${per.name}.`
        : "This cell's figures were left out, to keep the page small.";
      return [chart, scatter].forEach((one) => one.drawNothing(reason));
    }
    if (curved.value) drawCurve(chart, per, view);
    else drawSorted(chart, list, per, view);
    if (against.value) drawScatter(scatter, per, view, against.value);
  });
}

// One measure in one cell. Its `places` are those of the keys that have a figure.
function keyView(per, measure, cell) {
  if (!cell) return null;
  const parts = Object.fromEntries(Object.entries(measure.columns).map(([part, at]) => [part, cell.columns[at]]));
  const { values, low, high, counted } = parts;
  const places = [...values.keys()].filter((at) => values[at] !== null);
  const view = { name: measure.name, keys: cell.keys, places, ...parts };
  view.average = weightedMean(view, places, (at) => values[at]);
  view.change = measure.change;
  view.noisy = places.some((at) => low[at] === null || high[at] - low[at] > NEGLIGIBLE);
  view.nameOf = (at) => per.labels[cell.keys[at]];
  view.share = (at) => `in ${figure(100 * counted[at], 3)}% of games`;
  view.hover = (at, ...more) =>
    tip([`${per.name} = ${view.nameOf(at)}`, ...more, `${view.name}: ${estimate(view, at)}`, view.share(at)]);
  return view;
}

function weightedMean({ counted }, places, valueOf) {
  const sum = (term) => places.reduce((total, at) => total + term(at), 0);
  return sum((at) => counted[at] * valueOf(at)) / sum((at) => counted[at]);
}

function drawSorted(chart, list, per, view) {
  list.draw(view, view.places, view.nameOf, view.change ? 0 : view.average, { hint: view.share, signed: view.change });
  const sides = view.noisy ? "Bars are 95% intervals: blue if wholly above the line, and orange if below." : "";
  chart.drawNothing(`The dashed line is ${view.change ? "no change" : `the average, ${figure(view.average, 3)}`}. ${sides}`);
}

function drawCurve(chart, per, view) {
  const { values, low, high, counted, p25, p75 } = view, xOf = (at) => per.numbers[view.keys[at]];
  const places = [...view.places].sort((a, b) => xOf(a) - xOf(b));
  // The last turns are those of a few long games, whose wide intervals would flatten the rest.
  const least = RARE * highest(places.map((at) => counted[at]));
  const common = places.filter((at) => counted[at] >= least);
  const [first, last] = [xOf(common[0]), xOf(common.at(-1))], side = 0.02 * (last - first) || 1;
  const marks = common.flatMap((at) => [values[at], low[at], high[at], p25?.[at], p75?.[at]]).filter(Number.isFinite);
  const pad = 0.07 * (highest(marks) - lowest(marks) || Math.abs(marks[0]) || 1);
  const line = {
    x: places.map(xOf),
    y: places.map((at) => values[at]),
    hovertext: places.map((at) => view.hover(at)),
    hoverinfo: "text",
    mode: common.length <= MAX_MARKERS ? "lines+markers" : "lines",
    marker: { size: isNarrow() ? 4 : 6 },
    line: { color: COLOURS[0], width: places.length > MAX_STEPS ? 1 : 2 },
    meta: "figures",
  };
  const shares = {
    x: line.x, y: places.map((at) => counted[at]), yaxis: "y2", meta: "counted", hoverinfo: "skip",
    mode: "lines", fill: "tozeroy", fillcolor: "#e4e0d7", line: { color: "#b9b4a8", width: 1, shape: "hvh" },
  };
  const varies = places.some((at) => counted[at] < 1 - 1e-9);
  const top = highest(shares.y);
  const spreads = p25 && places.some((at) => p25[at] < p75[at]), bands = [];
  if (spreads) bands.push({ ...ribbon({ low: p25, high: p75 }, places, line), fillcolor: `${COLOURS[0]}1a`, meta: "half" });
  if (view.noisy) bands.push({ ...ribbon(view, places, line), fillcolor: `${COLOURS[0]}4d`, meta: "band" });
  const cut = first > xOf(places[0]) || last < xOf(places.at(-1));
  chart.draw(
    [...bands, line, ...(varies ? [shares] : [])],
    {
      cut,
      height: usualHeight(50),
      xaxis: axis(per.name, { range: [first - side, last + side], anchor: varies ? "y2" : "y", showgrid: false }),
      yaxis: axis(view.name, {
        range: [lowest(marks) - pad, highest(marks) + pad], domain: [varies ? 0.2 : 0, 1],
        zeroline: true, zerolinecolor: "#b9b4a8",
      }),
      yaxis2: axis("games", { domain: [0, 0.13], range: [0, 1.05 * top], tickvals: [top], ticktext: [inert(`${figure(100 * top, 2)}%`)], fixedrange: true }),
    },
    view.noisy && "The band along the line is its 95% interval.",
    spreads && "The palest area holds the middle half of the games.",
    varies && `Each figure is over the games that have its ${per.name}; the grey strip shows their share.`,
    cut && "The rarest lie beyond the chart's edges.",
  );
}

function drawScatter(chart, per, view, column) {
  const { values } = view, xOf = (at) => column.values[view.keys[at]];
  const places = view.places.filter((at) => xOf(at) !== null);
  const steps = [...new Set(places.map(xOf))].sort((a, b) => a - b);
  if (steps.length < 2) return chart.drawNothing(`Every ${per.name} with a figure here has the same ${column.name}, or none.`);
  const fitted = fittedLine(view, places, xOf), excess = (at) => values[at] - fitted(xOf(at));
  const hasTrend = places.length >= MIN_TREND_KEYS;
  const side = (at) => (hasTrend ? sideOf(view, at, fitted(xOf(at))) : "level");
  const x = dodged(places, xOf, steps), [first, last] = [lowest([...x.values()]), highest([...x.values()])];
  const points = Object.entries(SIDES).map(([name, color], n) => {
    const own = places.filter((at) => side(at) === name);
    return {
      x: own.map((at) => x.get(at)),
      y: own.map((at) => values[at]),
      hovertext: own.map((at) => view.hover(at, `${column.name} = ${xOf(at)}`)),
      hoverinfo: "text", mode: "markers", meta: name,
      marker: { color, symbol: ["triangle-up", "triangle-down", "circle"][n], size: places.length > MAX_WHISKERS ? 4 : n < 2 ? 10 : 7 },
      error_y: { ...errorBars(view, own, `${color}99`), width: 0, visible: view.noisy && places.length <= MAX_WHISKERS },
    };
  });
  const furthest = [...places].sort((a, b) => excess(b) - excess(a)), count = isNarrow() ? 2 : NAMED_OUTLIERS;
  const named = !hasTrend ? places : [
    ...furthest.filter((at) => side(at) === "above").slice(0, count),
    ...furthest.filter((at) => side(at) === "below").slice(-count).reverse(),
  ];
  const reach = 0.05 * (last - first), ends = [first - reach, last + reach];
  const trend = { x: ends, y: ends.map(fitted), mode: "lines", line: { color: QUIET, width: 1, dash: "4px,4px" }, hoverinfo: "skip", meta: "trend" };
  const height = usualHeight(80), ys = places.map((at) => values[at]);
  const names = distinct(per.labels, hasTrend ? 24 : 32);
  const tags = named.map((at) => ({ x: x.get(at), y: values[at], text: names[view.keys[at]], color: hasTrend ? SIDES[side(at)] : INK }));
  const ticks = steps.length <= MAX_TICKS && steps.every(Number.isInteger) && last - first <= MAX_TICKS ? { dtick: 1 } : {};
  chart.draw(
    hasTrend ? [trend, ...points] : points,
    {
      height,
      xaxis: axis(column.name, { range: ends, showgrid: false, ...ticks }),
      yaxis: axis(view.name),
      annotations: nameTags(tags, ends, (chart.section.clientWidth - 110) / (ends[1] - ends[0]), (0.7 * height) / (highest(ys) - lowest(ys) || 1)),
    },
    !hasTrend && "These are too few to show a trend.",
    hasTrend && `The dashed line is the trend. A blue ${per.name} is higher than its ${column.name} suggests, and an orange one lower${view.noisy ? ", by more than its 95% interval" : ""}.`,
    places.length < view.places.length && `${grouped(view.places.length - places.length)} with no ${column.name} are left out.`,
  );
}

// Least squares, with each key weighted by its share of the games.
function fittedLine(view, places, xOf) {
  const mean = (valueOf) => weightedMean(view, places, valueOf);
  const x = mean(xOf), y = mean((at) => view.values[at]);
  const slope = mean((at) => (xOf(at) - x) * (view.values[at] - y)) / mean((at) => (xOf(at) - x) ** 2);
  return (place) => y + slope * (place - x);
}

// Keys with one value step aside, so that their whiskers don't hide each other.
function dodged(places, xOf, steps) {
  const gap = lowest(steps.slice(1).map((step, n) => step - steps[n])), moved = new Map();
  for (const [x, tied] of Map.groupBy(places, xOf)) {
    const stride = gap * Math.min(0.06, 0.5 / tied.length);
    tied.forEach((at, n) => moved.set(at, x + (n - (tied.length - 1) / 2) * stride));
  }
  return moved;
}

// Names beside their points, less any that would overlap an earlier one. Scales are in pixels.
function nameTags(tags, [left, right], xScale, yScale) {
  const placed = [];
  for (const tag of tags) {
    const width = (7 * tag.text.length + 12) / xScale;
    const clear = (from) => from >= left && from + width <= right && placed.every(
      (other) => Math.abs(other.y - tag.y) * yScale > 15 || from > other.to || from + width < other.from);
    const side = TAG_SIDES.find(({ lead }) => clear(tag.x - lead * width)), from = tag.x - side?.lead * width;
    if (side) placed.push({ ...tag, side, from, to: from + width });
  }
  return placed.map(({ x, y, text, color, side }) => ({
    x, y, text: inert(text), showarrow: false, font: { color, size: 12 }, bgcolor: "#ffffffd0", borderpad: 0,
    ...side.anchor,
  }));
}
