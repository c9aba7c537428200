// Elements, axes and marks. Text always enters the page as a text node, never as markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A chart is drawn at the width that it is shown at, so that its text keeps its size.
let WIDE, HALF, THIRD, NARROW;
function fitCharts(pageWidth) {
  const FRAME = 26;
  const GAP = 14;
  const shareOf = (parts) => Math.floor((pageWidth - GAP * (parts - 1)) / parts) - FRAME;
  NARROW = pageWidth < 900;
  [WIDE, HALF, THIRD] = (NARROW ? [1, 1, 1] : [1, 2, 3]).map(shareOf);
}

const colour = (name) => `var(--${name})`;
const seriesColour = (index) => colour(`series${index % 8}`);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function grouped(values, keyOf) {
  const groups = new Map();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(value);
  }
  return groups;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif";
const textWidth = (text) => ruler.measureText(text).width;

// Shortened in the middle, since cases differ at both ends of their names.
function fitted(text, width) {
  const letters = [...text];
  let kept = Math.min(letters.length, Math.floor(width / 3));
  const cut = () =>
    letters.slice(0, Math.ceil(kept / 2)).join("") +
    "…" +
    letters.slice(letters.length - (kept >> 1)).join("");
  if (textWidth(text) <= width) return text;
  while (kept > 2 && textWidth(cut()) > width) --kept;
  return cut();
}

function label(x, y, text, { anchor, fill = "text", width } = {}) {
  const shown = width ? fitted(text, width) : text;
  const attributes = { x, y: y + 4, "text-anchor": anchor, style: `fill:${colour(fill)}` };
  return svg("text", attributes, shown, shown !== text && svg("title", {}, text));
}

const segment = (x1, y1, x2, y2, stroke = colour("rule"), width = 1) =>
  svg("line", { x1, y1, x2, y2, style: `stroke:${stroke};stroke-width:${width}` });

const box = (x, y, width, height, fill, tip) =>
  svg("rect", { x, y, width, height, style: `fill:${fill}` }, tip && svg("title", {}, tip));

const SHAPES = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "M-3.5-3.5h7v7h-7z",
  "M0-5l5 5-5 5-5-5z",
  "M0-5l4.6 8.5h-9.2z",
  "M0 5l4.6-8.5h-9.2z",
];

function mark(x, y, index, { paint = seriesColour(index), hollow = false, tip } = {}) {
  const style = `stroke:${paint};stroke-width:1.5;fill:${hollow ? "none" : paint}`;
  return svg(
    "path",
    { d: SHAPES[index % SHAPES.length], transform: `translate(${x} ${y})`, style },
    tip && svg("title", {}, tip),
  );
}

// `entries` are [name, series index]. It is part of the drawing, so that a saved chart has it.
function legend(entries, width, swatch = mark) {
  let x = 8;
  let y = 12;
  const nodes = entries.map(([name, index]) => {
    const size = Math.min(textWidth(name), width - 30) + 28;
    if (x + size > width && x > 8) [x, y] = [8, y + 17];
    const entry = [swatch(x, y, index), label(x + 10, y, name, { width: width - 30 })];
    x += size;
    return entry;
  });
  return { nodes, height: y + 14 };
}

const UNITS = {
  s: [
    [1e-9, "ns"],
    [1e-6, "µs"],
    [1e-3, "ms"],
    [1, "s"],
  ],
  B: [
    [1, "B"],
    [2 ** 10, "KiB"],
    [2 ** 20, "MiB"],
    [2 ** 30, "GiB"],
  ],
  "B/s": [
    [1, "B/s"],
    [1e6, "MB/s"],
    [1e9, "GB/s"],
  ],
  "FLOP/s": [
    [1e6, "MFLOP/s"],
    [1e9, "GFLOP/s"],
    [1e12, "TFLOP/s"],
  ],
  size: [
    [1, ""],
    [2 ** 10, "Ki"],
    [2 ** 20, "Mi"],
    [2 ** 30, "Gi"],
  ],
  "": [[1, ""]],
};

function tickText(value, unit) {
  if (value === 0) return "0";
  const [factor, name] = UNITS[unit].findLast(([size]) => value >= size * 0.9999) ?? UNITS[unit][0];
  return `${Number((value / factor).toPrecision(5))} ${name}`.trim();
}

const ratioText = (ratio) =>
  ratio >= 2
    ? `${Number(ratio.toPrecision(3))}×`
    : `${ratio > 1 ? "+" : ""}${Number((100 * (ratio - 1)).toPrecision(3))}%`;

// An axis is { name, at(value): from 0 to 1, ticks: [value, text][] }, with the ticks that matter most first.
function linearAxis(low, high, text) {
  if (!(high > low)) [low, high] = low > 0 ? [low * 0.9, low * 1.1] : [0, 1];
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = [1, 2, 5, 10].map((k) => k * power).find((size) => (high - low) / size <= 5.5);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => [
    (first + i) * step,
    text((first + i) * step),
  ]);
  return { at: (value) => (value / step - first) / (last - first), ticks };
}

function logAxis(low, high, base, text) {
  const log = (value) => Math.log(value) / Math.log(base);
  const first = Math.floor(log(low) + 1e-9);
  const last = Math.max(Math.ceil(log(high) - 1e-9), first + 1);
  const stride = [1, 2, 5, 10, 100].find((size) => (last - first) / size <= 6) ?? 1000;
  const ticks = [];
  for (let power = Math.ceil(first / stride) * stride; power <= last; power += stride)
    ticks.push([base ** power, text(base ** power)]);
  return { at: (value) => (log(value) - first) / (last - first), ticks };
}

