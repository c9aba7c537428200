// The charts that compare variants. Each takes a grid and the blocks that pass the filter, and may draw nothing.

const VERDICT_COLOURS = { faster: "good", slower: "bad", failed: "bad", wrong: "bad", undecided: "unsure" };
const columnOf = (grid, metric) => grid.columns.findIndex((column) => column.metric === metric);
const isDecided = (line) => line.verdict === "faster" || line.verdict === "slower";
const isBroken = (line) => line.verdict === "failed" || line.verdict === "wrong";

function forestPlot(data, grid, blocks) {
  const MOST_MARKS = 30;
  const change = grid.columns.findIndex((column) => column.title === "change");
  // What is certain of a change ranks it, so that a noisy case does not push a real one out.
  const logOf = (line) => (isBroken(line) ? 1e6 : Math.log(line.ratio));
  const certain = (line) =>
    (line.low ? Math.max(Math.log(line.low), -Math.log(line.high), 0) : 0) + Math.abs(logOf(line)) / 1000;
  const all = blocks
    .map((block) => ({ block, lines: block.lines.filter((line) => line.ratio > 0 || isBroken(line)) }))
    .filter(({ block, lines }) => lines.length > 0 && !block.secondary)
    .map((entry) => ({
      ...entry,
      size: most(entry.lines.map(certain)),
      place: entry.lines.reduce((sum, line) => sum + logOf(line), 0),
    }));
  if (!all.some(({ lines }) => lines.some((line) => line.ratio > 0))) return null;
  const others = data.variants.filter((name) => name !== data.baseline);
  const several = others.length > 1;
  const shown = all
    .sort((a, b) => b.size - a.size)
    .slice(0, Math.max(6, Math.floor(MOST_MARKS / others.length)))
    .sort((a, b) => b.place - a.place);

  const lines = shown.flatMap((entry) => entry.lines);
  const pitch = several ? 15 : 19;
  const gap = several ? 6 : 0;
  const variantWidth = several ? Math.min(most(others.map(textWidth)), 170) + 12 : 0;
  const left = Math.min(most(shown.map(({ block }) => textWidth(block.label))), 330) + 14 + variantWidth;
  const area = { left, right: WIDE - 250, top: 24, bottom: 24 + lines.length * pitch + shown.length * gap };
  const axis = ratioAxis(
    lines.flatMap((line) => [line.low || line.ratio || 1, line.high || line.ratio || 1]),
    data.threshold,
  );
  const { x, nodes } = plot(area, axis);
  const band = [x(1 - data.threshold), x(1 + data.threshold)];
  nodes.unshift(
    box(
      band[0],
      area.top,
      band[1] - band[0],
      area.bottom - area.top,
      colour("panel"),
      "the threshold for same",
    ),
  );
  const timed = grid.columns[0].metric === "time";
  nodes.push(
    segment(x(1), area.top, x(1), area.bottom, colour("quiet")),
    label(x(1) - 8, 12, timed ? "← faster" : "← slower", { anchor: "end", fill: "quiet" }),
    label(x(1) + 8, 12, timed ? "slower →" : "faster →", { fill: "quiet" }),
  );

  let y = area.top + (pitch + gap) / 2;
  for (const entry of shown) {
    nodes.push(label(0, y, entry.block.label, { width: 330 }));
    if (several) nodes.push(segment(0, y - (pitch + gap) / 2, WIDE, y - (pitch + gap) / 2));
    for (const line of entry.lines) {
      const tone = VERDICT_COLOURS[line.verdict] ?? "quiet";
      const index = several ? data.variants.indexOf(line.head) : 0;
      const paint = several ? seriesColour(index) : colour(tone);
      nodes.push(
        several && label(left - 8, y, line.head, { anchor: "end", fill: `series${index % 8}`, width: 170 }),
        isBroken(line)
          ? label(WIDE - 78, y, `${line.head}: ${line.note}`, {
              anchor: "end",
              fill: tone,
              width: WIDE - 90 - left,
            })
          : [
              filled(segment(x(1), y, x(line.ratio), y, paint, 7), { opacity: 0.14 }, []),
              line.low && segment(x(line.low), y, x(line.high), y, paint, 2),
              mark(x(line.ratio), y, index, {
                paint,
                hollow: !isDecided(line),
                tip: `${line.head}: ${line.texts[change]} ${line.note}`,
              }),
              label(WIDE - 78, y, line.texts[change], { anchor: "end" }),
            ],
        label(WIDE - 68, y, line.verdict, { fill: tone }),
      );
      y += pitch;
    }
    y += gap;
  }
  const what = timed ? "Run time" : grid.columns[0].title;
  const detail =
    shown.length < all.length
      ? `the ${shown.length} largest changes of ${all.length} cases, with intervals`
      : "with intervals";
  return figure(
    "forest",
    `${what}${several ? "" : ` of ${others[0]}`} against ${data.baseline}`,
    detail,
    WIDE,
    area.bottom + 24,
    nodes,
  );
}

