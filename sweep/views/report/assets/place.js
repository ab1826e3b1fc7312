// Keeps the reader's place and choices through a reload, a print, or new figures.

// A section's id may only be its position, which changes when a record is removed.
const sectionName = (section) => section.dataset.name ?? section.id;
const sections = () => [...document.querySelectorAll("section:not([hidden])")];
const sectionNamed = (name) => sections().find((section) => sectionName(section) === name);
const topOf = (section) => section.getBoundingClientRect().top;

// The section that is being read, and those after it in case it goes, each with its height on screen.
function placeNow() {
  const read = sections().findLastIndex((section) => topOf(section) < innerHeight / 2);
  const anchors = scrollY > 0 && read >= 0 ? sections().slice(read) : [];
  return { scrolled: scrollY, tops: anchors.map((section) => [sectionName(section), topOf(section)]) };
}

function returnTo({ scrolled, tops }) {
  const [name, top] = tops.find(([name]) => sectionNamed(name)) ?? [];
  scrollTo(0, name ? scrollY + topOf(sectionNamed(name)) - top : scrolled);
}

const foldKey = (details) => `fold ${details.id || details.querySelector("summary").textContent}`;

function noteFolds() {
  for (const details of document.querySelectorAll("details")) remembered.set(foldKey(details), details.open);
}

function refold(within) {
  for (const details of within.querySelectorAll("details")) details.open = remembered.get(foldKey(details)) ?? details.open;
}

// Draws the page as it was left. `storage` names the browser's store that holds that.
async function resume(storage) {
  const key = `sweep ${location.pathname} ${document.title}`;
  let left;
  try {
    left = JSON.parse(window[storage].getItem(key));
    const leave = () => {
      noteFolds();
      window[storage].setItem(key, JSON.stringify({ choices: [...remembered], place: placeNow() }));
    };
    addEventListener("pagehide", leave);
    addEventListener("visibilitychange", leave);
    history.scrollRestoration = "manual";
  } catch {
    // A notebook's frame has no storage.
  }
  for (const [name, value] of left?.choices ?? []) remembered.set(name, value);
  refold(document);
  if (document.getElementById("data")) start(await unpacked(document));
  if (left) returnTo(left.place);
}
