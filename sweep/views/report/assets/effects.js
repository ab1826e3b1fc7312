// Which dials move a measure most.

function effects(state) {
  const chart = new Chart("effects");
  chart.addControls([measureMenu(state)]);
  state.watch(() => {
    const { name, effects: all } = state.measure;
    const known = all.filter((effect) => effect.swing !== null);
    const tied = all.filter((effect) => effect.swing === null).map((effect) => effect.dial);
    const untold = tied.length && `No two cells with a figure differ only in ${tied.join(", or only in ")}.`;
    if (!known.length) return chart.drawNothing(untold);
    const bars = (part, color) => ({
      type: "bar", orientation: "h", hoverinfo: "skip", marker: { color },
      x: known.map((effect) => effect[part]),
      y: [...known.keys()],
    });
    const text = known.map((effect) => ` ${figure(effect.swing, 3)}`);
    const side = sideAxis({ name: "", labels: known.map((effect) => effect.dial) });
    chart.draw(
      [{ ...bars("swing", "#b5d4e8"), text, textposition: "outside", cliponaxis: false }, bars("sure", COLOURS[0])],
      {
        barmode: "overlay",
        bargap: 0.4,
        height: 64 + Math.max(38 * known.length, side.height),
        xaxis: axis(`swing in ${name}`, { range: [0, 1.25 * known[0].swing || 1] }),
        yaxis: side.axis,
      },
      known.some((e) => e.swing - e.sure > 1e-9 * e.swing) && "The pale part of a bar may be sampling noise.",
      untold,
    );
  });
}
