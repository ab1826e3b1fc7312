// Which version this page looks at, and what it is compared with. Each open page has its own.

const BLANK = { html: "", digest: "" };
const COMPARING = { html: '<div id="moved" class="busy"><p class="gist">Comparing, after any run…</p></div>', digest: "comparing" };

class Versions {
  // The watch's own parts, which follow the latest version, and this page's in their place.
  pushed = {};
  own = {};
  asking = new AbortController();

  get numbers() {
    return [...document.querySelectorAll("#versions > li")].map((item) => Number(item.dataset.number));
  }

  // A choice of an earlier version lasts until there is a new one.
  get shown() {
    const [number, latest] = remembered.get("version") ?? [], { numbers } = this;
    return latest === numbers[0] && numbers.includes(number) ? number : numbers[0];
  }

  get against() {
    const number = remembered.get("version against");
    return number !== this.shown && this.numbers.includes(number) ? number : undefined;
  }

  look(number) {
    remembered.set("version", [number, this.numbers[0]]);
    this.follow();
  }

  async receive(parts) {
    const isFirst = !this.pushed.versions;
    Object.assign(this.pushed, parts);
    await this.draw();
    if (parts.versions || isFirst) this.follow();
  }

  draw() {
    return inTurn(() => ({ way_back: BLANK, ...this.pushed, ...this.own }));
  }

  async follow() {
    this.asking.abort();
    const { signal } = (this.asking = new AbortController()), { numbers, shown, against } = this;
    const isEarlier = shown !== numbers[0], from = against ?? numbers[numbers.indexOf(shown) + 1];
    const fetched = async (path) => (await ask(path, { signal }))?.json().catch(() => null);
    const show = (parts) => signal.aborted || ((this.own = parts), this.draw());
    this.drawControls();
    const looked = isEarlier ? await fetched(`/versions/${shown}`) : {};
    if (!isEarlier && !against) return show({});
    if (!from) return show({ ...looked, moved: BLANK });
    show({ ...looked, moved: COMPARING });
    show({ ...looked, moved: BLANK, ...(await fetched(`/moved/${from}/${shown}`)) });
  }

  drawControls() {
    const { numbers, shown, against } = this;
    for (const item of document.querySelectorAll("#versions > li")) item.ariaCurrent = Number(item.dataset.number) === shown ? "true" : null;
    const versions = (some) => some.map((number) => [number, `version ${number}`]);
    this.menu("From", [["", "the one before"], ...versions(numbers.filter((number) => number !== shown))], against ?? "", (number) => {
      remembered.set("version against", number);
      this.follow();
    });
    this.menu("To", versions(numbers), shown, (number) => this.look(number));
    byId("looking").hidden = shown === numbers[0];
    byId("looking").firstElementChild.textContent = `Looking at version ${shown}`;
    byId("pair").hidden = numbers.length < 2;
    byId("downloads").hidden = !shown;
    byId("downloads").firstElementChild.textContent = `Download version ${shown}:`;
  }

  menu(name, options, chosen, choose) {
    const made = () => byId("pair").appendChild(element("label", {}, name, element("select", { name }))).lastChild;
    const select = byId("pair").querySelector(`[name=${name}]`) ?? made();
    select.replaceChildren(...options.map(([value, text]) => element("option", { value }, text)));
    Object.assign(select, { value: chosen, onchange: () => choose(Number(select.value)) });
  }

  async download(ending) {
    const response = await ask(`/versions/${this.shown}.${ending}`);
    if (!response) return;
    const download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    element("a", { href: URL.createObjectURL(await response.blob()), download }).click();
  }
}
