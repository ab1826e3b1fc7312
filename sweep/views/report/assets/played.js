// Every cell of a search: a measure against one dial, with the others as they came.

// From the back to the front.
const PLAYED_GROUPS = [
  { verdict: "misses", color: "#b9bec4", symbol: "circle" },
  { verdict: "unsure", color: COLOURS[4], symbol: "diamond" },
  { verdict: "meets", color: COLOURS[0], symbol: "square" },
  { verdict: undefined, color: COLOURS[0], symbol: "circle" },
];
const MAX_PLAYED = 1500, JITTER = 0.6, GOLDEN = 0.6180339887;

function played(state) {
  const chart = new Chart("played"), dials = new Choice("played dial", state.axes);
  chart.addControls([measureMenu(state), menu(state, "Against", dials)]);
  state.watch(() => {
    const { data, measure } = state, dial = dials.value;
    const cells = state.cells.filter((cell) => measure.values[cell] !== null);
    if (!cells.length) return chart.drawNothing(`No cell has a figure for ${measure.name}.`);
    const { places, uneven } = placesOf(dial, chart.width);
    const gap = lowest(places.slice(1).map((place, at) => place - places[at]));
    const traces = PLAYED_GROUPS.map(({ verdict, color, symbol }) => {
      const all = cells.filter((cell) => data.verdicts?.[cell] === verdict);
      const stride = Math.ceil(all.length / MAX_PLAYED), shown = all.filter((_, at) => at % stride === 0);
      return {
        mode: "markers", hoverinfo: "text", meta: verdict,
        marker: { color, symbol, size: 6, opacity: 0.7 },
        x: shown.map((cell) => places[dial.codes[cell]] + gap * JITTER * ((cell * GOLDEN) % 1 - 0.5)),
        y: shown.map((cell) => measure.values[cell]),
        hovertext: shown.map((cell) => tip(cellFacts(state, state.dials, cell))),
      };
    });
    const below = bottomAxis(dial, chart.width, places);
    const drawn = traces.reduce((count, trace) => count + trace.x.length, 0);
    chart.draw(
      traces,
      { xaxis: below.axis, yaxis: axis(measure.name), width: below.width, height: usualHeight() + below.depth },
      data.verdicts && "Each cell is judged by itself: blue squares meet the targets, orange diamonds may, and grey dots miss.",
      data.verdicts && "A search crowds round what works, so this is no fair sample of the grid.",
      drawn < cells.length && `It shows ${drawn.toLocaleString("en")} of ${cells.length.toLocaleString("en")} cells.`,
      "Points are spread sideways, to keep them apart.",
      uneven,
    );
  });
}
