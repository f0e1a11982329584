// The loop tree with each II and its cause, and what automatic parallelism did.

import { card, counted, fill, grouped, h, prose, sentence } from "../shared/dom.js";
import { lineLink } from "../shared/source.js";
import { scheduleChart } from "./schedule.js";

/** @param {Loop} loop @param {boolean} hasInner */
function explainPace(loop, hasInner) {
  if (loop.limited_by === null) {
    return hasInner
      ? "It keeps the loops inside it fed, and they set its pace."
      : "An iteration starts in every cycle.";
  }
  const bound = loop.proven_optimal ? "" : ` No schedule could do better than II ${loop.ii_bound}.`;
  return prose(`An iteration starts every ${loop.ii} cycles, because of ${loop.limited_by}.${bound}`);
}

/** The slowest of the innermost loops. @param {Loop[]} loops */
export function slowestLoop(loops) {
  const innermost = loops.filter((_, index) => !loops.some((other) => other.parent === index));
  return innermost.toSorted((a, b) => b.ii - a.ii || b.schedule.length - a.schedule.length).at(0);
}

/**
 * The tree, and the schedule of the loop that is picked in it.
 * @param {Kernel} kernel @param {Reveal} reveal @param {(loop: Loop) => void} picked
 */
export function loopCards({ loops }, reveal, picked) {
  const [tree, schedule] = [h("div", { class: "stack tree" }), h("div", { class: "stack" })];
  const depthOf = (/** @type {Loop} */ loop) => {
    let depth = 0;
    for (let parent = loop.parent; parent !== null; parent = loops[parent].parent) depth++;
    return depth;
  };
  const pick = (/** @type {Loop} */ chosen) => {
    const entry = (/** @type {Loop} */ loop, /** @type {number} */ index) => {
      const facts = [
        loop.trips !== null && counted(loop.trips, "trip"),
        `latency ${grouped(loop.latency)}`,
        loop.interleaved_runs > 1 && `${loop.interleaved_runs} runs interleaved`,
      ];
      const onclick = () => {
        pick(loop);
        reveal(loop);
      };
      const props = {
        class: "loop",
        style: `margin-left: ${18 * depthOf(loop)}px`,
        "data-key": `loop ${index}`,
      };
      return h(
        "button",
        { ...props, "aria-pressed": loop === chosen, onclick },
        h(
          "span",
          { class: "row" },
          h("span", { class: `badge ${loop.ii > 1 ? "bad" : "good"}` }, `II ${loop.ii}`),
          h("b", {}, `Loop on line ${loop.line}`),
          h("span", { class: "quiet small" }, facts.filter(Boolean).join(" · ")),
        ),
        h(
          "span",
          {},
          explainPace(
            loop,
            loops.some((other) => other.parent === index),
          ),
        ),
      );
    };
    fill(tree, loops.map(entry));
    fill(schedule, scheduleChart(chosen, reveal));
    picked(chosen);
  };
  const first = slowestLoop(loops);
  if (!first) return card("Loops", h("p", { class: "quiet" }, "The kernel has no loop left."));
  pick(first);
  return [card("Loops", tree), card("Schedule", schedule)];
}

/** @param {Kernel} kernel @param {Reveal} reveal */
export function parallelismCard({ parallelism }, reveal) {
  const note = (/** @type {Kernel["parallelism"][number]} */ it) => {
    const parts = { Cost: it.cost, "Limited by": it.limit, "To go further": it.advice };
    const terms = Object.entries(parts).map(
      ([name, text]) => text && [h("dt", {}, name), h("dd", {}, prose(text))],
    );
    return h("div", {}, h("p", {}, lineLink(it, reveal), " ", sentence(it.done)), h("dl", {}, terms));
  };
  const none = h("p", { class: "quiet" }, "The loops are built as they are written.");
  return card("Parallelism", parallelism.length > 0 ? parallelism.map(note) : none);
}
