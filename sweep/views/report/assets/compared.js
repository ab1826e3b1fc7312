// The cells whose distributions are drawn: those that were added, and the one that the dials hold.

class Compared {
  constructor(state) {
    this.state = state;
    const kept = remembered.get("spread cells"), cellAt = (setting) => state.cells.find((cell) => this.settingOf(cell) === setting);
    const found = kept?.map((setting) => setting && cellAt(setting));
    const cells = found?.some(Number.isInteger) ? found : state.data.featured;
    // A cell keeps its slot, and so its colour, when another is removed.
    this.slots = COLOURS.map((_, slot) => cells[slot] ?? null);
  }

  settingOf(cell) {
    return cell === null ? undefined : settingOf(this.state.dials, cell);
  }

  get held() {
    return this.state.slice()[0] ?? null;
  }

  get refusal() {
    const { held, slots } = this;
    return (held === null && (this.state.data.seen < 1 ? "Not played" : "Pruned")) || (slots.includes(held) && "Added") || (!slots.includes(null) && "Remove one first");
  }

  shown() {
    const { held, slots } = this;
    const added = slots.flatMap((cell, slot) => (cell === null ? [] : [{ cell, slot }]));
    if (remembered.get("spread removed") !== this.settingOf(held)) remembered.delete("spread removed");
    if (held === null || slots.includes(held) || remembered.has("spread removed")) return added;
    return [...added, { cell: held, slot: slots.indexOf(null), passing: true }];
  }

  add() {
    this.slots[this.slots.indexOf(null)] = this.held;
    this.changed();
  }

  remove(cell) {
    this.slots = this.slots.map((other) => (other === cell ? null : other));
    if (cell === this.held) remembered.set("spread removed", this.settingOf(cell));
    this.changed();
  }

  changed() {
    remembered.set("spread cells", this.slots.map((cell) => this.settingOf(cell)));
    this.state.changed();
  }
}
