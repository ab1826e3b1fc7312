// A sorted list of figures with their intervals. It is plain HTML, so long names wrap on a phone.

const FOLDED_ROWS = 50, MORE_ROWS = 200, FINDABLE_ROWS = 20;

// Round numbers from `bottom` to `top`, about `count` of them.
function roundTicks(bottom, top, count) {
  const rough = (top - bottom) / count, unit = 10 ** magnitude(rough);
  const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough * 0.999);
  const first = Math.ceil(bottom / step);
  return Array.from({ length: Math.floor(top / step) - first + 1 }, (_, n) => (first + n) * step);
}

// Whether an interval lies wholly above or below a mark.
function sideOf({ low, high }, at, mark) {
  const slack = 1e-12 * Math.abs(mark) + NEGLIGIBLE;
  if (low[at] !== null && low[at] > mark + slack) return "above";
  return high[at] !== null && high[at] < mark - slack ? "below" : "level";
}

class RankedList {
  constructor(root, noun) {
    this.root = root;
    this.rows = element("div", { className: "ranked", role: "list", tabIndex: -1 });
    this.key = `list ${sectionName(root.closest("section"))}`;
    this.search = textBox(`${this.key} find`, { name: "Find" }, () => this.redraw());
    this.finder = element("label", {}, element("span", {}, `Find a ${noun}`), this.search);
    this.title = element("h3");
    root.append(this.title, this.rows);
  }

  // `places` index the measure's arrays. `mark` is the figure to compare each with.
  draw(measure, places, nameOf, mark, { hint = () => "", signed = false } = {}) {
    const sorted = [...places].sort((a, b) => measure.values[b] - measure.values[a]);
    Object.assign(this, { measure, sorted, nameOf, mark, hint, signed });
    this.root.hidden = false;
    this.title.replaceChildren(...breakable(measure.name));
    this.finder.hidden = sorted.length <= FINDABLE_ROWS;
    this.redraw();
  }

  hide() {
    this.root.hidden = this.finder.hidden = true;
  }

  // Of a long list, it shows the two ends.
  redraw() {
    const most = remembered.get(`${this.key} rows`) ?? FOLDED_ROWS;
    const typed = this.finder.hidden ? "" : this.search.value.trim().toLowerCase();
    const found = this.sorted.filter((at) => this.nameOf(at).toLowerCase().includes(typed));
    if (!found.length) return this.rows.replaceChildren(element("p", { className: "help" }, "Nothing matches."));
    const folded = found.length > most + 2;
    const ends = folded ? [found.slice(0, most / 2), found.slice(-most / 2)] : [found, []];
    const place = this.scale(ends.flat());
    const unfold = () => {
      remembered.set(`${this.key} rows`, most + MORE_ROWS);
      this.redraw();
    };
    const fold = button(`${grouped(found.length - most)} more in between`, unfold, { className: "fold" });
    const [upper, lower] = ends.map((end) => end.map((at) => this.row(at, place)));
    refill(this.rows, [this.ruler(place), ...upper, ...(folded ? [fold] : []), ...lower]);
  }

  // A function from a figure to its place along a row. One vast interval doesn't squeeze the rest.
  scale(shown) {
    const { values, low, high } = this.measure;
    const figures = [this.mark, ...shown.map((at) => values[at])];
    const ends = shown.flatMap((at) => [low[at], high[at]]).filter((end) => end !== null);
    const widths = shown.map((at) => (low[at] === null ? 0 : high[at] - low[at])).sort((a, b) => a - b);
    const reach = Math.max(highest(figures) - lowest(figures), 2 * widths[widths.length >> 1]);
    const bottom = Math.max(lowest([...figures, ...ends]), lowest(figures) - reach / 2);
    const top = Math.min(highest([...figures, ...ends]), highest(figures) + reach / 2);
    const pad = Math.max(0.04 * (top - bottom), 1e-9 * Math.abs(top)) || 1;
    this.ticks = roundTicks(bottom - pad, top + pad, isNarrow() ? 4 : 7);
    return (value) => Math.min(Math.max((100 * (value - bottom + pad)) / (top - bottom + 2 * pad), 0), 100);
  }

  ruler(place) {
    const ticks = this.ticks.map((tick) => mark("tick", place(tick), element("span", {}, figure(tick, 6))));
    const track = element("span", { className: "track" }, ...ticks);
    return element("div", { className: "ruler", ariaHidden: "true" }, element("span"), track, element("span"));
  }

  row(at, place) {
    const { measure } = this, value = measure.values[at];
    const interval = mark("interval", place(measure.low[at] ?? -Infinity));
    interval.style.right = `${100 - place(measure.high[at] ?? Infinity)}%`;
    const lines = [...this.ticks.map((tick) => mark("line", place(tick))), mark("line mark", place(this.mark))];
    return element(
      "div",
      { className: sideOf(measure, at, this.mark), role: "listitem", title: this.hint(at) },
      element("span", { className: "name" }, this.nameOf(at).replaceAll(" = ", "\u00a0=\u00a0")),
      element("span", { className: "track" }, ...lines, interval, mark("dot", place(value))),
      element("span", { className: "figure" }, (this.signed && value > 0 ? "+" : "") + estimate(measure, at)),
    );
  }
}

function mark(className, percent, ...children) {
  const made = element("i", { className }, ...children);
  made.style.left = `${percent}%`;
  return made;
}
