// The viewer: joins the filters, the list, the plots and the keys.

import { Detail } from "./detail.js";
import { CLASSES, Labels } from "./labels.js";
import { SourceList } from "./list.js";
import { makePlots } from "./plots.js";
import { byId, definitions, element, periodMsOf, snrOf } from "./text.js";

const page = JSON.parse(byId("data").textContent);
const cautions = new Set();
const labels = new Labels(page.sources, caution);
const list = new SourceList(labels, select, refilter);
const detail = new Detail();
const plots = makePlots(page.sources, { onSelect: select, onBox: keepBox });
const classButtons = new Map();

let shown = [];
let current;
let box; // The sources in a box that was dragged in a plot.

function caution(text) {
  if (!cautions.has(text)) {
    cautions.add(text);
    byId("cautions").append(element("p", {}, `Caution: ${text}.`));
  }
}

function makeFilter() {
  const chosen = Object.fromEntries(new FormData(byId("filters")));
  const text = chosen.text.trim().toLowerCase();
  const isBetween = (value, low, high) =>
    (!low || value >= Number(low)) && (!high || value <= Number(high));
  const hasText = (name) => name.toLowerCase().includes(text);
  return (source) => {
    const [best] = source.signals;
    return (
      (!box || box.has(source)) &&
      (!chosen.class || source.class === chosen.class) &&
      (!chosen.kind || best.kind === chosen.kind) &&
      (!chosen.label || (labels.of(source) || "UNCAT") === chosen.label) &&
      isBetween(snrOf(best), chosen.snrLow, "") &&
      isBetween(best.dm, chosen.dmLow, chosen.dmHigh) &&
      isBetween(periodMsOf(best), chosen.periodLow, chosen.periodHigh) &&
      (hasText(source.known) || source.signals.some((signal) => hasText(signal.beam ?? "")))
    );
  };
}

function refilter() {
  shown = list.sorted(page.sources.filter(makeFilter()));
  for (const plot of plots) {
    plot.show(shown);
  }
  select(shown.includes(current) ? current : shown[0]);
}

function keepBox(sources) {
  box = sources;
  refilter();
}

function select(source) {
  current = source;
  list.show(shown, current);
  detail.show(current);
  for (const plot of plots) {
    plot.mark(current);
  }
  for (const [label, button] of classButtons) {
    button.disabled = !current;
    button.setAttribute("aria-pressed", Boolean(current && label && labels.of(current) === label));
  }
  const labelled = page.sources.filter((one) => labels.of(one)).length;
  byId("count").textContent =
    `${shown.length} of ${page.sources.length} shown, ${labelled} labelled`;
  // The address names the source, so a reload comes back to it.
  history.replaceState(null, "", current ? `#${current.rank}` : "#");
  const next = shown[shown.indexOf(current) + 1]?.signals[0].image;
  if (next) {
    element("img", { src: next });
  }
}

function move(steps) {
  select(shown[Math.min(Math.max(shown.indexOf(current) + steps, 0), shown.length - 1)]);
}

/** A labelled source stays in the list until a filter changes, so that a slip can be undone. */
function label(name) {
  if (current) {
    labels.set(current, name);
    move(name ? 1 : 0);
  }
}

function bindKeys() {
  const actions = {
    " ": () => move(1),
    j: () => move(1),
    ArrowDown: () => move(1),
    k: () => move(-1),
    ArrowUp: () => move(-1),
    PageDown: () => move(20),
    PageUp: () => move(-20),
    Home: () => move(-shown.length),
    End: () => move(shown.length),
    ArrowRight: () => detail.step(1),
    ArrowLeft: () => detail.step(-1),
    w: () => detail.toggle("w"),
    h: () => detail.toggle("h"),
    b: () => detail.toggle("b"),
    s: () => labels.save(page.title),
    "?": () => byId("about").showModal(),
  };
  [...CLASSES, ""].forEach((name, i) => {
    const key = name ? String(i + 1) : "0";
    actions[key] = () => label(name);
    const properties = { type: "button", onclick: actions[key] };
    classButtons.set(
      name,
      element("button", properties, element("kbd", {}, key), name || "No label"),
    );
  });
  byId("classes").append(...classButtons.values());
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input, select")) {
      if (event.key === "Enter" || event.key === "Escape") {
        event.preventDefault();
        event.target.blur();
      }
    } else if (
      !byId("about").open &&
      !event.ctrlKey &&
      !event.metaKey &&
      !event.altKey &&
      event.key in actions
    ) {
      event.preventDefault();
      actions[event.key]();
    }
  });
}

function bindFilters() {
  const form = byId("filters");
  form.elements.label.append(...["UNCAT", ...CLASSES].map((name) => element("option", {}, name)));
  form.oninput = refilter;
  // The keys go back to the list once a choice is made.
  form.onchange = ({ target }) => {
    if (target.matches("select")) {
      target.blur();
      refilter();
    }
  };
  form.onsubmit = (event) => event.preventDefault();
  // The fields are cleared only after this event.
  form.onreset = () => setTimeout(() => keepBox(undefined));
}

function fillAbout() {
  for (const { title, details, image, code } of page.sections) {
    byId("about").append(
      element("h2", {}, title),
      definitions(details.map(({ name, value }) => [name, value])),
      image && element("img", { src: image, alt: title }),
      code && element("pre", {}, code),
    );
  }
  byId("show-about").onclick = () => byId("about").showModal();
}

document.title = byId("title").textContent = page.title;
page.cautions.forEach(caution);
bindKeys();
bindFilters();
fillAbout();
byId("save").onclick = () => labels.save(page.title);
window.onresize = refilter;
// Another tab has labelled something.
window.onstorage = () => {
  labels.load();
  select(current);
};
current = page.sources.find((source) => `#${source.rank}` === location.hash);
refilter();
