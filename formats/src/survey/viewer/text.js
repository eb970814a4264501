// Makes elements and formats numbers. Text only ever enters the page as text nodes.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const byId = (id) => document.getElementById(id);

/** A missing value gives "". */
export const fixed = (value, decimals) => (Number.isFinite(value) ? value.toFixed(decimals) : "");

export const short = (value) =>
  Number.isFinite(value) ? String(Number(value.toPrecision(3))) : "";

export const snrOf = (signal) => signal.fold_snr ?? signal.sigma;

export const periodMsOf = (signal) => 1000 * signal.period_s;

/** `pairs` are [name, value]. Those with no value are left out. */
export function definitions(pairs) {
  const items = pairs
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, ...items);
}

export function table(titles, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, line("th", titles), ...rows.map((cells) => line("td", cells)));
}
