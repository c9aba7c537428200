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
      place: sum(entry.lines.map(logOf)),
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
  const variantWidth = several ? Math.min(most(others.map(textWidth)), WIDE / 6) + 12 : 0;
  // On a narrow screen a case's name has a line of its own, and the marks' colours alone give the verdicts.
  const nameWidth = NARROW ? WIDE : Math.min(most(shown.map(({ block }) => textWidth(block.label))), 330);
  const nameLine = NARROW ? 16 : 0;
  const left = (NARROW ? 0 : nameWidth) + 14 + variantWidth;
  const textEnd = NARROW ? WIDE : WIDE - 78;
  const textRoom = most(lines.map((line) => textWidth(line.texts[change]))) + 16;
  const area = {
    left,
    right: textEnd - textRoom,
    top: 24,
    bottom: 24 + lines.length * pitch + shown.length * (gap + nameLine),
  };
  const axis = {
    name: `change against ${fitted(data.baseline, 120)}`,
    ...ratioAxis(
      lines.flatMap((line) => [line.low || line.ratio || 1, line.high || line.ratio || 1]),
      data.threshold,
    ),
  };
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
    nodes.push(label(0, y, entry.block.label, { width: nameWidth + 1 }));
    if (several) nodes.push(segment(0, y - (pitch + gap) / 2, WIDE, y - (pitch + gap) / 2));
    y += nameLine;
    for (const line of entry.lines) {
      const tone = VERDICT_COLOURS[line.verdict] ?? "quiet";
      const index = several ? data.variants.indexOf(line.head) : 0;
      const paint = several ? seriesColour(index) : colour(tone);
      nodes.push(
        several &&
          label(left - 8, y, line.head, { anchor: "end", fill: `series${index % 8}`, width: variantWidth }),
        isBroken(line)
          ? label(textEnd, y, `${line.head}: ${line.note}`, {
              anchor: "end",
              fill: tone,
              width: textEnd - 12 - left,
            })
          : [
              filled(segment(x(1), y, x(line.ratio), y, paint, 7), { opacity: 0.14 }, []),
              line.low && segment(x(line.low), y, x(line.high), y, paint, 2),
              mark(x(line.ratio), y, index, {
                paint,
                hollow: !isDecided(line),
                tip: `${line.head}: ${line.texts[change]} ${line.note}`,
              }),
              label(textEnd, y, line.texts[change], { anchor: "end", fill: NARROW ? tone : "text" }),
            ],
        !NARROW && label(WIDE - 68, y, line.verdict, { fill: tone }),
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
    area.bottom + UNDER_PLOT,
    nodes,
  );
}

// Each variant's totals over the blocks that pass the filter. Where that is no source, the sources are those of
// the cases' benchmarks.
function filteredTotals(data, cases, chosenSources, allSources) {
  const benchmarks = new Set(cases.map((block) => block.benchmark));
  const sources =
    chosenSources.length > 0 ? chosenSources : allSources.filter((block) => benchmarks.has(block.benchmark));
  const inAll = (blocks) =>
    blocks.filter(
      (block) =>
        !block.secondary && block.lines.filter((line) => line.numbers[0] > 0).length === data.variants.length,
    );
  return data.variants.map((variant, index) => {
    const times = inAll(cases).map((block) => block.lines[index]);
    const mean = (field) =>
      times.every((line) => line[field] > 0)
        ? Math.exp(sum(times.map((line) => Math.log(line[field]))) / times.length)
        : null;
    return {
      variant,
      cases: times.length,
      compiles: inAll(sources).length,
      ratio: mean("ratio"),
      low: mean("low"),
      high: mean("high"),
      compile_time: sum(inAll(sources).map((block) => block.lines[index].numbers[0])),
    };
  });
}

