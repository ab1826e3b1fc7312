// Swaps in the parts that `sweep watch` sends. The reader keeps their place, their focus and,
// through `remembered`, their choices.

const RECONNECT_MS = 2000;
const partNamed = (name) => document.getElementById(`live-${name}`);

async function update(parts) {
  const changed = Object.entries(parts)
    .filter(([name, { version }]) => partNamed(name).dataset.version !== version)
    .map(([name, { html, version }]) => ({ name, version, content: element("template", { innerHTML: html }).content }));
  const report = changed.find(({ name }) => name === "report")?.content;
  const data = report?.querySelector("#data") && (await unpacked(report));
  // From here on nothing waits, so the browser never draws half a page.
  noteFolds();
  const place = placeNow(), restores = [() => returnTo(place), keepFocus(), keepSideways()];
  if (report) for (const plot of document.querySelectorAll(".plot")) Plotly.purge(plot);
  for (const { name, version, content } of changed) {
    refold(content);
    partNamed(name).replaceChildren(content);
    partNamed(name).dataset.version = version;
  }
  if (data) start(data);
  else if (report) state = undefined;
  if (report || changed.some(({ name }) => name === "mistake")) restores.forEach((restore) => restore());
}

function keepFocus() {
  const focused = document.activeElement, section = focused.closest("section");
  const alike = (within) => [...within.querySelectorAll(focused.tagName)].filter((one) => one.name === focused.name);
  if (!section) return () => {};
  const at = alike(section).indexOf(focused), { selectionStart, selectionEnd } = focused;
  return () => {
    const again = alike(document.getElementById(section.id) ?? section)[at];
    again?.focus({ preventScroll: true });
    if (Number.isInteger(selectionStart)) again?.setSelectionRange(selectionStart, selectionEnd);
  };
}

function keepSideways() {
  const panes = (id) => document.querySelectorAll(`#${id} :is(.scroll, .frame)`);
  const kept = [...document.querySelectorAll("section")].map(({ id }) => [id, [...panes(id)].map((pane) => pane.scrollLeft)]);
  return () => kept.forEach(([id, lefts]) => panes(id).forEach((pane, n) => (pane.scrollLeft = lefts[n] ?? 0)));
}

let turn = Promise.resolve();
const inTurn = (parts) => (turn = turn.then(() => update(parts)).catch(reportError));

function connect() {
  const socket = new WebSocket(`ws://${location.host}/updates`);
  socket.onmessage = ({ data }) => inTurn(JSON.parse(data));
  socket.onclose = () => {
    inTurn({ status: { version: "stopped", html: '<p class="state">sweep watch has stopped. This page no longer changes.</p>' } });
    setTimeout(connect, RECONNECT_MS);
  };
}

await resume("localStorage");
connect();
