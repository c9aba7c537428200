// The charts that follow from cases' names, and the trends of `cubench history`.

const MOST_CHARTS = 18;
const RATES = [
  ["bus_bandwidth", "B/s", "bus bandwidth"],
  ["bandwidth", "B/s", "bandwidth"],
  ["flops", "FLOP/s", "compute"],
  ["time", "s", "time"],
];

function limited(groups, noun, draw) {
  const more =
    groups.length > MOST_CHARTS &&
    html("p", { class: "remark" }, `${groups.length - MOST_CHARTS} more ${noun}; the filter brings them up.`);
  return [groups.slice(0, MOST_CHARTS).map(draw), more];
}

// The first of `rates` that all the timed lines have.
function rateOf(grid, lines, rates = RATES) {
  const timed = lines.filter((line) => line.numbers[0] > 0);
  const found = rates.find(
    ([metric]) => timed.length > 0 && timed.every((line) => line.numbers[columnOf(grid, metric)] > 0),
  );
  return found && { column: columnOf(grid, found[0]), unit: found[1], name: found[2] };
}

// `series` are { name, index, points: [x, y, tip][] }.
function curves(kind, title, detail, width, series, across, up) {
  const key = legend(
    series.map(({ name, index }) => [name, index]),
    width,
  );
  const left = most(up.ticks.map(([, text]) => textWidth(text))) + 12 + BESIDE_TICKS;
  const area = {
    left,
    right: width - 22,
    top: key.height + 4,
    bottom: key.height + (width === THIRD ? 150 : 200),
  };
  const { x, y, nodes } = plot(area, across, up);
  for (const { index, points } of series) {
    const path = points.map((point) => `${x(point[0])},${y(point[1])}`).join(" ");
    nodes.push(
      svg("polyline", { points: path, style: `fill:none;stroke:${seriesColour(index)};stroke-width:1.5` }),
      points.length <= 100 &&
        points.map((point) => mark(x(point[0]), y(point[1]), index, { tip: point[2], hollow: index > 0 })),
    );
  }
  return figure(kind, title, detail, width, area.bottom + UNDER_PLOT, [nodes, key.nodes]);
}

const variantOf = (data, grid, line) => (grid.nested ? line.head : data.variants[0]);
const nameOf = (block) => block.label || block.lines[0].head;

function sizeSweeps(data, grid, blocks) {
  const sized = blocks.flatMap((block) => {
    const match = /^(.+)\/(\d{1,18})(\/(?:manual|real)_time)?$/.exec(nameOf(block));
    return match && match[2] > 0 ? [{ stem: match[1], size: Number(match[2]), block }] : [];
  });
  const sweeps = [...grouped(sized, (entry) => entry.stem)].filter(([, entries]) => entries.length >= 3);
  return limited(sweeps, "size sweeps", ([stem, entries]) => {
    const rate = rateOf(
      grid,
      entries.flatMap(({ block }) => block.lines),
    );
    if (!rate) return null;
    entries.sort((a, b) => a.size - b.size);
    const series = data.variants.map((name, index) => ({
      name,
      index,
      points: entries.flatMap(({ size, block }) =>
        block.lines
          .filter((line) => variantOf(data, grid, line) === name && line.numbers[rate.column] > 0)
          .map((line) => [
            size,
            line.numbers[rate.column],
            `${name}, size ${size}: ${line.texts[rate.column]}`,
          ]),
      ),
    }));
    const values = series.flatMap(({ points }) => points.map((point) => point[1]));
    const text = (value) => tickText(value, rate.unit);
    const up =
      rate.unit === "s" ? logAxis(least(values), most(values), 10, text) : linearAxis(0, most(values), text);
    const across = logAxis(entries[0].size, entries.at(-1).size, 2, (value) => tickText(value, "size"));
    return curves(
      "sweep",
      stem,
      `${rate.name} by size`,
      THIRD,
      series,
      { name: "size", ...across },
      { name: rate.name, ...up },
    );
  });
}

