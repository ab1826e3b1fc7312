// Unpacks the data, and starts the parts that make sense for this sweep.

async function unpacked(page) {
  const text = atob(page.querySelector("#data").textContent), bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// With less than this share of the grid played, a chart that holds some dials still is all but empty.
const SLICED = 0.1;

let state;

function start(data) {
  state = new State(data);
  if (data.measures.some((measure) => measure.change)) changes(state);
  data.keyed.forEach((per, number) => byKey(state, per, number));
  if (state.measure && state.dials.length && data.seen < 1) played(state);
  if (state.measure && state.dials.length > 1 && data.seen >= SLICED) heatMap(state);
  if (state.measure && state.dials.length && data.seen >= SLICED) trend(state);
  if (data.records.length) spread(state);
  if (state.measure?.effects.length > 1 && data.seen === 1) effects(state);
  cellTable(state);
  state.watch(signOverflow);
  document.body.dataset.ready = "";
}

// A phone's height changes as its address bar slides away, which is no reason to redraw.
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) state?.changed();
  drawnWidth = innerWidth;
});