// `totals` has an entry for each variant. One that lacks cases or sources cannot be set against the others.
function tradeOffPlot(data, totals) {
  const baseline = totals.find((total) => total.variant === data.baseline);
  const cases = most(totals.filter((total) => total !== baseline).map((total) => total.cases));
  const points = totals
    .map((total, index) => ({ ...total, index, ratio: total === baseline ? 1 : total.ratio }))
    .filter((point) => point.compile_time && point.ratio && point.cases > 0)
    .filter((point) => point.cases >= cases && point.compiles === baseline.compiles);
  if (points.length < 2) return null;
  const key = legend(
    points.map((point) => [point.variant, point.index]),
    HALF,
  );
  const area = {
    left: 66,
    right: HALF - 24,
    top: key.height + 6,
    bottom: key.height + Math.min(230, 40 + 44 * points.length),
  };
  const changes = points
    .flatMap((point) => [point.low ?? point.ratio, point.high ?? point.ratio])
    .map((ratio) => ratio - 1);
  const { x, y, nodes } = plot(
    area,
    {
      name: "CPU time to compile",
      ...linearAxis(0, 1.05 * most(points.map((point) => point.compile_time)), (value) =>
        tickText(value, "s"),
      ),
    },
    {
      name: "run time",
      ...linearAxis(least(changes) - data.threshold, most(changes) + data.threshold, (value) =>
        value ? ratioText(1 + value) : "0",
      ),
    },
  );
  for (const point of points) {
    const across = x(point.compile_time);
    nodes.push(
      point.low && segment(across, y(point.low - 1), across, y(point.high - 1), seriesColour(point.index), 2),
      mark(across, y(point.ratio - 1), point.index, { tip: point.text || point.variant }),
    );
  }
  nodes.push(key.nodes);
  return figure(
    "trade-off",
    "Run time against compile time",
    `over ${counted(cases, "case")} and ${counted(baseline.compiles, "build step")}; lower left is better`,
    HALF,
    area.bottom + UNDER_PLOT,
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
const phaseTotal = (grid, line) => sum(phasesOf(grid).map(({ column }) => line.numbers[column]));

function phaseBars(grid, blocks, width, title, detail, name = "phases") {
  const key = legend(
    phasesOf(grid).map(({ title, series }) => [title, series]),
    width,
    (x, y, index) => box(x - 5, y - 5, 10, 10, seriesColour(index)),
  );
  const lines = blocks.flatMap((block) => block.lines);
  const headWidth = Math.min(most(lines.map((line) => textWidth(line.head))), width / 3);
  const nameWidth = NARROW ? width : Math.min(most(blocks.map((block) => textWidth(block.label))), 300);
  const nameLine = NARROW && blocks[0].label ? 16 : 0;
  const left = (NARROW ? 0 : nameWidth) + headWidth + 22;
  const pitch = Math.max(17, Math.min(nameWidth === 0 ? 66 : 24, 230 / lines.length));
  const area = {
    left,
    right: width - 50,
    top: key.height,
    bottom: key.height + lines.length * pitch + blocks.length * (6 + nameLine),
  };
  const { x, nodes } = plot(area, {
    name: "CPU time",
    ...linearAxis(0, most(lines.map((line) => phaseTotal(grid, line))), (value) => tickText(value, "s")),
  });
  let y = area.top + 3 + pitch / 2;
  for (const block of blocks) {
    nodes.push(label(0, y, block.label, { width: nameWidth + 1 }));
    y += nameLine;
    for (const line of block.lines) {
      let total = 0;
      for (const { title: phase, column, series } of phasesOf(grid)) {
        const seconds = line.numbers[column];
        const tip = `${phase}: ${tickText(Number(seconds?.toPrecision(2) ?? 0), "s")}`;
        if (seconds > 0)
          nodes.push(
            box(
              x(total),
              y - pitch * 0.38,
              x(total + seconds) - x(total),
              pitch * 0.76,
              seriesColour(series),
              tip,
            ),
          );
        total += seconds;
      }
      nodes.push(
        label(left - 8, y, line.head, { anchor: "end", width: headWidth + 1 }),
        label(x(total) + 5, y, tickText(Number(total.toPrecision(2)), "s"), { fill: "quiet" }),
      );
      y += pitch;
    }
    y += 6;
  }
  return figure(name, title, detail, width, area.bottom + UNDER_PLOT, [nodes, key.nodes]);
}

function phaseTotals(data, grid, blocks) {
  const common = blocks.filter((block) => block.label && block.lines.length === data.variants.length);
  if (common.length === 0) return null;
  const lines = data.variants.map((head, variant) => ({
    head,
    numbers: grid.columns.map((_, phase) => sum(common.map((block) => block.lines[variant].numbers[phase]))),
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
