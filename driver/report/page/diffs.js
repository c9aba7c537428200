// The code behind a line of a table: a kernel's diff, or the kernels that a case launches.

function diffView(data, line) {
  const { text, isPtx, focus } = data.diffs[line.diff];
  const kinds = { "+": "added", "-": "removed", "@": "place" };
  const lines = text
    .split("\n")
    .map((each, i) =>
      html("span", { class: kinds[each[0]], "data-focus": i === focus ? "" : undefined }, each + "\n"),
    );
  return [
    html(
      "p",
      { class: "sides" },
      html("b", {}, isPtx ? "PTX" : "Machine code"),
      isPtx && ", as there was no disassembler",
      ": ",
      html("span", { class: "removed" }, `− ${data.baseline}`),
      ", ",
      html("span", { class: "added" }, `+ ${line.head}`),
    ),
    html("pre", { tabindex: 0 }, lines),
  ];
}

// Scrolls each diff to the first line that its note is about.
function showCauses(node) {
  const LINES_BEFORE = 3;
  for (const line of node.querySelectorAll("[data-focus]"))
    line.parentNode.scrollTop = line.offsetTop - LINES_BEFORE * line.offsetHeight;
}

// A program that is one of a project's several has the project's kernels.
function kernelsOf(data, block, line) {
  if (line.verdict === "baseline" || line.kernels.length === 0) return [];
  data.kernels ??= grouped(
    data.grids.find((grid) => grid.id === "code")?.blocks ?? [],
    (each) => each.kernel,
  );
  return line.kernels.flatMap((name) => {
    const namesakes = data.kernels.get(name) ?? [];
    const kernel =
      namesakes.find((each) => each.benchmark === block.benchmark) ??
      namesakes.find((each) => block.benchmark.startsWith(`${each.benchmark}/`));
    const own = kernel?.lines.find((each) => each.head === line.head);
    return own ? [{ name, line: own }] : [];
  });
}

function kernelsView(data, kernels) {
  return kernels.map(({ name, line }) => {
    const words = [html("b", {}, name), ` ${[line.verdict, line.note].filter(Boolean).join(": ")}`];
    if (line.diff === null) return html("p", {}, words);
    const details = html("details", {}, html("summary", {}, words));
    const fill = () => filled(details, {}, details.querySelector("pre") ? [] : diffView(data, line));
    details.addEventListener("toggle", () => showCauses(fill()), { once: true });
    details.open = kernels.length === 1;
    return details.open ? fill() : details;
  });
}
