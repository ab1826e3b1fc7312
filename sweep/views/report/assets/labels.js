// Users' words, fitted to the room there is: cut or wrapped, but never made to look alike.

const segmenter = new Intl.Segmenter();
// As a reader counts them: an emoji or an accented letter is one, however it is encoded.
const characters = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);

function shortened(text, most) {
  const all = text.length > most ? characters(text) : [];
  if (all.length <= most) return text;
  const head = Math.ceil(most / 2);
  return [...all.slice(0, head), "…", ...all.slice(head + 1 - most)].join("");
}

// Each text in about `most` characters. Those that differ still do.
function distinct(texts, most) {
  const cut = cutAtDifferences(texts, most);
  for (const alike of collisions(texts, cut)) alike.forEach((at, n) => (cut[at] += ` (${n + 1})`));
  return cut;
}

function cutAtDifferences(texts, most) {
  const cut = texts.map((text) => shortened(text, most));
  for (const alike of collisions(texts, cut)) {
    const spelt = alike.map((at) => characters(texts[at])), [first] = spelt;
    let same = 0;
    while (same < first.length && spelt.every((one) => one[same] === first[same])) same++;
    const word = first.slice(0, same).lastIndexOf(" ") + 1;
    const from = same - word <= most / 4 ? word : same;
    if (!from) continue;
    const rests = cutAtDifferences(spelt.map((one) => one.slice(from).join("")), most - 1);
    const spare = Math.min(from, most - 1 - highest(rests.map((rest) => characters(rest).length)));
    const head = first.slice(0, spare).join("").replace(/ \S*$/, "");
    alike.forEach((at, n) => (cut[at] = `${head}…${rests[n]}`));
  }
  return cut;
}

// The places of different texts that were cut to the same thing.
function collisions(texts, cut) {
  const groups = [...Map.groupBy(texts.keys(), (at) => cut[at]).values()];
  return groups.filter((group) => group.some((at) => texts[at] !== texts[group[0]]));
}

// Lines of at most `width` characters, broken after spaces and underscores where it has any.
function wrapped(text, width) {
  if (text.length <= width) return [text];
  const lines = [[]];
  for (const word of text.split(/(?<=[ _])/)) {
    const letters = characters(word), line = lines.at(-1);
    if (line.length && line.length + letters.length - word.endsWith(" ") > width) lines.push([]);
    for (const letter of letters) {
      if (lines.at(-1).length >= width && letter !== " ") lines.push([]);
      lines.at(-1).push(letter);
    }
  }
  return lines.map((line) => line.join(""));
}

// Plotly reads a few HTML tags, links among them, and %{templates} in the text that it draws.
const inert = (text) => text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const inertLines = (lines) => lines.map(inert).join("<br>");

const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]);
