// What the charts have in common.

// Okabe and Ito's palette for colour-blind readers, less its yellow. Markers differ in shape too.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1f2933"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "star", "cross"];
const DASHES = ["solid", "6px,3px", "2px,2px", "10px,3px,2px,3px"];
const INK = "#1f2933", QUIET = "#5b6670", GRID = "#eeebe4";
const MAX_TICKS = 16;
const NO_CELLS = "No cell has these values: the config's rules prune them all.";

const isNarrow = () => innerWidth <= 640;
const lowest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const highest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

class Chart {
  constructor(id) {
    this.section = document.getElementById(id);
    this.section.hidden = false;
    this.plot = this.section.querySelector(".plot");
  }

  addControls(...groups) {
    const rows = groups.map((group) => (Array.isArray(group) ? element("div", {}, ...group) : group));
    this.section.querySelector(".controls").append(...rows);
  }

  draw(traces, layout, ...captions) {
    this.section.querySelector(".caption").textContent = captions.filter(Boolean).join(" ");
    this.plot.hidden = false;
    const height = layout.height ?? (isNarrow() ? 320 : 380);
    this.plot.style.height = `${height}px`;
    const shared = {
      height,
      width: this.plot.clientWidth,
      margin: { l: 8, r: 8, t: 8, b: 8 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: QUIET },
      hoverlabel: { bgcolor: "#fff", bordercolor: QUIET, font: { color: INK }, align: "left" },
      // On a phone, a drag across a chart should scroll the page.
      dragmode: isNarrow() ? false : "zoom",
      showlegend: false,
    };
    Plotly.react(this.plot, traces, { ...shared, ...layout }, { displayModeBar: false });
  }

  drawNothing(reason) {
    this.draw([], {}, reason);
    this.plot.hidden = true;
  }
}

function axis(title, more = {}) {
  return {
    title: { text: inert(shortened(title, 44)), standoff: 10, font: { size: 13, color: INK } },
    type: "linear",
    automargin: true,
    gridcolor: GRID,
    zeroline: false,
    ticks: "",
    ticklabelstandoff: 5,
    exponentformat: "e",
    minexponent: 6,
    ...more,
  };
}

// An axis with words at these places. As categories, Plotly would guess at dates and numbers.
function labelledAxis(title, labels, places = [...labels.keys()]) {
  const stride = Math.ceil(labels.length / (isNarrow() ? MAX_TICKS / 2 : MAX_TICKS));
  const ticked = (_, index) => index % stride === 0;
  return axis(title, {
    showgrid: false,
    tickvals: places.filter(ticked),
    ticktext: labels.filter(ticked).map((text) => inert(shortened(text, isNarrow() ? 16 : 28))),
  });
}

function hoverText(state, dials, cell) {
  const { data, measure } = state;
  const lines = dials.map((dial) => shortened(settingOf([dial], cell), 60));
  lines.push(data.errors[cell] ? "failed" : `${measure.name}: ${estimate(measure, cell)}`);
  if (data.verdicts) lines.push(`verdict: ${data.verdicts[cell]}`);
  return lines.map(inert).join("<br>");
}
