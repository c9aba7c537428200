// A grid as a table that sorts by any column. Only a page of its lines is ever in the document.

const PAGE_LINES = 300;
const PRINTED_LINES = 5000;
const byName = new Intl.Collator("en", { numeric: true }).compare;

function diffView(text) {
  const kinds = { "+": "added", "-": "removed", "@": "place" };
  return html(
    "pre",
    {},
    text.split("\n").map((line) => html("span", { class: kinds[line[0]] }, line + "\n")),
  );
}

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
    this.hasNotes = grid.blocks.some((block) => block.lines.some((line) => line.note || line.diff !== null));
    this.columns = [
      { title: grid.subject, name: true },
      ...(grid.nested ? [{ title: grid.id === "trend" ? "run" : "variant", fixed: true }] : []),
      ...grid.columns.map((column, index) => ({ ...column, index })),
      ...(this.hasNotes ? [{ title: "note", fixed: true }] : []),
    ];
    this.node = html("div", { class: "table", id: `${grid.id}-table` });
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
    return html(
      "th",
      { class: column.numeric ? "numeric" : undefined, "aria-sort": order },
      column.fixed ? column.title : html("a", { href: "#", role: "button", onclick: sort }, column.title),
    );
  }

  cell(line, column, index) {
    const judged = !column.metric && (column.numeric ? isDecided(line) : line.texts[index] === line.verdict);
    return html(
      "td",
      { class: `${column.numeric ? "numeric" : ""} ${judged ? line.verdict : ""}` },
      line.texts[index],
    );
  }

  body(block) {
    const toggle = (line) => {
      if (!this.open.delete(line)) this.open.add(line);
      node.replaceWith(this.body(block));
    };
    const name = nameOf(block);
    const nameCell = html(
      "td",
      { class: name.length > 50 ? "name long" : "name", rowspan: block.lines.length, title: name },
      name.length > 200 ? `${name.slice(0, 200)}…` : name,
    );
    const rows = block.lines.map((line, position) =>
      html(
        "tr",
        {},
        position === 0 && nameCell,
        this.grid.nested && html("td", {}, line.head),
        this.grid.columns.map((column, index) => this.cell(line, column, index)),
        this.hasNotes &&
          html(
            "td",
            { class: "note" },
            line.diff !== null &&
              html(
                "button",
                { class: "action diff", onclick: () => toggle(line) },
                this.open.has(line) ? "hide diff" : "diff",
              ),
            " ",
            line.note,
          ),
      ),
    );
    const diffs = block.lines
      .filter((line) => this.open.has(line))
      .map((line) =>
        html(
          "tr",
          {},
          html("td", { class: "diff", colspan: this.columns.length }, diffView(this.data.diffs[line.diff])),
        ),
      );
    const node = html("tbody", {}, rows, diffs);
    return node;
  }

  draw(lines = this.lines) {
    let room = lines;
    const page = this.ordered().filter((block) => room > 0 && ((room -= block.lines.length), true));
    const more = () => {
      this.lines *= 3;
      this.draw();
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
      html("div", { class: "scroll" }, table),
      count,
      this.grid.remarks.map((remark) => html("p", { class: "remark" }, remark)),
    ]);
  }
}
