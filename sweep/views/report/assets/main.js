// Unpacks the data, and starts the parts that make sense for this sweep.

async function unpacked(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const state = new State(await unpacked(document.getElementById("data").textContent));
if (state.data.measures.some((measure) => measure.change)) changes(state);
state.data.keyed.forEach((per, number) => byKey(state, per, number));
if (state.measure && state.dials.length > 1) heatMap(state);
if (state.measure && state.dials.length) trend(state);
if (state.data.records.length) spread(state);
if (state.measure?.effects.length > 1) effects(state);
cellTable(state);

// A phone's height changes as its address bar slides away, which is no reason to redraw.
let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== drawnWidth) state.changed();
  drawnWidth = innerWidth;
});
document.body.dataset.ready = "";
