// A grid as a table that sorts by any column. Only a page of its lines is ever in the document.

const PAGE_LINES = 300;
const PRINTED_LINES = 5000;
const byName = new Intl.Collator("en", { numeric: true }).compare;

class TableView {
  constructor(data, grid) {
    Object.assign(this, {
      data,
      grid,
      blocks: [],
      lines: PAGE_LINES,
      sorted: null,
      descending: false,
      open: new Set(),
    });
    this.hasCode = grid.blocks.some((block) => block.lines.some((line) => this.codeOf(block, line)));
    this.columns = [
      { title: grid.subject, name: true },
      ...(grid.nested ? [{ title: grid.id === "trend" ? "run" : "variant", fixed: true }] : []),
      ...grid.columns.map((column, index) => ({ ...column, index })),
      ...(this.hasCode ? [{ title: "code", fixed: true }] : []),
    ];
    this.node = html("div", { class: "table", id: `${grid.id}-table` });
  }

  // The word on the button that opens the line's code, and what it shows; null if it has none.
  codeOf(block, line) {
    if (line.diff !== null) return { word: "diff", view: () => diffView(this.data, line) };
    const kernels = kernelsOf(this.data, block, line);
    return kernels.length > 0 ? { word: "kernels", view: () => kernelsView(this.data, kernels) } : null;
  }

  show(blocks) {
    this.blocks = blocks;
    this.lines = PAGE_LINES;
    this.draw();
  }

  sortBy(column) {
    this.descending = this.sorted === column ? !this.descending : Boolean(column.numeric);
    this.sorted = column;
    this.draw();
    this.node.querySelector("[aria-sort] a").focus();
  }

  // An item goes by its most extreme line, and one with nothing in the column goes last.
  ordered() {
    const column = this.sorted;
    if (!column) return this.blocks;
    const keyOf = (block) => {
      if (column.name) return nameOf(block);
      if (!column.numeric)
        return (
          block.lines
            .map((line) => line.texts[column.index])
            .filter((text) => text !== "baseline")
            .sort()
            .join(" ") || null
        );
      const numbers = block.lines
        .map((line) => line.numbers[column.index])
        .filter((number) => number !== null);
      return numbers.length === 0 ? null : this.descending ? most(numbers) : least(numbers);
    };
    const compare = column.numeric ? (a, b) => a - b : byName;
    return this.blocks
      .map((block) => [keyOf(block), block])
      .sort(([a], [b]) =>
        a === null || b === null
          ? (a === null) - (b === null)
          : this.descending
            ? compare(b, a)
            : compare(a, b),
      )
      .map(([, block]) => block);
  }

  header(column) {
    const order = this.sorted === column ? (this.descending ? "descending" : "ascending") : undefined;
    // A link, because browsers leave buttons out of the headers that they repeat on printed pages.
    const sort = (event) => {
      event.preventDefault();
      this.sortBy(column);
    };
    const onkeydown = (event) => event.key === " " && sort(event);
    return html(
      "th",
      { class: column.numeric ? "numeric" : undefined, "aria-sort": order },
      column.fixed
        ? column.title
        : html("a", { href: "#", role: "button", onclick: sort, onkeydown }, column.title),
    );
  }

  cell(line, column, index) {
    const judged = !column.metric && (column.numeric ? isDecided(line) : line.texts[index] === line.verdict);
    return html(
      "td",
      {
        class: `${column.numeric ? "numeric" : ""} ${judged ? line.verdict : ""}`,
        "data-title": ["change", "verdict"].includes(column.title) ? undefined : column.title,
      },
      line.texts[index],
    );
  }

  // A line's row, with its note and its code in rows of their own, which take the width that the names leave.
  rowsOf(block, line) {
    const under = (kind, ...children) =>
      html("tr", { class: kind }, html("td", { colspan: this.columns.length - 1 }, children));
    const code = this.codeOf(block, line);
    const panel = code && under("code");
    const button = code && html("button", { class: `action ${code.word}` }, code.word);
    const update = () => {
      button.setAttribute("aria-expanded", this.open.has(line));
      panel.firstChild.replaceChildren();
      if (this.open.has(line)) filled(panel.firstChild, {}, code.view());
      showCauses(panel);
    };
    button?.addEventListener("click", () => {
      if (!this.open.delete(line)) this.open.add(line);
      update();
      panel.scrollIntoView({ block: "nearest" });
    });
    if (code) update();
    const figures = html(
      "tr",
      {},
      this.grid.nested && html("td", { class: "head" }, line.head),
      this.grid.columns.map((column, index) => this.cell(line, column, index)),
      this.hasCode && html("td", {}, button),
    );
    return [figures, line.note && under("note", line.note), panel].filter(Boolean);
  }

  body(block) {
    const rows = block.lines.flatMap((line) => this.rowsOf(block, line));
    const name = nameOf(block);
    rows[0].prepend(
      html(
        "td",
        { class: name.length > 36 ? "name long" : "name", rowspan: rows.length, title: name },
        name.length > 200 ? `${name.slice(0, 200)}…` : name,
      ),
    );
    return html("tbody", { class: block.secondary ? "context" : undefined, tabindex: -1 }, rows);
  }

  // A table that is wider than the page gives each name a line, with its figures flowing under it.
  fit() {
    this.node.classList.remove("stacked");
    this.node.classList.toggle(
      "stacked",
      this.node.querySelector("table").offsetWidth > this.node.clientWidth + 1,
    );
  }

  draw(lines = this.lines) {
    let room = lines;
    const page = this.ordered().filter((block) => room > 0 && ((room -= block.lines.length), true));
    const more = () => {
      this.lines *= 3;
      this.draw();
      this.node.querySelectorAll("tbody")[page.length].focus();
    };
    const count =
      page.length < this.grid.blocks.length &&
      html(
        "p",
        { class: "remark" },
        `Showing ${page.length} of ${this.grid.blocks.length} ${this.grid.subject}s. `,
        page.length < this.blocks.length &&
          html("button", { class: "action more", onclick: more }, "Show more"),
      );
    const table = html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          this.columns.map((column) => this.header(column)),
        ),
      ),
      page.map((block) => this.body(block)),
    );
    this.node.replaceChildren();
    filled(this.node, {}, [
      table,
      count,
      this.grid.remarks.map((remark) => html("p", { class: "remark" }, remark)),
    ]);
    this.fit();
    showCauses(this.node);
  }
}
