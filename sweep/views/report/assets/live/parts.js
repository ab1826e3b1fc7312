// Swaps in the parts that `sweep watch` sends. The reader keeps their place, their focus and,
// through `remembered`, their choices.

const byId = (id) => document.getElementById(id);
const partNamed = (name) => byId(`live-${name}`);
// Each is called with the names of the parts that have just changed.
const afterSwaps = [];

let turn = Promise.resolve();
// `parts` is called when its turn comes, so that what it gives is not out of date by then.
const inTurn = (parts) => (turn = turn.then(() => swap(parts())).catch(reportError));

async function swap(parts) {
  const changed = Object.entries(parts)
    .filter(([name, { digest }]) => partNamed(name).dataset.digest !== digest)
    .map(([name, { html, digest }]) => ({ name, digest, content: element("template", { innerHTML: html }).content }));
  const names = changed.map(({ name }) => name), report = changed[names.indexOf("report")]?.content;
  const data = report?.querySelector("#data") && (await unpacked(report));
  // From here on nothing waits, so the browser never draws half a page.
  noteFolds();
  const place = placeNow(), restores = [keepFocus(), keepSideways()];
  if (report) for (const plot of document.querySelectorAll(".plot")) Plotly.purge(plot);
  for (const { name, digest, content } of changed) {
    refold(content);
    partNamed(name).replaceChildren(content);
    partNamed(name).dataset.digest = digest;
  }
  if (data) start(data);
  else if (report) state = undefined;
  for (const listener of afterSwaps) listener(names);
  if (names.some((name) => !partNamed(name).closest("#bench"))) returnTo(place);
  if (report) for (const restore of restores) restore();
}

function keepFocus() {
  const focused = document.activeElement, section = focused.closest("section");
  const alike = (within) => [...within.querySelectorAll(focused.tagName)].filter((one) => one.name === focused.name);
  if (!section) return () => {};
  const at = alike(section).indexOf(focused), { selectionStart, selectionEnd } = focused;
  return () => {
    const again = alike(sectionNamed(sectionName(section)) ?? section)[at];
    again?.focus({ preventScroll: true });
    if (Number.isInteger(selectionStart)) again?.setSelectionRange(selectionStart, selectionEnd);
  };
}

function keepSideways() {
  const panesOf = (section) => [...section?.querySelectorAll(".scroll, .frame") ?? []];
  const kept = sections().map((section) => [sectionName(section), panesOf(section).map((pane) => pane.scrollLeft)]);
  return () => kept.forEach(([name, lefts]) => panesOf(sectionNamed(name)).forEach((pane, n) => (pane.scrollLeft = lefts[n] ?? 0)));
}

// Asks the watch, with the token in the page's address. If that fails, it says why and gives null.
async function ask(path, options = {}) {
  const tell = (trouble) => ((byId("trouble").textContent = trouble), null);
  try {
    const response = await fetch(path + location.search, options);
    return response.ok ? (tell(""), response) : tell(await response.text());
  } catch {
    return options.signal?.aborted ? null : tell("sweep watch didn't answer.");
  }
}

const order = (fields) => ask("/orders", { method: "POST", body: new URLSearchParams(fields) });
