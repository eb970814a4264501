// Scatter plots that share the list's selection. A click picks a source, and a drag filters.

import { byId, element, periodMsOf, short, snrOf } from "./text.js";

const AXES = {
  period: { title: "Period (ms)", value: periodMsOf, isLog: true },
  dm: { title: "DM", value: (signal) => signal.dm },
  snr: { title: "S/N", value: snrOf, isLog: true },
  ra: { title: "RA (deg)", value: (signal) => signal.ra_deg, isReversed: true },
  dec: { title: "Dec (deg)", value: (signal) => signal.dec_deg },
};
const MARGIN = { left: 44, right: 8, top: 8, bottom: 17 };
const CLICK_PIXELS = 5;

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** Gives each source a place from 0 to 1, or NaN if it has no such value. */
class Scale {
  constructor(axis, sources) {
    this.axis = axis;
    const values = sources.map((source) => this.#coordinate(source)).filter(Number.isFinite);
    this.low = values.reduce((a, b) => Math.min(a, b), Infinity);
    this.high = values.reduce((a, b) => Math.max(a, b), -Infinity);
    const margin = Math.max(0.06 * (this.high - this.low), 0.05);
    [this.low, this.high] = [this.low - margin, this.high + margin];
    if (axis.isReversed) {
      [this.low, this.high] = [this.high, this.low];
    }
  }

  place(source) {
    return (this.#coordinate(source) - this.low) / (this.high - this.low);
  }

  /** The number at a place, with enough digits to tell the ends apart. */
  text(place) {
    const value = this.low + place * (this.high - this.low);
    if (this.axis.isLog || !Number.isFinite(value)) {
      return short(10 ** value);
    }
    return value.toFixed(Math.max(0, 1 - Math.floor(Math.log10(Math.abs(this.high - this.low)))));
  }

  #coordinate(source) {
    const value = this.axis.value(source.signals[0]);
    return this.axis.isLog ? Math.log10(value) : value;
  }
}

class Plot {
  constructor(x, y, sources, { onSelect, onBox }) {
    this.x = new Scale(x, sources);
    this.y = new Scale(y, sources);
    this.sources = sources;
    this.canvas = element("canvas", { title: `${y.title} against ${x.title}` });
    this.background = element("canvas");
    byId("plots").append(this.canvas);
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      this.drag = { from: [event.offsetX, event.offsetY], to: [event.offsetX, event.offsetY] };
    };
    this.canvas.onpointermove = (event) => {
      if (this.drag) {
        this.drag.to = [event.offsetX, event.offsetY];
        this.mark(this.current);
      }
    };
    this.canvas.onpointerup = () => this.#release(onSelect, onBox);
  }

  /** Draws the points once. Those that are filtered out stay as a faint background. */
  show(shown) {
    this.shown = shown;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    for (const canvas of [this.canvas, this.background]) {
      canvas.width = Math.max(1, width * devicePixelRatio);
      canvas.height = Math.max(1, height * devicePixelRatio);
    }
    this.width = width - MARGIN.left - MARGIN.right;
    this.height = height - MARGIN.top - MARGIN.bottom;
    const pen = this.background.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.#drawAxes(pen);
    const side = this.sources.length > 1000 ? 2 : 4;
    const dots = (sources, name) => {
      pen.fillStyle = colour(name);
      for (const source of sources) {
        const [x, y] = this.#point(source);
        pen.fillRect(x - side / 2, y - side / 2, side, side);
      }
    };
    dots(this.sources, "line");
    for (const name of ["interference", "known", "new"]) {
      dots(
        shown.filter((source) => source.class.replace("pulse", "known") === name),
        name,
      );
    }
  }

  mark(current) {
    this.current = current;
    const pen = this.canvas.getContext("2d");
    pen.reset();
    pen.drawImage(this.background, 0, 0);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = colour("current");
    pen.lineWidth = 2;
    if (current) {
      pen.arc(...this.#point(current), 6, 0, 2 * Math.PI);
      pen.stroke();
    }
    if (this.drag) {
      const { from, to } = this.drag;
      pen.strokeRect(...from, to[0] - from[0], to[1] - from[1]);
    }
  }

  #point(source) {
    return [
      MARGIN.left + this.x.place(source) * this.width,
      MARGIN.top + (1 - this.y.place(source)) * this.height,
    ];
  }

  #release(onSelect, onBox) {
    if (!this.drag) {
      return;
    }
    const { from, to } = this.drag;
    this.drag = undefined;
    const apart = ([x, y]) => Math.hypot(x - to[0], y - to[1]);
    if (apart(from) > CLICK_PIXELS) {
      const isInside = (value, axis) => (value - from[axis]) * (value - to[axis]) <= 0;
      onBox(new Set(this.shown.filter((source) => this.#point(source).every(isInside))));
      return;
    }
    const distance = (source) => apart(this.#point(source));
    const near = this.shown.filter((source) => distance(source) < 3 * CLICK_PIXELS);
    onSelect(near.sort((a, b) => distance(a) - distance(b))[0] ?? this.current);
  }

  #drawAxes(pen) {
    pen.strokeStyle = colour("line");
    pen.strokeRect(MARGIN.left, MARGIN.top, this.width, this.height);
    pen.fillStyle = colour("dim");
    pen.font = "10px system-ui, sans-serif";
    const write = (text, align, x, y) => {
      pen.textAlign = align;
      pen.fillText(text, MARGIN.left + x, MARGIN.top + y);
    };
    write(this.x.text(0), "left", 0, this.height + 12);
    write(this.x.axis.title, "center", this.width / 2, this.height + 12);
    write(this.x.text(1), "right", this.width, this.height + 12);
    write(this.y.text(0), "right", -3, this.height);
    write(this.y.axis.title.split(" ")[0], "right", -3, this.height / 2 + 4);
    write(this.y.text(1), "right", -3, 8);
  }
}

/** `handlers` has onSelect(source) and onBox(set of sources). */
export function makePlots(sources, handlers) {
  const { period, dm, snr, ra, dec } = AXES;
  const pairs = [
    [period, dm],
    [period, snr],
    [dm, snr],
    [ra, dec],
  ];
  return pairs.map(([x, y]) => new Plot(x, y, sources, handlers));
}
