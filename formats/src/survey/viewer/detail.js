// The selected source: its picture, and the panels that lie one click away.

import { byId, definitions, element, fixed, periodMsOf, short, snrOf, table } from "./text.js";

const percent = (share) => fixed(100 * share, 0) && `${fixed(100 * share, share < 0.1 ? 1 : 0)}%`;

const secondsIn = (signal) => (signal.start_mjd - signal.beam_mjd) * 86400;

function whatOf(signal) {
  return signal.kind === "burst"
    ? `Burst at ${fixed(secondsIn(signal), 3)} s`
    : `${fixed(periodMsOf(signal), 6)} ms`;
}

function dmOf(signal) {
  return signal.dm_error
    ? `${fixed(signal.dm, 2)} ± ${fixed(Math.max(signal.dm_error, 0.01), 2)}`
    : fixed(signal.dm, 2);
}

function link(signal, file) {
  const href = signal.folder_url + file?.split("/").map(encodeURIComponent).join("/");
  return file && element("a", { href }, file);
}

function reasonsPanel(source, signal) {
  const isBurst = signal.kind === "burst";
  const unfolded = signal.near_dm_zero ? "not folded; it is as strong near DM 0" : "";
  return definitions([
    ["Class", source.class],
    ["Known pulsar", source.known],
    ["Other beams", source.reasons.join("; ")],
    ["Its own data", signal.explanation || unfolded],
    [
      "As strong in noise",
      signal.expected_noise < 1e-9 ? "under 1e-9" : short(signal.expected_noise),
    ],
    ["Sigma in the search", fixed(signal.sigma, 1)],
    ["Hits", fixed(signal.hits, 0)],
    [isBurst ? "Width (ms)" : "Seconds searched", short((isBurst ? 1000 : 1) * signal.duration_s)],
    [isBurst ? "Arrival (MJD)" : "From (MJD)", fixed(signal.start_mjd, 9)],
    ["Duty cycle", percent(signal.duty_cycle)],
    ["Share of the band", percent(signal.band_fraction)],
    ["Share of the time", percent(signal.time_fraction)],
    ["Acceleration (m/s²)", fixed(signal.acceleration_m_s2, 2)],
    ["Orbital period (s)", fixed(signal.orbit_period_s, 0)],
    ["a sin i (lt-s)", short(signal.orbit_radius_s)],
    ["Name", signal.name],
    ["Fold", link(signal, signal.pfd)],
    ["Ephemeris", link(signal, signal.par)],
  ]);
}

function harmonicsPanel(signal) {
  const rows = signal.related.map((one) => [
    fixed(periodMsOf(one), 6),
    fixed(signal.period_s / one.period_s, 4),
    fixed(one.dm, 2),
    fixed(one.sigma, 1),
  ]);
  return table(["Period (ms)", "Ratio of frequencies", "DM", "Sigma"], rows);
}

export class Detail {
  constructor() {
    this.tab = "";
    this.tabs = new Map();
    for (const key of ["w", "h", "b"]) {
      this.tabs.set(key, element("button", { type: "button", onclick: () => this.toggle(key) }));
    }
    byId("tabs").append(...this.tabs.values());
  }

  /** `place` picks one of the source's signals. With no source, the page is blank. */
  show(source, place = 0) {
    this.source = source;
    this.place = place;
    const signal = source?.signals[place];
    byId("picture").hidden = !signal?.image;
    if (signal?.image) {
      byId("picture").src = signal.image;
    }
    byId("headline").replaceChildren(...(signal ? this.#headline(signal) : ["No sources"]));
    const titles = {
      w: "Why",
      h: `Harmonics (${signal?.related.length ?? 0})`,
      b: `Beams (${source?.beams ?? 0})`,
    };
    // A source with no picture shows its numbers instead.
    const tab = signal ? this.tab || (signal.image ? "" : "w") : "";
    for (const [key, button] of this.tabs) {
      button.replaceChildren(element("kbd", {}, key), titles[key]);
      button.setAttribute("aria-pressed", key === tab);
    }
    byId("panel").hidden = !tab;
    byId("panel").replaceChildren(tab && this.#panel(tab, signal));
  }

  toggle(tab) {
    this.tab = this.tab === tab ? "" : tab;
    this.show(this.source, this.place);
  }

  /** Moves to another beam's signal of the same source. */
  step(steps) {
    const count = this.source?.signals.length ?? 1;
    this.show(this.source, (this.place + steps + count) % count);
  }

  #headline(signal) {
    const { known, reasons } = this.source;
    const galactic =
      "gl_deg" in signal ? `l = ${fixed(signal.gl_deg, 2)}, b = ${fixed(signal.gb_deg, 2)}` : "";
    const join = (parts) => parts.filter(Boolean).join("  ·  ");
    return [
      join([known, whatOf(signal), `DM ${dmOf(signal)}`, `S/N ${fixed(snrOf(signal), 1)}`]),
      element("small", {}, join([signal.beam, signal.utc, galactic, ...reasons])),
    ];
  }

  #panel(tab, signal) {
    if (tab === "w") {
      return reasonsPanel(this.source, signal);
    }
    return tab === "h" ? harmonicsPanel(signal) : this.#beamsPanel();
  }

  #beamsPanel() {
    const rows = this.source.signals.map((signal, place) => {
      const onclick = () => this.show(this.source, place);
      const button = element("button", { type: "button", onclick }, signal.beam);
      button.setAttribute("aria-pressed", place === this.place);
      return [
        button,
        signal.utc,
        signal.position,
        whatOf(signal),
        dmOf(signal),
        fixed(snrOf(signal), 1),
      ];
    });
    return table(["Beam", "Start", "Position", "Signal", "DM", "S/N"], rows);
  }
}
