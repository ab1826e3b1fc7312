// Figures as text, by the rules of digits.py, and elements built without parsing any markup.

const NEGLIGIBLE = 1e-14;
const isPlain = (size) => size >= 1e-4 && size < 1e12;
const magnitude = (value) => Math.floor(Math.log10(Math.abs(value)));

function figure(value, digits = 4) {
  if (value === null) return "-";
  if (value === 0) return "0";
  if (!isPlain(Math.abs(value))) {
    const text = value.toExponential((Math.abs(value) < 1 ? Math.min(digits, 3) : digits) - 1);
    return text.replace(/\.?0*e/, "e").replace(/-(\d)$/, "-0$1");
  }
  let places = digits - 1 - magnitude(value);
  if (1 - value > NEGLIGIBLE && 1 - value < 10 ** -places) places = -magnitude(1 - value);
  const text = value.toFixed(Math.max(places, 0));
  return text.includes(".") ? text.replace(/\.?0+$/, "") : text;
}

function estimate(measure, cell) {
  const value = measure.values[cell];
  if (measure.residues?.includes(cell)) return "about 0";
  if (value === null || !measure.low) return figure(value);
  const low = measure.low[cell], high = measure.high[cell];
  if (low === null || high === null) return `${figure(value)} ±?`;
  const margin = Math.max(value - low, high - value);
  if (margin <= NEGLIGIBLE * Math.max(1, Math.abs(value))) return figure(value);
  if (value === low) return `${figure(value)} (<${figure(high, 2)})`;
  const places = Math.max(0, 1 - magnitude(margin));
  if (value === high) return `${figure(value)} (>${low.toFixed(places)})`;
  if (!isPlain(Math.max(Math.abs(value), margin))) return `${figure(value, 3)} ±${figure(margin, 2)}`;
  return `${value.toFixed(places)} ±${margin.toFixed(places)}`;
}

// A recorded value: whole numbers in full, and thirds without their sixteen digits.
const outcome = (value) => figure(value, Math.max(4, magnitude(value) + 3));
const grouped = (count) => count.toLocaleString("en");
const labelOf = (dial, cell) => dial.labels[dial.codes[cell]];
const settingOf = (dials, cell) => dials.map((d) => `${d.name} = ${labelOf(d, cell)}`).join(", ");
const lowest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const highest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const isPrinting = () => document.documentElement.classList.contains("printing");
const isNarrow = () => innerWidth <= 640 && !isPrinting();

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
