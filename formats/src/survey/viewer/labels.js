// Keeps labels in the browser, and saves them in CandyJar's layout.

import { element } from "./text.js";

/** The keys 1 to 6 give these. */
export const CLASSES = ["T1_CAND", "T2_CAND", "KNOWN_PSR", "NB_PSR", "RFI", "NOISE"];

const keyOf = (signal) => `stretto label ${signal.png}`;

/**
 * A source's `label` is what the survey had when the page was written, and its `chosen` is what the
 * user has made of that. A choice lapses once the survey has taken any newer label.
 */
export class Labels {
  /** `warn` is told if the browser will not keep them. */
  constructor(sources, warn) {
    this.sources = sources;
    this.warn = warn;
    this.load();
  }

  load() {
    this.#withStorage((storage) => {
      for (const source of this.sources) {
        // The signal that was labelled may since have been outshone, which overrules NOISE.
        source.chosen = source.signals
          .map((signal) => JSON.parse(storage.getItem(keyOf(signal))))
          .find(
            (kept, i) => kept?.over === source.label_number && (i === 0 || kept.chosen !== "NOISE"),
          )?.chosen;
      }
    });
  }

  of(source) {
    return source.chosen ?? source.label;
  }

  /** An empty label takes any other away. */
  set(source, label) {
    source.chosen = label;
    const kept = JSON.stringify({ chosen: label, over: source.label_number });
    this.#withStorage((storage) => storage.setItem(keyOf(source.signals[0]), kept));
  }

  /** Only this user's choices are saved, so that the file cannot undo anyone else's. */
  save(title) {
    const lines = this.sources
      .filter((source) => source.chosen !== undefined)
      .map(({ chosen, signals: [best] }) => [
        best.beam_id,
        best.utc,
        best.png,
        chosen || "CLEARED",
      ]);
    const text = [["beamid", "utc", "png", "classification"], ...lines].map((line) => `${line}\n`);
    const href = URL.createObjectURL(new Blob(text, { type: "text/csv" }));
    element("a", { href, download: `${title}_labels.csv` }).click();
  }

  #withStorage(use) {
    try {
      use(localStorage);
    } catch {
      this.warn("this browser will not keep the labels, so save them before you leave");
    }
  }
}
