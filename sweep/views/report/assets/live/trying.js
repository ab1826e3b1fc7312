// The form that tries a value: a menu for each step of its name, as in cards.Falconer.cost.

const STEP_NAMES = ["What", "Which", "Part"];

function drawOffers() {
  const kinds = JSON.parse(partNamed("offers").textContent.trim() || "[]").filter(([, offers]) => offers.length);
  const form = byId("try"), focused = [...byId("path").children].indexOf(document.activeElement);
  byId("pane-try").classList.toggle("empty", !kinds.length);
  if (!kinds.length) return;

  const kept = remembered.get("try") ?? [], keys = [], menus = [];
  let inside = kinds.flatMap(([, offers]) => offers);
  while (Array.isArray(inside)) {
    const offers = inside, step = keys.length;
    const [key, , next] = offers.find(([key]) => key === kept[step]) ?? offers[0] ?? ["", "", ""];
    const options = (some) => some.map(([value, title]) => element("option", { value, selected: value === key }, title));
    const groups = () => kinds.map(([label, some]) => element("optgroup", { label }, ...options(some)));
    const name = STEP_NAMES[step] ?? `Part ${step - 1}`;
    const select = element("select", { name, ariaLabel: name }, ...(step ? options(offers) : groups()));
    // The later steps stay if they can, so that the same column of another card is one pick away.
    select.onchange = () => {
      remembered.set("try", keys.with(step, select.value));
      form.elements.value.value = "";
      drawOffers();
    };
    keys.push(key), menus.push(select), (inside = next);
  }
  byId("path").replaceChildren(...menus);
  menus[focused]?.focus();
  form.querySelector("label span").textContent = `In place of ${inside}`;
  form.onsubmit = (event) => {
    event.preventDefault();
    order({ kind: "try", name: keys.join("."), value: form.elements.value.value });
  };
}
