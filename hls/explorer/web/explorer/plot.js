// Speed against size, for every plan of the sweep.

import { card, counted, fill, grouped, h, percent, pressable, svg } from "../shared/dom.js";
import { diagnosticBox } from "../shared/source.js";
import { areSame } from "./settings.js";
import { describePoint } from "./verdict.js";

const [PLOT_WIDTH, PLOT_HEIGHT] = [380, 220];
const [PLOT_LEFT, PLOT_BOTTOM] = [56, 190];

/** @type {{ name: string, of: (figures: Figures) => number, label: (value: number) => string }[]} */
const SIZE_AXES = [
  { name: "share of the device", of: (figures) => figures.device_share, label: percent },
  {
    name: "RAM blocks",
    of: (figures) => figures.design_area.rams,
    label: (blocks) => grouped(Math.round(blocks)),
  },
  { name: "LUTs", of: (figures) => figures.design_area.luts, label: (luts) => grouped(Math.round(luts)) },
];

/**
 * Logarithmic in the distance from the least value, which spreads out plans that differ by little.
 * @param {number[]} values @param {number} from @param {number} to @param {number} softness 1 is a plain logarithm.
 */
function plotScale(values, from, to, softness) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const origin = least - (softness * least || 1);
  const bend = (/** @type {number} */ value) => Math.log(value - origin);
  const unbend = (/** @type {number} */ bent) => Math.exp(bent) + origin;
  const span = bend(most) - bend(least);
  const place = (/** @type {number} */ value) =>
    from + (to - from) * (span ? (bend(value) - bend(least)) / span : 0.5);
  return { place, ticks: span ? [least, unbend(bend(least) + span / 2), most] : [least] };
}

export class TradeOffs {
  #axis = h(
    "select",
    { "aria-label": "Size", onchange: () => this.#draw() },
    SIZE_AXES.map(({ name }) => h("option", {}, name)),
  );
  #picture = h("div", { class: "plot" });
  #caption = h("p", { class: "quiet small plot-caption" });
  element = card(
    "Trade-offs",
    h("div", { class: "row small" }, "Cycles against the design's", this.#axis),
    this.#picture,
    this.#caption,
  );
  #draw = () => {};

  /**
   * @param {Outcome<Point[]> | null} sweep @param {MemoryAttributes} now
   * @param {Figures | undefined} chosen @param {Choose} choose
   */
  show(sweep, now, chosen, choose) {
    this.#draw = () => {
      this.#describe(undefined);
      if (sweep?.answer) fill(this.#picture, this.#plot(sweep.answer, now, chosen, choose));
      else
        fill(
          this.#picture,
          sweep ? diagnosticBox(sweep.refusal) : h("p", { class: "quiet" }, "Compiling each plan…"),
        );
    };
    this.#draw();
  }

  /** @param {Point | undefined} point */
  #describe(point) {
    const legend =
      "Filled points are the best trade-offs, and the ring is your choice. Green ones are conflict free.";
    fill(this.#caption, point ? this.#label(point) : legend);
  }

  /** @param {Point} point */
  #label(point) {
    const { rams, luts } = point.design_area;
    return `${describePoint(point)}: II ${point.ii}, ${counted(point.cycles, "cycle")}, ${counted(rams, "RAM block")}, ${counted(luts, "LUT")}`;
  }

  /** @param {Point[]} points @param {MemoryAttributes} now @param {Figures | undefined} chosen @param {Choose} choose */
  #plot(points, now, chosen, choose) {
    const axis = SIZE_AXES[this.#axis.selectedIndex];
    const all = chosen ? [...points, chosen] : points;
    const across = plotScale(all.map(axis.of), PLOT_LEFT + 18, PLOT_WIDTH - 26, 0.03);
    const up = plotScale(
      all.map((it) => it.cycles),
      PLOT_BOTTOM - 14,
      14,
      1,
    );
    const at = (/** @type {Figures} */ it) => ({ cx: across.place(axis.of(it)), cy: up.place(it.cycles) });
    const stop = Math.max(
      0,
      points.findIndex((point) => areSame(point.settings, now)),
    );
    const dots = points.map((point, index) => {
      const kind = `point ${point.conflict_free ? "good" : "bad"} ${point.best_trade_off ? "best" : ""}`;
      const [show, hide] = [() => this.#describe(point), () => this.#describe(undefined)];
      const events = { onpointerenter: show, onfocus: show, onpointerleave: hide, onblur: hide };
      const button = {
        ...pressable(this.#label(point), () => choose(point.settings)),
        tabindex: index === stop ? 0 : -1,
      };
      return svg("circle", {
        ...at(point),
        r: point.best_trade_off ? 6 : 4.5,
        class: kind,
        "data-key": `point ${index}`,
        ...button,
        ...events,
      });
    });
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      dots[dots.indexOf(/** @type {SVGCircleElement} */ (event.target)) + step]?.focus();
    };
    const frontier = points
      .filter((point) => point.best_trade_off)
      .map((point) => Object.values(at(point)).join(","));
    const distinct = (/** @type {number[]} */ ticks, /** @type {(value: number) => string} */ label) =>
      ticks.length === new Set(ticks.map(label)).size ? ticks : [ticks[0], ticks[ticks.length - 1]];
    const cycles = (/** @type {number} */ value) =>
      value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
    return svg(
      "svg",
      {
        viewBox: `0 0 ${PLOT_WIDTH} ${PLOT_HEIGHT - 8}`,
        role: "group",
        "aria-label": "Plans. The arrow keys move between them.",
        onkeydown,
      },
      distinct(up.ticks, cycles).map((tick) => [
        svg("path", { class: "rule", d: `M${PLOT_LEFT} ${up.place(tick)}H${PLOT_WIDTH}` }),
        svg("text", { class: "axis end", x: PLOT_LEFT - 6, y: up.place(tick) }, cycles(tick)),
      ]),
      distinct(across.ticks, axis.label).map((tick) => [
        svg("path", { class: "rule", d: `M${across.place(tick)} 0V${PLOT_BOTTOM}` }),
        svg("text", { class: "axis middle", x: across.place(tick), y: PLOT_BOTTOM + 11 }, axis.label(tick)),
      ]),
      svg("polyline", { class: "frontier", points: frontier.join(" ") }),
      dots.filter((_, index) => !points[index].best_trade_off),
      dots.filter((_, index) => points[index].best_trade_off),
      chosen && svg("circle", { ...at(chosen), r: 10, class: "chosen" }),
    );
  }
}
