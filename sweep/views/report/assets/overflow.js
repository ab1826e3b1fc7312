// What is wider than its place: on a screen it says so, and on paper it is made to fit.

// A table that would have to shrink further is printed in parts.
const SMALLEST_PRINT = 0.8;
const panes = () => [...document.querySelectorAll(".scroll, .frame")];
const isWider = (pane) => pane.scrollWidth > pane.clientWidth + 1;

function signOverflow() {
  document.querySelectorAll("#answer .scroll").forEach(wrapIfWider);
  for (const pane of panes()) pane.classList.toggle("wider", isWider(pane));
}

// A setting is never shown in part: where the page is too narrow for its line, that wraps.
function wrapIfWider(pane) {
  if (pane.fittedTo === pane.clientWidth) return;
  pane.fittedTo = pane.clientWidth;
  pane.firstElementChild.classList.remove("wide");
  pane.firstElementChild.classList.toggle("wide", isWider(pane));
}

// The page takes the paper's width first, as a chart can't be drawn once the print is laid out.
addEventListener("beforeprint", () => {
  if (isPrinting()) return;
  const place = placeNow();
  document.documentElement.classList.add("printing");
  state?.changed();
  const copies = panes().filter(isWider).flatMap(fitToPaper);
  addEventListener("afterprint", () => {
    document.documentElement.classList.remove("printing");
    for (const copy of copies) copy.remove();
    state?.changed();
    returnTo(place);
  }, { once: true });
});

// Gives the copies of a table that are printed in its place.
function fitToPaper(pane) {
  const content = pane.firstElementChild, room = pane.clientWidth;
  const shrink = (one) => one.style.setProperty("--fit", Math.min(1, room / (one.scrollWidth + 2)));
  if (!content.rows || room / content.scrollWidth >= SMALLEST_PRINT) return shrink(content), [];
  const cellsOf = (row) => [...row.cells].filter((cell) => !cell.hidden), last = cellsOf([...content.rows].at(-1));
  const widths = last.map((cell) => cell.offsetWidth), keys = last.filter((cell) => cell.matches(".key")).length;
  return columnParts(widths, keys, room / SMALLEST_PRINT).map((part) => {
    const copy = pane.appendChild(content.cloneNode(true));
    copy.className = "part";
    for (const row of copy.rows) cellsOf(row).forEach((cell, at) => part.includes(at) || cell.remove());
    return shrink(copy), copy;
  });
}

// The columns of each part. All begin with as many of the `keys` as fit, which say whose row it is.
function columnParts(widths, keys, room) {
  const total = (columns) => columns.reduce((sum, at) => sum + widths[at], 0), all = [...widths.keys()];
  const leading = all.filter((at) => at < keys && total(all.slice(0, at + 1)) <= room / 2), parts = [[...leading]];
  for (const at of all.slice(leading.length)) {
    if (parts.at(-1).length > leading.length && total([...parts.at(-1), at]) > room) parts.push([...leading]);
    parts.at(-1).push(at);
  }
  return parts;
}
