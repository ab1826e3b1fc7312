// Every cell in a table that sorts and filters, a page at a time.

const PAGE_ROWS = 15, LONG_TEXT = 20;

// Each column gives a cell's `text`, the `key` that it sorts by, whether that is a `number`, and
// whether the text has it `rounded`.
function tableColumns(data) {
  const input = (dial, main) => ({
    name: dial.name, main, isKey: main, number: Boolean(dial.numbers),
    rounded: dial.numbers?.some((number, code) => number !== Number(dial.labels[code])),
    text: (cell) => labelOf(dial, cell),
    key: (cell) => dial.numbers?.[dial.codes[cell]] ?? labelOf(dial, cell),
  });
  const words = (name, texts) => ({
    name, main: true, text: (cell) => texts[cell] ?? "", key: (cell) => texts[cell],
  });
  const measured = (measure) => ({
    name: measure.name, number: true, rounded: true,
    main: measure.main || measure.name.endsWith("_median"),
    text: (cell) => (data.errors[cell] ? "failed" : estimate(measure, cell)),
    key: (cell) => measure.values[cell],
  });
  const trials = {
    name: "trials", number: true, key: (cell) => data.trials[cell],
    text: (cell) => (data.trials[cell] === null ? "exact" : grouped(data.trials[cell])),
  };
  const gap = {
    name: "aim_gap", number: true, rounded: true, main: true, key: (cell) => data.gaps[cell],
    text: (cell) => figure(data.gaps[cell], 2),
  };
  return [
    ...data.dials.map((dial) => input(dial, true)),
    ...data.derived.map((dial) => input(dial, false)),
    ...data.measures.map(measured),
    ...(data.gaps.some((one) => one !== null) ? [gap] : []),
    trials,
    ...(data.verdicts ? [words("verdict", data.verdicts)] : []),
    ...(data.levels ? [words("level", data.levels)] : []),
    ...(data.errors.some(Boolean) ? [words("error", data.errors)] : []),
  ];
}

function sortedBy(column, direction, cells) {
  const { compare } = new Intl.Collator("en", { numeric: true }); // "Level 2" before "Level 10"
  const order = column.number ? (a, b) => (a > b) - (a < b) : compare;
  const keyed = cells.map((cell) => [column.key(cell), cell]);
  // Cells with no figure come last, whichever way the rest run.
  keyed.sort(([a], [b]) => (a === null) - (b === null) || direction * order(a, b));
  return keyed.map(([, cell]) => cell);
}

function cellTable(state) {
  const section = document.getElementById("cells");
  const columns = tableColumns(state.data);
  const sorted = new Choice("table sort", [null, ...columns], { nameOf: (column) => column?.name ?? "" });
  const direction = new Choice("table direction", [1, -1], { nameOf: String });
  // Most of a search's cells are its failures, so those that work come first.
  const standing = (cell) => ["meets", "unsure", "misses"].indexOf(state.data.verdicts?.[cell]);
  const unsorted = state.data.seen < 1 ? state.cells.toSorted((a, b) => standing(a) - standing(b)) : state.cells;
  let cells = unsorted, first = 0;

  const count = element("span", { className: "count", role: "status" });
  const turn = (name, step) => button(name, () => show(first + step), { name });
  const back = turn("Previous", -PAGE_ROWS), next = turn("Next", PAGE_ROWS);
  const everything = element("input", { type: "checkbox", name: "More columns", checked: remembered.get("table more") });
  everything.onchange = () => {
    remembered.set("table more", everything.checked);
    choose();
  };
  const shown = () => columns.filter((column) => column.main || everything.checked);

  function choose(start = 0) {
    cells = unsorted;
    for (const column of columns) {
      column.heading.hidden = !shown().includes(column);
      column.heading.ariaSort = column === sorted.value ? (direction.value > 0 ? "ascending" : "descending") : null;
      const typed = column.heading.hidden ? "" : column.filter.value.trim();
      const test = typed && filterOf(column, typed, state.cells);
      column.filter.ariaInvalid = test === null ? "true" : null;
      if (test) cells = cells.filter(test);
    }
    if (sorted.value) cells = sortedBy(sorted.value, direction.value, cells);
    show(start < cells.length ? start : 0);
  }

  function show(start) {
    remembered.set("table start", (first = start));
    const page = cells.slice(first, first + PAGE_ROWS), unread = columns.find((column) => column.filter.ariaInvalid);
    const rows = page.map((cell) => element("tr", {}, ...shown().map((column) => entry(column, cell))));
    section.querySelector("tbody").replaceChildren(...rows);
    section.querySelector(".unread").textContent = unread ? filterAdvice(unread) : "";
    count.textContent = page.length
      ? `${grouped(first + 1)} to ${grouped(first + page.length)} of ${grouped(cells.length)}`
      : "No cell matches";
    back.ariaDisabled = String(first === 0);
    next.ariaDisabled = String(first + PAGE_ROWS >= cells.length);
    back.hidden = next.hidden = cells.length <= PAGE_ROWS;
    signOverflow();
  }

  for (const column of columns) {
    const sort = element("button", { name: `Sort ${column.name}` }, ...breakable(column.name));
    sort.onclick = () => {
      direction.set(sorted.value === column ? -direction.value : 1);
      sorted.set(column);
      choose();
    };
    const name = `Filter ${column.name}`;
    column.filter = textBox(name, { name, size: 1, ariaLabel: name }, choose);
    column.heading = element("th", { scope: "col" }, sort, column.filter);
  }
  section.querySelector("thead").append(element("tr", {}, ...columns.map((column) => column.heading)));
  section.querySelector(".pager").append(back, next, count, element("label", {}, everything, " More columns"));
  section.hidden = false;
  choose(remembered.get("table start"));
}

function entry(column, cell) {
  const text = column.text(cell);
  const className = column.name === "verdict" ? `verdict ${text}` : !column.number && text.length > LONG_TEXT ? "long" : "";
  return element("td", { className: column.isKey ? "key" : "" }, element("span", { className }, text));
}