function tradeOffPlot(data) {
  const points = data.summaries
    .map((summary, index) => ({
      ...summary,
      index,
      ratio: summary.variant === data.baseline ? 1 : summary.ratio,
    }))
    .filter((point) => point.compile_time && point.ratio && point.cases > 0);
  if (points.length < 2) return null;
  const key = legend(
    points.map((point) => [point.variant, point.index]),
    HALF,
  );
  const area = {
    left: 62,
    right: HALF - 24,
    top: key.height + 6,
    bottom: key.height + Math.min(230, 40 + 44 * points.length),
  };
  const changes = points
    .flatMap((point) => [point.low ?? point.ratio, point.high ?? point.ratio])
    .map((ratio) => ratio - 1);
  const { x, y, nodes } = plot(
    area,
    linearAxis(0, 1.05 * most(points.map((point) => point.compile_time)), (value) => tickText(value, "s")),
    linearAxis(least(changes) - data.threshold, most(changes) + data.threshold, (value) =>
      value ? ratioText(1 + value) : "0",
    ),
  );
  for (const point of points) {
    const across = x(point.compile_time);
    nodes.push(
      point.low && segment(across, y(point.low - 1), across, y(point.high - 1), seriesColour(point.index), 2),
      mark(across, y(point.ratio - 1), point.index, { tip: point.text || point.variant }),
    );
  }
  nodes.push(
    key.nodes,
    label((area.left + area.right) / 2, area.bottom + 30, "CPU time to compile everything", {
      anchor: "middle",
      fill: "quiet",
    }),
    svg(
      "g",
      { transform: `translate(7 ${(area.top + area.bottom) / 2}) rotate(-90)` },
      label(0, 0, "run time", { anchor: "middle", fill: "quiet" }),
    ),
  );
  return figure(
    "trade-off",
    "Run time against compile time",
    "lower left is better",
    HALF,
    area.bottom + 40,
    nodes,
  );
}

// Not the first variants' colours, which the chart beside it uses.
const PHASE_SERIES = {
  "phase.front_end": 5,
  "phase.ptxas": 2,
  "phase.host": 4,
  "phase.link": 6,
  "work.headers": 0,
  "work.source": 1,
  "work.templates": 3,
  "work.optimiser": 5,
  "work.ptxas": 2,
  "work.host_code": 4,
  "work.other": 7,
};
const phasesOf = (grid) =>
  grid.columns.flatMap(({ title, metric }, column) =>
    metric ? [{ title, column, series: PHASE_SERIES[metric] }] : [],
  );
const phaseTotal = (grid, line) => phasesOf(grid).reduce((sum, { column }) => sum + line.numbers[column], 0);

function phaseBars(grid, blocks, width, title, detail, name = "phases") {
  const key = legend(
    phasesOf(grid).map(({ title, series }) => [title, series]),
    width,
    (x, y, index) => box(x - 5, y - 5, 10, 10, seriesColour(index)),
  );
  const lines = blocks.flatMap((block) => block.lines);
  const headWidth = Math.min(most(lines.map((line) => textWidth(line.head))), width / 3);
  const left = Math.min(most(blocks.map((block) => textWidth(block.label))), 300) + headWidth + 22;
  const pitch = Math.max(17, Math.min(width === HALF ? 66 : 24, 230 / lines.length));
  const area = {
    left,
    right: width - 50,
    top: key.height,
    bottom: key.height + lines.length * pitch + blocks.length * 6,
  };
  const { x, nodes } = plot(
    area,
    linearAxis(0, most(lines.map((line) => phaseTotal(grid, line))), (value) => tickText(value, "s")),
  );
  let y = area.top + 3 + pitch / 2;
  for (const block of blocks) {
    nodes.push(label(0, y, block.label, { width: 300 }));
    for (const line of block.lines) {
      let sum = 0;
      for (const { title: phase, column, series } of phasesOf(grid)) {
        const seconds = line.numbers[column];
        const tip = `${phase}: ${tickText(Number(seconds?.toPrecision(2) ?? 0), "s")}`;
        if (seconds > 0)
          nodes.push(
            box(x(sum), y - pitch * 0.38, x(sum + seconds) - x(sum), pitch * 0.76, seriesColour(series), tip),
          );
        sum += seconds;
      }
      nodes.push(
        label(left - 8, y, line.head, { anchor: "end", width: headWidth + 1 }),
        label(x(sum) + 5, y, tickText(Number(sum.toPrecision(2)), "s"), { fill: "quiet" }),
      );
      y += pitch;
    }
    y += 6;
  }
  return figure(name, title, detail, width, area.bottom + 24, [nodes, key.nodes]);
}

function phaseTotals(data, grid, blocks) {
  const common = blocks.filter((block) => block.label && block.lines.length === data.variants.length);
  if (common.length === 0) return null;
  const lines = data.variants.map((head, variant) => ({
    head,
    numbers: grid.columns.map((_, phase) =>
      common.reduce((sum, block) => sum + block.lines[variant].numbers[phase], 0),
    ),
  }));
  return phaseBars(
    grid,
    [{ label: "", lines }],
    HALF,
    "Compile time by phase",
    "all that every variant compiled",
  );
}

function phasesBySource(data, grid, blocks) {
  if (blocks.length < 3 && grid.nested) return null;
  const longest = (block) => most(block.lines.map((line) => phaseTotal(grid, line)));
  const shown = [...blocks]
    .sort((a, b) => longest(b) - longest(a))
    .slice(0, Math.max(4, Math.floor(24 / data.variants.length)));
  const detail = shown.length < blocks.length ? `the ${shown.length} longest of ${blocks.length}` : "";
  return shown.length > 0 && phaseBars(grid, shown, WIDE, "Compile time of each source", detail);
}

// Where the time of the traced compiles goes. The grid is already in order.
function costBars(data, grid, blocks) {
  const shown = blocks.slice(0, Math.max(4, Math.floor(20 / data.variants.length)));
  const detail = shown.length < blocks.length ? `the first ${shown.length} of ${blocks.length}` : "";
  return shown.length > 0 && phaseBars(grid, shown, WIDE, grid.title, detail, grid.id);
}