// Linear near no change and logarithmic far from it, so that 1% stays visible beside 4×.
function ratioAxis(ratios, threshold) {
  const stretch = (ratio) => Math.asinh(Math.log(ratio) / (3 * threshold));
  const low = Math.min(least(ratios.map(stretch)), -0.6) - 0.15;
  const high = Math.max(most(ratios.map(stretch)), 0.6) + 0.15;
  const at = (ratio) => (stretch(ratio) - low) / (high - low);
  const round = [
    1, 2, 0.5, 1.1, 0.9, 10, 0.1, 1.05, 0.95, 1.02, 0.98, 1.2, 0.8, 5, 1.5, 1.01, 0.99, 100, 1.002, 0.998,
  ];
  return {
    at,
    ticks: round
      .filter((ratio) => at(ratio) >= 0 && at(ratio) <= 1)
      .map((ratio) => [ratio, ratio === 1 ? "0" : ratioText(ratio)]),
  };
}

// Room for the ticks and the name under a plot, and for the name beside its ticks.
const UNDER_PLOT = 42;
const BESIDE_TICKS = 18;

// Draws the grid, the axes' names and the ticks that have room, and returns them with the functions that place a value.
function plot({ left, right, top, bottom }, across, up) {
  const x = (value) => left + across.at(value) * (right - left);
  const y = (value) => bottom - up.at(value) * (bottom - top);
  const spaced = (ticks, place, size) =>
    ticks.reduce(
      (kept, tick) =>
        kept.every(
          (other) => Math.abs(place(other[0]) - place(tick[0])) > (size(other[1]) + size(tick[1])) / 2,
        )
          ? [...kept, tick]
          : kept,
      [],
    );
  const nodes = spaced(across.ticks, x, (text) => textWidth(text) + 10).map(([value, text]) => [
    segment(x(value), top, x(value), bottom),
    label(x(value), bottom + 12, text, { anchor: "middle", fill: "quiet" }),
  ]);
  for (const [value, text] of up ? spaced(up.ticks, y, () => 18) : []) {
    nodes.push(
      segment(left, y(value), right, y(value)),
      label(left - 7, y(value), text, { anchor: "end", fill: "quiet" }),
    );
  }
  const name = { anchor: "middle", fill: "quiet" };
  nodes.push(
    label((left + right) / 2, bottom + 30, across.name, name),
    up &&
      svg("g", { transform: `translate(7 ${(top + bottom) / 2}) rotate(-90)` }, label(0, 0, up.name, name)),
  );
  return { x, y, nodes };
}

// Breaks between words.
function linesOf(text, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    if (lines.length > 0 && textWidth(`${lines.at(-1)} ${word}`) <= width)
      lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines;
}

// A file for any viewer: with its caption, and in light colours, written out as attributes.
function standalone(chart, title, detail) {
  const MARGIN = 10;
  const LINE = 17;
  const [, , chartWidth, chartHeight] = chart.getAttribute("viewBox").split(" ").map(Number);
  const caption = [
    ...linesOf(title, chartWidth * 0.9).map((line) => [line, "text"]),
    ...linesOf(detail, chartWidth * 0.9).map((line) => [line, "quiet"]),
  ].filter(([line]) => line);
  const top = MARGIN + caption.length * LINE + 4;
  const [width, height] = [chartWidth + 2 * MARGIN, top + chartHeight + MARGIN];
  const copy = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}` },
    svg("title", {}, title),
    box(0, 0, width, height, colour("page")),
    caption.map(([line, fill], i) => label(MARGIN, MARGIN + 6 + i * LINE, line, { fill, width: chartWidth })),
    svg("g", { transform: `translate(${MARGIN} ${top})` }, [...chart.cloneNode(true).childNodes]),
  );
  const holder = document.body.appendChild(html("div", { class: "saving" }, copy));
  for (const node of copy.querySelectorAll("[style]")) {
    const computed = getComputedStyle(node);
    for (const name of ["fill", "stroke", "stroke-width"])
      node.setAttribute(name, computed.getPropertyValue(name));
    node.removeAttribute("style");
  }
  holder.remove();
  return new XMLSerializer().serializeToString(
    filled(copy, { width, height, "font-family": "sans-serif", "font-size": 12 }, []),
  );
}

function figure(kind, title, detail, width, height, nodes) {
  const chart = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title }, nodes);
  const save = () => {
    const href = URL.createObjectURL(new Blob([standalone(chart, title, detail)], { type: "image/svg+xml" }));
    const words = (text) => text.replace(/[^\p{L}\p{N}.]+/gu, "-").slice(0, 100);
    html("a", { href, download: `${[title, detail].filter(Boolean).map(words).join("-")}.svg` }).click();
  };
  return html(
    "figure",
    { class: `${kind} ${NARROW ? "" : ({ [HALF]: "half", [THIRD]: "third" }[width] ?? "")}` },
    html(
      "figcaption",
      {},
      html("span", {}, html("b", {}, title), " ", html("small", {}, detail)),
      html(
        "button",
        { class: "action", onclick: save, title: "Save as SVG" },
        width === THIRD ? "SVG" : "Save as SVG",
      ),
    ),
    chart,
  );
}
