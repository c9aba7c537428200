// Builds the page from the data that html.cpp writes.

function readData() {
  const data = JSON.parse(document.getElementById("data").textContent);
  for (const grid of data.grids) {
    grid.blocks = grid.blocks.map(([label, changed, secondary, benchmark, kernel, lines], index) => ({
      label,
      changed,
      secondary,
      benchmark,
      kernel,
      index,
      lines: lines.map(([head, note, verdict, ratio, low, high, diff, texts, numbers, kernels]) => ({
        head,
        note,
        verdict,
        ratio,
        low,
        high,
        diff,
        texts,
        numbers,
        kernels,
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

// `chosen` gives a grid's blocks that pass the controls; `isFiltered` says whether those leave anything out.
function chartsOf(data, grid, blocks, chosen, isFiltered) {
  const sources = data.grids.find((each) => each.id === "compile");
  const phases = data.grids.find((each) => each.id === "phases");
  const totals = () => phases && phaseTotals(data, phases, chosen(phases));
  const measured = data.grids.some((each) => each.id === "runtime");
  switch (grid.id) {
    case "runtime":
      return [
        forestPlot(data, grid, blocks),
        sources &&
          tradeOffPlot(
            data,
            isFiltered ? filteredTotals(data, blocks, chosen(sources), sources.blocks) : data.summaries,
          ),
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

// The controls' state lives in the browser's history, so that it comes back with the page.
class Controls {
  constructor(data, onChange) {
    [this.filter, this.changed, this.context] = ["filter", "changed", "context"].map((id) =>
      document.getElementById(id),
    );
    const hasContext = data.grids.some((grid) => grid.blocks.some((block) => block.secondary));
    this.context.parentNode.hidden = !hasContext;
    if (history.state) [this.filter.value, this.changed.checked, this.context.checked] = history.state;
    const save = () =>
      history.replaceState([this.filter.value, this.changed.checked, this.context.checked], "");
    addEventListener("hashchange", save);
    for (const control of [this.filter, this.changed, this.context]) {
      control.addEventListener("input", () => {
        onChange();
        save();
      });
    }
  }

  get words() {
    return this.filter.value
      .toLowerCase()
      .split(/[\s*]+/)
      .filter(Boolean);
  }

  get isFiltered() {
    return this.changed.checked || this.words.length > 0;
  }

  // Context rows are shown on request, and where they broke or there is nothing else.
  chosen(grid) {
    const words = this.words;
    const showsContext = this.context.checked || grid.blocks.every((block) => block.secondary);
    return grid.blocks.filter(
      (block) =>
        (showsContext || !block.secondary || block.lines.some(isBroken)) &&
        (block.changed || !this.changed.checked) &&
        (words.length === 0 || matches(block, words)),
    );
  }

  describe() {
    const parts = [
      this.changed.checked && "changes and failures",
      this.words.length > 0 && `what matches "${this.filter.value.trim()}"`,
    ];
    return this.isFiltered
      ? `The charts and tables show only ${parts.filter(Boolean).join(", and only ")}.`
      : "";
  }
}

// The section that the reader is in stays where it is, or starts at the top if too little is left of it.
function keepingPlace(bar, redraw) {
  const under = bar.getBoundingClientRect().bottom;
  const section = [...document.querySelectorAll("section")].findLast(
    (each) => each.getBoundingClientRect().top <= under + 60,
  );
  const top = section?.getBoundingClientRect().top;
  redraw();
  if (!section || scrollY === 0) return;
  const now = section.getBoundingClientRect();
  const isTooShort = top + now.height < innerHeight / 2;
  scrollBy(0, now.top - (isTooShort ? Math.max(under, top) : top));
}

function start() {
  const PRINTED_WIDTH = 1132;
  const data = readData();
  const bar = document.querySelector("nav");
  const main = document.getElementById("sections");
  const sections = data.grids.map((grid) => ({
    grid,
    charts: html("div", { class: "charts" }),
    table: new TableView(data, grid),
  }));
  for (const { grid, charts, table } of sections) {
    document.getElementById("links").append(html("a", { href: `#${grid.id}` }, grid.title));
    main.append(html("section", {}, html("h2", { id: grid.id }, grid.title), charts, table.node));
  }
  const controls = new Controls(data, () => keepingPlace(bar, draw));
  const chosen = (grid) => controls.chosen(grid);
  const drawCharts = (width) => {
    fitCharts(width);
    for (const { grid, charts } of sections) {
      charts.replaceChildren();
      filled(charts, {}, chartsOf(data, grid, chosen(grid), chosen, controls.isFiltered));
    }
  };
  function draw() {
    document.getElementById("selection").textContent = controls.describe();
    document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
    drawCharts(main.clientWidth);
    for (const { grid, table } of sections) table.show(chosen(grid));
  }
  let width = main.clientWidth;
  addEventListener("resize", () => {
    if (width === main.clientWidth) return;
    width = main.clientWidth;
    document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
    drawCharts(width);
    for (const { table } of sections) table.fit();
  });
  addEventListener("beforeprint", () => {
    drawCharts(PRINTED_WIDTH);
    for (const { table } of sections) table.draw(Math.max(table.lines, PRINTED_LINES));
  });
  addEventListener("afterprint", () => {
    drawCharts(main.clientWidth);
    for (const { table } of sections) table.draw();
  });
  draw();
}

start();
