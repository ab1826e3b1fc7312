// Each drawn cell's chance of one value, which is typed or picked from the chart.

class ChanceReader {
  constructor(chart) {
    this.chart = chart;
    this.box = textBox("spread value", { name: "Value", placeholder: "a number" }, () => this.show());
    this.label = element("label", {}, element("span", {}, "Read a value"), this.box);
    this.answer = element("div", { className: "scroll", role: "status" });
    chart.readout.after(this.answer);
    chart.onPoint = ({ x }) => {
      if (this.label.hidden) return;
      this.box.value = isClose(this.standsFor(outcome(x)), x) ? outcome(x) : x;
      this.box.oninput();
    };
  }

  follow(record, chosen) {
    Object.assign(this, { record, chosen: chosen.filter(({ cell }) => record.outcomes?.[cell]?.[0]?.length) });
    this.show();
  }

  // What is typed, or the one value of the record that the chart shows so, as 1.333 is 4/3.
  standsFor(typed) {
    const value = numberOf(typed), all = this.chosen.flatMap(({ cell }) => this.record.outcomes[cell][0]);
    const alike = all.filter((other) => Number(outcome(other)) === value);
    return alike.length && alike.every((other) => isClose(other, alike[0])) ? alike[0] : value;
  }

  show() {
    const typed = this.chosen.length ? this.box.value.trim() : "", value = this.standsFor(typed), { name } = this.record;
    this.box.ariaInvalid = typed && value === null ? "true" : null;
    if (value === null) return this.answer.replaceChildren(typed && element("p", { className: "unread" }, "Type a number, such as 12."));
    const signs = ["=", "≥", "≤"];
    const headings = ["", ...signs.map((sign) => `${name} ${sign}\u00a0${typed}`)].map((text) => element("th", { scope: "col" }, text));
    const rows = this.chosen.map(({ cell, name, colour }) => {
      const texts = [name.replaceAll(" = ", "\u00a0=\u00a0"), ...chancesOf(this.record.outcomes[cell], value).map((chance) => figure(chance))];
      const row = element("tr", {}, ...texts.map((text) => element("td", {}, text)));
      row.style.setProperty("--colour", colour);
      return row;
    });
    const head = element("thead", {}, element("tr", {}, ...headings));
    this.answer.replaceChildren(element("table", { className: "chances" }, head, element("tbody", {}, ...rows)));
  }
}

// The chances of exactly, at least and at most a value.
function chancesOf([values, probs], value) {
  const sum = (test) => probs.reduce((total, prob, n) => (test(values[n]) ? total + prob : total), 0);
  const is = (other) => isClose(other, value);
  return [sum(is), sum((other) => other > value || is(other)), sum((other) => other < value || is(other))];
}
