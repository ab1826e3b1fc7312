// What the charts have in common: drawing, zooming, and reading a point by touch or by keyboard.

// Okabe and Ito's palette for colour-blind readers, less its yellow. Markers differ in shape too.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1f2933"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "star", "cross"];
const DASHES = ["solid", "6px,3px", "2px,2px", "10px,3px,2px,3px"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMABLE = ["xaxis", "yaxis"];
const noCells = ({ data }) =>
  `No cell has these values: ${data.seen < 1 ? "the search played none" : "the config's rules prune them all"}.`;

const clamped = (index, count) => Math.min(Math.max(index, 0), count - 1);

class Chart {
  constructor(id) {
    this.section = document.getElementById(id);
    this.section.hidden = false;
    for (const part of ["frame", "plot", "readout", "caption"]) this[part] = this.section.querySelector(`.${part}`);
    this.zoomButton = button("", () => this.toggleZoom(), { className: "zoom", hidden: true });
    this.frame.before(this.zoomButton);
    this.cursor = { line: 0, point: -1 };
    // A chart may replace these, to be told of a chosen point or of an arrow key.
    this.onPoint = () => {};
    this.onArrow = (across, down) => this.moveCursor(across, down);

    // Plotly would take a swipe for a zoom, and a tap for a double click. Without touches, it still
    // gets the click that the browser makes of a tap.
    for (const type of ["touchstart", "touchmove", "touchend"]) {
      this.frame.addEventListener(type, (event) => event.stopPropagation(), { capture: true, passive: true });
    }
    this.frame.addEventListener("pointerdown", (event) => (this.byTouch = event.pointerType === "touch"), true);
    this.plot.onkeydown = (event) => {
      if (!Object.hasOwn(ARROWS, event.key) || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.onArrow(...ARROWS[event.key]);
    };
  }

  get width() {
    return this.frame.clientWidth;
  }

  addControls(...groups) {
    const rows = groups.map((group) => (Array.isArray(group) ? element("div", {}, ...group) : group));
    this.section.querySelector(".controls").append(...rows);
  }

  // The layout's `width` is the least that will do, and `cut` says that its x range leaves points out.
  draw(traces, { cut = false, width = 0, height = usualHeight(), ...layout }, ...captions) {
    this.caption.textContent = captions.filter(Boolean).join(" ");
    this.readout.textContent = "";
    this.plot.hidden = false;
    this.drawn = { traces, cut, layout: { ...layout, height, width: Math.max(width, this.width) } };
    if (this.isZoomed && !traces.some((trace) => this.isInView(trace))) this.forgetZoom();
    this.render();
  }

  drawNothing(reason) {
    this.caption.textContent = reason || "";
    this.readout.textContent = "";
    this.plot.hidden = this.zoomButton.hidden = true;
    if (this.plot.data) Plotly.react(this.plot, [], {});
  }

  render() {
    const { traces, cut } = this.drawn, isNew = !this.plot.data;
    const layout = {
      margin: { l: 8, r: 8, t: 8, b: 8 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: QUIET },
      hoverlabel: { bgcolor: "#fff", bordercolor: QUIET, font: { color: INK }, align: "left" },
      hoverdistance: 40,
      showlegend: false,
      ...structuredClone(this.drawn.layout), // Plotly writes a zoom into the layout that it is given
    };
    for (const name of ZOOMABLE) Object.assign(layout[name], remembered.get(this.zoomKey(name)));
    Object.assign(this.plot.style, { height: `${layout.height}px`, width: `${layout.width}px` });
    Plotly.react(this.plot, traces, layout, { displayModeBar: false, doubleClick: false, showTips: false });
    this.zoomButton.hidden = !this.isZoomed && !cut;
    this.zoomButton.textContent = this.isZoomed ? "Reset zoom" : "Show all";
    if (isNew) this.listen();
  }

  listen() {
    this.plot.on("plotly_click", ({ points: [point] }) => this.onPoint(point));
    this.plot.on("plotly_doubleclick", () => this.byTouch || setTimeout(() => this.toggleZoom()));
    this.plot.on("plotly_relayout", (changes) => {
      const zoomed = ZOOMABLE.filter((name) => Object.keys(changes).some((key) => key.startsWith(`${name}.range`)));
      for (const name of zoomed) remembered.set(this.zoomKey(name), { range: [...this.plot.layout[name].range], autorange: false });
      if (zoomed.length) Object.assign(this.zoomButton, { hidden: false, textContent: "Reset zoom" });
    });
  }

  // A zoom holds for as long as its axis shows the same thing.
  zoomKey(name) {
    const { title, type } = this.drawn.layout[name];
    return `zoom ${sectionName(this.section)} ${name} ${type} ${title.text}`;
  }

  get isZoomed() {
    return ZOOMABLE.some((name) => remembered.has(this.zoomKey(name)));
  }

  // New figures may all lie outside a zoom on the old ones.
  isInView({ type, x, y, z, hovertext }) {
    const overlaps = (name, from, to = from) => {
      const range = remembered.get(this.zoomKey(name))?.range;
      const ends = this.drawn.layout[name].type === "log" ? range?.map((end) => 10 ** end) : range;
      return !ends || (to >= lowest(ends) && from <= highest(ends));
    };
    if (z) return overlaps("xaxis", -0.5, z[0].length - 0.5) && overlaps("yaxis", -0.5, z.length - 0.5);
    const reaches = (name, value) => value !== null && (type === "bar" ? overlaps(name, 0, value) : overlaps(name, value));
    return Boolean(hovertext || type) && x.some((_, n) => reaches("xaxis", x[n]) && reaches("yaxis", y[n]));
  }

  forgetZoom() {
    for (const name of ZOOMABLE) remembered.delete(this.zoomKey(name));
  }

  toggleZoom() {
    if (this.isZoomed) this.forgetZoom();
    else if (this.drawn.cut) remembered.set(this.zoomKey("xaxis"), { autorange: true });
    const hadFocus = document.activeElement === this.zoomButton;
    this.render();
    if (hadFocus && this.zoomButton.hidden) this.plot.focus();
  }

  // Left and right go along a line, and up and down from one line to the next.
  moveCursor(across, down) {
    const lines = this.plot.data.filter((trace) => trace.hovertext?.length);
    if (!lines.length) return;
    const line = clamped(this.cursor.line + down, lines.length), trace = lines[line];
    const point = clamped(this.cursor.point + across, trace.x.length);
    this.cursor = { line, point };
    Plotly.Fx.hover(this.plot, [{ curveNumber: this.plot.data.indexOf(trace), pointNumber: point }]);
    this.readout.textContent = tipAsText(trace.hovertext[point]);
    this.onPoint({ x: trace.x[point], y: trace.y[point] });
  }
}

// Two charts fit a sheet of paper, and one fits a phone that is held sideways.
const usualHeight = (more = 0) =>
  isPrinting() ? 280 + more / 4 : Math.min(isNarrow() ? 320 + more / 2 : 380 + more, Math.max(screen.height - 80, 240));

// A hover tip. Each fact but the last ends in a comma, so that it also reads as one line.
const tip = (facts) => facts.map((fact) => inertLines(wrapped(fact, isNarrow() ? 34 : 60))).join(", <br>");
const tipAsText = (text) =>
  text.replaceAll("<br>", "").replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

function cellFacts(state, dials, cell) {
  const { data, measure } = state;
  const facts = dials.map((dial) => settingOf([dial], cell));
  facts.push(data.errors[cell] ? "failed" : `${measure.name}: ${estimate(measure, cell)}`);
  const level = data.levels?.[cell] ? ` for ${data.levels[cell]}` : "";
  return data.verdicts ? [...facts, `verdict: ${data.verdicts[cell]}${level}`] : facts;
}
