// Reads what is typed above a column of the table.

const DECIMAL = String.raw`[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const NUMBER = String.raw`${DECIMAL}(?:\s*%|\s*/\s*${DECIMAL})?`;
const DASHED = new RegExp(String.raw`^(${NUMBER})\s*(?:-|to)\s*(${NUMBER})$`);
const SPELLINGS = [[/≥|=>/g, ">="], [/≤|=</g, "<="], [/≠|<>/g, "!="], [/==/g, "="], [/[−–—]/g, "-"], [/…|\.{3}/g, ".."]];
// What each sign asks of a cell's order against the number: -1, 0 or 1.
const SIGNS = { "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1], "!=": [-1, 1] };
const LIST = /\s*[,;]\s*|\s+or\s+/;

const isClose = (a, b) => Math.abs(a - b) <= 1e-12 * Math.abs(b);
const anyOf = (tests) => (tests.includes(null) ? null : (cell) => tests.some((test) => test(cell)));
const allOf = (tests) => (tests.includes(null) ? null : (cell) => tests.every((test) => test(cell)));
const respelt = (text) => SPELLINGS.reduce((result, [from, to]) => result.replace(from, to), text);

// The value of 0.4, 40% or 2/5, or null.
function numberOf(typed) {
  const text = respelt(typed.trim().toLowerCase());
  if (!new RegExp(`^${NUMBER}$`).test(text)) return null;
  const [top, bottom = text.endsWith("%") ? 100 : 1] = text.split("/").map(parseFloat);
  return Number.isFinite(top / bottom) ? top / bottom : null;
}

// A test of cells, or null if the text can't be read. `cells` are all that the column has.
function filterOf(column, typed, cells) {
  const lower = typed.toLowerCase(), textOf = (cell) => column.text(cell).toLowerCase();
  const holds = (cell) => textOf(cell).includes(lower);
  if (!column.number) return cells.some(holds) ? holds : wordFilter(textOf, respelt(lower));
  // 100,200 may be a list or one number.
  const readings = new Set([lower, lower.replace(/(?<=(?<![.\d])[1-9]\d{0,2}(,\d{3})*),(?=\d{3}(?!\d))/g, "")]);
  const tests = [...readings].map((text) => numberFilter(column, respelt(text), cells)).filter(Boolean);
  if (tests.length) return anyOf(tests);
  // It may be "failed", "exact", or a figure that was pasted with its margin.
  const starts = (cell) => textOf(cell).startsWith(lower);
  return cells.some(starts) ? starts : null;
}

function wordFilter(textOf, text) {
  const [, sign, rest] = text.match(/^(!=|[=<>]?)\s*(.*)$/s), words = rest.split(LIST).filter(Boolean);
  if (!words.length || sign === "<" || sign === ">") return null;
  if (!sign) return (cell) => words.some((word) => textOf(cell).includes(word));
  return (cell) => [rest, ...words].includes(textOf(cell)) === (sign === "=");
}

function numberFilter(column, text, cells) {
  // In a column of fractions, 0,5 is more likely a half than a list.
  if (/(?<![.\d])0,\d/.test(text) && cells.some((cell) => column.key(cell) % 1)) return null;
  // A cell equals both its figure and what the table shows of it.
  const compared = (orders, typed) => {
    const number = numberOf(typed);
    return number === null ? null : (cell) => {
      const value = column.key(cell);
      if (value === null) return false;
      const same = isClose(value, number) || (column.rounded && isClose(parseFloat(column.text(cell)), number));
      return orders.includes(same ? 0 : Math.sign(value - number));
    };
  };
  const value = (typed) => {
    const ends = typed.includes("..") ? typed.split("..") : typed.match(DASHED)?.slice(1);
    if (ends) return range(ends, compared);
    const equal = compared([0], typed);
    return equal && column.rounded && !cells.some(equal) ? roundsTo(column, typed) ?? equal : equal;
  };
  const values = (typed) => anyOf(typed.split(LIST).filter(Boolean).map(value));
  if (!/^[<>!]/.test(text)) return /\d/.test(text) ? values(text.replace(/^=\s*/, "")) : null;
  const terms = text.split(/\s*(?:[,;&]|and)?\s*(?=[<>!])/).filter(Boolean);
  return allOf(terms.map((term) => {
    const [, sign, rest] = term.match(/^([<>]=?|!=|)(.*)$/s);
    return sign === "!=" ? allOf(rest.split(LIST).map((one) => compared(SIGNS[sign], one))) : sign ? compared(SIGNS[sign], rest) : null;
  }));
}

// Either end may be left out.
function range(ends, compared) {
  let [low, high, extra] = ends.map((end) => end.trim());
  if (extra !== undefined || !(low || high)) return null;
  if (high.endsWith("%") && /\d$/.test(low) && numberOf(low) >= 1) low += "%";
  if (low && high && numberOf(low) > numberOf(high)) [low, high] = [high, low];
  return allOf([[SIGNS[">="], low], [SIGNS["<="], high]].filter(([, end]) => end).map((bound) => compared(...bound)));
}

// A chart may show a figure with fewer digits than the table does.
function roundsTo(column, typed) {
  const [, decimals = "", percent] = typed.match(/^-?\d*(?:\.(\d+))?(%?)$/) ?? [];
  if (!decimals && !percent) return null;
  const number = numberOf(typed), half = 0.5 * 10 ** -(decimals.length + 2 * percent.length);
  return (cell) => column.key(cell) !== null && Math.abs(column.key(cell) - number) <= half;
}

const filterAdvice = ({ name, number }) =>
  `Can't read this filter on ${name}, so it is left out. Try ${number ? "0.4, >40%, 3..5, 2,4 or !=3" : "a word, =word or !=word"}.`;
