// Builds the page from the data that html.cpp writes.

function readData() {
  const data = JSON.parse(document.getElementById("data").textContent);
  for (const grid of data.grids) {
    grid.blocks = grid.blocks.map(([label, changed, secondary, lines], index) => ({
      label,
      changed,
      secondary,
      index,
      lines: lines.map(([head, note, verdict, ratio, low, high, diff, texts, numbers]) => ({
        head,
        note,
        verdict,
        ratio,
        low,
        high,
        diff,
        texts,
        numbers,
      })),
    }));
  }
  return data;
}

// Every word must be there; * stands for any text.
function matches(block, words) {
  block.text ??= [block.label, ...block.lines.map((line) => `${line.head} ${line.verdict} ${line.note}`)]
    .join(" ")
    .toLowerCase();
  return words.every((word) => block.text.includes(word));
}

function chartsOf(data, grid, blocks, chosen) {
  const phases = data.grids.find((each) => each.id === "phases");
  const totals = () => phases && phaseTotals(data, phases, chosen(phases));
  const measured = data.grids.some((each) => each.id === "runtime");
  switch (grid.id) {
    case "runtime":
      return [
        forestPlot(data, grid, blocks),
        tradeOffPlot(data),
        totals(),
        sizeSweeps(data, grid, blocks),
        peerMatrices(data, grid, blocks),
      ];
    case "compile":
      return [phases && (phasesBySource(data, phases, chosen(phases)) || (!measured && totals()))];
    case "phases":
      return data.grids.some((each) => each.id === "compile")
        ? []
        : [phasesBySource(data, grid, blocks) || totals()];
    case "work":
    case "headers":
    case "templates":
    case "optimiser":
    case "ptxas":
      return [costBars(data, grid, blocks)];
    case "trend":
      return trendPlots(data, grid, blocks);
    default:
      return [];
  }
}

function start() {
  const data = readData();
  const filter = document.getElementById("filter");
  const changed = document.getElementById("changed");
  const sections = data.grids.map((grid) => ({
    grid,
    charts: html("div", { class: "charts" }),
    table: new TableView(data, grid),
  }));
  for (const { grid, charts, table } of sections) {
    document.getElementById("links").append(html("a", { href: `#${grid.id}` }, grid.title));
    document
      .getElementById("sections")
      .append(html("section", {}, html("h2", { id: grid.id }, grid.title), charts, table.node));
  }
  const draw = () => {
    const words = filter.value
      .toLowerCase()
      .split(/[\s*]+/)
      .filter(Boolean);
    const chosen = (grid) =>
      grid.blocks.filter(
        (block) => (block.changed || !changed.checked) && (words.length === 0 || matches(block, words)),
      );
    for (const { grid, charts, table } of sections) {
      const blocks = chosen(grid);
      table.show(blocks);
      charts.replaceChildren();
      filled(charts, {}, chartsOf(data, grid, blocks, chosen));
    }
  };
  filter.addEventListener("input", draw);
  changed.addEventListener("change", draw);
  addEventListener("beforeprint", () =>
    sections.forEach(({ table }) => table.draw(Math.max(table.lines, PRINTED_LINES))),
  );
  addEventListener("afterprint", () => sections.forEach(({ table }) => table.draw()));
  draw();
}

start();
