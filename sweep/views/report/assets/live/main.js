// Connects the page to `sweep watch`, and its buttons to what they do.

const RECONNECT_MS = 1000;
const STOPPED = { html: '<p class="state gone">sweep watch has stopped. The page goes on when you start it again.</p>', digest: "gone" };
const versions = new Versions(), bench = byId("bench");

function connect() {
  const socket = new WebSocket(`ws://${location.host}/updates?key=${bench.dataset.key}`);
  socket.onmessage = ({ data }) => {
    const { token, parts } = JSON.parse(data), address = `?token=${token}`;
    if (location.search !== address) history.replaceState(null, "", address);
    versions.receive(parts);
  };
  socket.onclose = () => {
    versions.receive({ status: STOPPED });
    setTimeout(connect, RECONNECT_MS);
  };
}

// Where the bench has no room of its own, it shows one pane at a time, and at first none.
function openPane(name) {
  remembered.set("pane", name);
  for (const tab of bench.querySelectorAll("[data-pane]")) {
    tab.ariaExpanded = String(byId(`pane-${tab.dataset.pane}`).classList.toggle("open", tab.dataset.pane === name));
  }
}

addEventListener("click", ({ target }) => {
  const pressed = target.closest("button"), { order: kind, pane, ending, ...fields } = pressed?.dataset ?? {};
  if (kind) order({ kind, ...fields });
  else if (pane) openPane(pane === remembered.get("pane") ? null : pane);
  else if (ending) versions.download(ending);
  else if (pressed?.id === "to-latest") versions.look(versions.numbers[0]);
  else if (pressed?.matches(".look")) versions.look(Number(pressed.parentElement.dataset.number));
});

afterSwaps.push((names) => names.includes("offers") && drawOffers());
// The end of the report, and whatever takes the focus, stay clear of the bench.
new ResizeObserver(() => document.documentElement.style.setProperty("--bench", `${bench.offsetHeight}px`)).observe(bench);

await resume("localStorage");
openPane(remembered.get("pane"));
drawOffers();
versions.drawControls();
connect();