function heatMap(title, detail, cells, rate, top) {
  const gpus = most(cells.flatMap(({ from, to }) => [from, to])) + 1;
  const width = gpus > 16 ? WIDE : gpus > 4 ? HALF : THIRD;
  const side = Math.min((width - 62) / gpus, 70);
  const height = Math.min(side, 30);
  const [factor, unit] = UNITS[rate.unit].findLast(([size]) => top >= size) ?? UNITS[rate.unit][0];
  const nodes = [
    label(0, 12, unit, { fill: "quiet" }),
    label(0, 36 + gpus * height, "rows: from GPU; columns: to GPU", { fill: "quiet" }),
  ];
  for (let gpu = 0; gpu < gpus; ++gpu) {
    nodes.push(
      label(58 + (gpu + 0.5) * side, 12, side > 36 ? `to ${gpu}` : `${gpu}`, {
        anchor: "middle",
        fill: "quiet",
      }),
      label(52, 24 + (gpu + 0.5) * height, `from ${gpu}`, { anchor: "end", fill: "quiet" }),
    );
  }
  for (const { from, to, line } of cells) {
    const value = line.numbers[rate.column];
    const [x, y] = [58 + to * side, 24 + from * height];
    const tip = `${from} to ${to}: ${value ? line.texts[rate.column] : line.verdict} ${line.note}`;
    const shade = box(x + 1, y + 1, side - 2, height - 2, value ? seriesColour(0) : colour("panel"), tip);
    if (value) shade.setAttribute("fill-opacity", 0.06 + (0.54 * value) / top);
    const text = value ? `${Number((value / factor).toPrecision(3))}` : line.verdict;
    nodes.push(
      shade,
      side > 30 && label(x + side / 2, y + height / 2, text, { anchor: "middle", width: side - 2 }),
    );
  }
  return figure("matrix", title, detail, width, 46 + gpus * height, nodes);
}

function peerMatrices(data, grid, blocks) {
  const LATENCY_BYTES = 4096; // up to here a transfer's time says more than its rate
  const cells = blocks.flatMap((block) => {
    const match = /^((?:.*: )?peer_.+)\/(\d+)x(\d\d?)x(\d\d?)$/.exec(nameOf(block));
    if (!match) return [];
    const [bytes, from, to] = match.slice(2).map(Number);
    return block.lines.map((line) => ({
      title: `${match[1]}, ${tickText(bytes, "B")}`,
      bytes,
      from,
      to,
      line,
    }));
  });
  const maps = [...grouped(cells, (cell) => cell.title)].flatMap(([title, all]) => {
    const rate = rateOf(
      grid,
      all.map(({ line }) => line),
      all[0].bytes <= LATENCY_BYTES ? RATES.slice(-1) : RATES,
    );
    if (!rate || all.every(({ from, to }) => from + to === 0)) return [];
    // The variants share a scale, so that their maps can be compared.
    const top = most(all.map(({ line }) => line.numbers[rate.column]));
    return [...grouped(all, ({ line }) => variantOf(data, grid, line))].map(([variant, own]) => [
      title,
      `${rate.name}, ${variant}`,
      own,
      rate,
      top,
    ]);
  });
  return limited(maps, "matrices", (parts) => heatMap(...parts));
}

function trendPlots(data, grid, blocks) {
  const trends = blocks.map((block) => data.trends[block.index]);
  const groups = [...grouped(trends, (trend) => trend.title)];
  return limited(groups, "trends", ([title, own]) => {
    const series = own.map((trend) => ({
      name: trend.variant,
      index: data.variants.indexOf(trend.variant),
      points: trend.points,
    }));
    const values = series.flatMap(({ points }) => points.map((point) => point[1]));
    if (values.length === 0) return null;
    // At least a tenth of the value high, so that noise looks like noise.
    const margin = Math.max(0, (0.1 * most(values) - (most(values) - least(values))) / 2);
    const up = linearAxis(Math.max(0, least(values) - margin), most(values) + margin, (value) =>
      tickText(value, own[0].unit in UNITS ? own[0].unit : ""),
    );
    const across = {
      name: "run",
      at: (run) => (run + 0.5) / data.runs.length,
      ticks: data.runs.map((name, run) => [run, fitted(name, 130)]),
    };
    return curves("trend", title, "", groups.length > 1 ? HALF : WIDE, series, across, {
      name: own[0].metric,
      ...up,
    });
  });
}
