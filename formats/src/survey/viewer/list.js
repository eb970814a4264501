// The list of sources. Only the rows in sight exist, so its length costs nothing.

import { byId, element, fixed, periodMsOf, snrOf } from "./text.js";

const ROW_PIXELS = 24;

export class SourceList {
  /** `onSelect` gets a source, and `onSort` is called when the order changes. */
  constructor(labels, onSelect, onSort) {
    const best = (value) => (source) => value(source.signals[0]);
    this.columns = [
      { title: "#", value: (source) => source.rank, text: String },
      {
        title: "Period (ms)",
        value: best(periodMsOf),
        text: (ms) => (ms ? ms.toPrecision(8) : "burst"),
      },
      { title: "DM", value: best((signal) => signal.dm), text: (dm) => fixed(dm, 1) },
      {
        title: "S/N",
        value: best(snrOf),
        text: (snr) => fixed(snr, snr < 1000 ? 1 : 0),
        falls: true,
      },
      { title: "Epochs", value: (source) => source.epochs, text: String, falls: true },
      { title: "Class", value: (source) => labels.of(source) || source.class, text: String },
    ];
    this.labels = labels;
    this.onSelect = onSelect;
    this.order = { column: this.columns[0], sign: 1 };
    this.sources = [];
    for (const column of this.columns) {
      const onclick = () => {
        const first = column.falls ? -1 : 1;
        this.order = { column, sign: this.order.column === column ? -this.order.sign : first };
        onSort();
      };
      byId("heading").append(element("button", { type: "button", onclick }, column.title));
    }
    byId("list").addEventListener("scroll", () => this.draw());
  }

  /** Sources that lack the value come last. */
  sorted(sources) {
    const { column, sign } = this.order;
    const lacks = (value) => Number(Number.isNaN(value));
    return [...sources].sort((first, second) => {
      const [a, b] = [column.value(first), column.value(second)];
      return lacks(a) - lacks(b) || sign * ((a > b) - (a < b));
    });
  }

  show(sources, current) {
    this.sources = sources;
    this.current = current;
    const list = byId("list");
    byId("rows").style.height = `${sources.length * ROW_PIXELS}px`;
    const top = sources.indexOf(current) * ROW_PIXELS;
    const margin = 2 * ROW_PIXELS;
    list.scrollTop = Math.min(
      Math.max(list.scrollTop, top + ROW_PIXELS + margin - list.clientHeight),
      top - margin,
    );
    this.draw();
  }

  draw() {
    const list = byId("list");
    const first = Math.floor(list.scrollTop / ROW_PIXELS);
    const inSight = this.sources.slice(
      first,
      first + Math.ceil(list.clientHeight / ROW_PIXELS) + 1,
    );
    byId("rows").replaceChildren(...inSight.map((source, i) => this.#row(source, first + i)));
  }

  #row(source, place) {
    const cells = this.columns.map(({ value, text }) => element("span", {}, text(value(source))));
    const className = `row ${source.class} ${this.labels.of(source) ? "labelled" : ""}`;
    const row = element("div", { className, onclick: () => this.onSelect(source) }, ...cells);
    row.style.top = `${place * ROW_PIXELS}px`;
    row.setAttribute("aria-selected", source === this.current);
    return row;
  }
}
