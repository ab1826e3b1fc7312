// Every cell in a table that sorts and filters, a page at a time.

const PAGE_ROWS = 15;

// Each column gives a cell's `text`, the `key` that it sorts by, and whether that is a `number`.
function tableColumns(data) {
  const input = (dial, main) => ({
    name: dial.name, main, number: Boolean(dial.numbers),
    text: (cell) => labelOf(dial, cell),
    key: (cell) => dial.numbers?.[dial.codes[cell]] ?? labelOf(dial, cell),
  });
  const words = (name, texts) => ({
    name, main: true, text: (cell) => texts[cell] ?? "", key: (cell) => texts[cell],
  });
  const measured = (measure) => ({
    name: measure.name, number: true,
    main: measure.main || measure.name.endsWith("_median"),
    text: (cell) => (data.errors[cell] ? "failed" : estimate(measure, cell)),
    key: (cell) => measure.values[cell],
  });
  const trials = {
    name: "trials", number: true, key: (cell) => data.trials[cell],
    text: (cell) => (data.trials[cell] === null ? "exact" : grouped(data.trials[cell])),
  };
  return [
    ...data.dials.map((dial) => input(dial, true)),
    ...data.derived.map((dial) => input(dial, false)),
    ...data.measures.map(measured),
    trials,
    ...(data.verdicts ? [words("verdict", data.verdicts)] : []),
    ...(data.errors.some(Boolean) ? [words("error", data.errors)] : []),
  ];
}

// A test of cells from what was typed: a comparison, a range, a number, or text to look for.
function filterOf(column, typed) {
  const number = (text) => (text.trim() ? Number(text) : NaN);
  const [, sign, rest] = typed.match(/^([<>]=?|=*)(.*)$/);
  const [low, high = low] = rest.split("..").map(number);
  if (!column.number || Number.isNaN(low + high)) {
    return (cell) => column.text(cell).toLowerCase().includes(typed.toLowerCase());
  }
  const tests = { "<": (v) => v < low, "<=": (v) => v <= low, ">": (v) => v > low, ">=": (v) => v >= low };
  const test = tests[sign] ?? ((value) => value >= low && value <= high);
  return (cell) => column.key(cell) !== null && test(column.key(cell));
}

function sortedBy(column, direction, cells) {
  const keyed = cells.map((cell) => [column.key(cell), cell]);
  // Cells with no figure come last, whichever way the rest run.
  keyed.sort(([a], [b]) => (a === null) - (b === null) || direction * ((a > b) - (a < b)));
  return keyed.map(([, cell]) => cell);
}

function cellTable(state) {
  const section = document.getElementById("cells");
  const columns = tableColumns(state.data);
  let cells = state.cells, sorted = null, direction = 1, first = 0;

  const count = element("span", { className: "count" });
  const turn = (text, step) => element("button", { onclick: () => show(first + step) }, text);
  const back = turn("Previous", -PAGE_ROWS), next = turn("Next", PAGE_ROWS);
  const everything = element("input", { type: "checkbox", onchange: () => choose() });
  const shown = () => columns.filter((column) => column.main || everything.checked);

  function choose() {
    cells = state.cells;
    for (const column of columns) {
      column.heading.hidden = !shown().includes(column);
      column.heading.ariaSort = column === sorted ? (direction > 0 ? "ascending" : "descending") : null;
      const typed = column.filter.value.trim();
      if (typed && !column.heading.hidden) cells = cells.filter(filterOf(column, typed));
    }
    if (sorted) cells = sortedBy(sorted, direction, cells);
    show(0);
  }

  function show(start) {
    first = start;
    const page = cells.slice(first, first + PAGE_ROWS);
    const rows = page.map((cell) => element("tr", {}, ...shown().map((column) => entry(column, cell))));
    section.querySelector("tbody").replaceChildren(...rows);
    count.textContent = page.length
      ? `${grouped(first + 1)} to ${grouped(first + page.length)} of ${grouped(cells.length)}`
      : "No cell matches";
    back.disabled = first === 0;
    next.disabled = first + PAGE_ROWS >= cells.length;
    back.hidden = next.hidden = cells.length <= PAGE_ROWS;
  }

  for (const column of columns) {
    const sort = element("button", {}, ...breakable(column.name));
    sort.onclick = () => {
      [direction, sorted] = [sorted === column ? -direction : 1, column];
      choose();
    };
    column.filter = element("input", { type: "search", size: 1, ariaLabel: `Filter ${column.name}`, oninput: choose });
    column.heading = element("th", { scope: "col" }, sort, column.filter);
  }
  section.querySelector("thead").append(element("tr", {}, ...columns.map((column) => column.heading)));
  section.querySelector(".pager").append(back, next, count, element("label", {}, everything, " More columns"));
  section.hidden = false;
  choose();
}

function entry(column, cell) {
  const text = column.text(cell);
  const className = column.name === "verdict" ? `verdict ${text}` : "";
  return element("td", { title: text }, element("span", { className }, text));
}
