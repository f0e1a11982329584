// When each operation of one iteration runs.

import { grouped, h, pressable, svg } from "../shared/dom.js";

const [CHART_WIDTH, CHART_LEFT, CHART_ROW] = [700, 230, 19];
/** A stretch in which nothing starts or ends is drawn no wider than this many cycles. */
const LONGEST_GAP = 6;
const LABEL_SPACING = 26;

/** Operations that differ in nothing, as those of an unrolled loop, share a row. @param {Slot[]} schedule */
function scheduleRows(schedule) {
  /** @type {Map<string, Slot[]>} */
  const rows = new Map();
  for (const slot of schedule) {
    const key = JSON.stringify([slot.file, slot.line, slot.operation, slot.cluster]);
    rows.get(key)?.push(slot) ?? rows.set(key, [slot]);
  }
  return [...rows.values()];
}

/** @param {Slot[]} schedule */
function timeAxis(schedule) {
  const moments = [
    ...new Set([0, ...schedule.flatMap(({ start, latency }) => [start, start + Math.max(latency, 1)])]),
  ];
  moments.sort((a, b) => a - b);
  let length = 0;
  const offsets = moments.map((cycle, index) => {
    length += index > 0 ? Math.min(cycle - moments[index - 1], LONGEST_GAP) : 0;
    return length;
  });
  const step = Math.min(40, (CHART_WIDTH - CHART_LEFT - 16) / length);
  return new Map(moments.map((cycle, index) => [cycle, CHART_LEFT + step * offsets[index]]));
}

/** @param {Loop} loop @param {Reveal} reveal */
export function scheduleChart(loop, reveal) {
  if (loop.schedule.length === 0)
    return h("p", { class: "quiet" }, `The loop on line ${loop.line} only counts.`);
  const [rows, axis] = [scheduleRows(loop.schedule), timeAxis(loop.schedule)];
  const x = (/** @type {number} */ cycle) => axis.get(cycle) ?? CHART_LEFT;
  const height = 20 + rows.length * CHART_ROW;
  const recurs = (/** @type {Slot} */ slot) =>
    loop.recurrence.some(
      (step) => step.line === slot.line && step.column === slot.column && step.operation === slot.operation,
    );

  const row = (/** @type {Slot[]} */ slots, /** @type {number} */ place) => {
    const [{ line, operation }, y] = [slots[0], 20 + (place + 0.5) * CHART_ROW];
    const name = `${slots.length > 1 ? `${slots.length} × ` : ""}${operation.replaceAll("`", "")}`;
    const bars = [
      ...new Map(slots.map((slot) => [`${slot.start} ${slot.latency} ${recurs(slot)}`, slot])).values(),
    ].map((slot) => {
      const width = Math.max(x(slot.start + Math.max(slot.latency, 1)) - x(slot.start) - 1, 1);
      const kind = `bar ${recurs(slot) ? "bad" : "plain"} ${slot.latency === 0 ? "chained" : ""}`;
      const title = svg("title", {}, `starts in cycle ${slot.start}, takes ${slot.latency}`);
      return svg("rect", { x: x(slot.start), y: y - 6, width, height: 12, rx: 2, class: kind }, title);
    });
    return svg(
      "g",
      {
        ...pressable(`${name}, line ${line}, from cycle ${slots[0].start}`, () => reveal(slots[0])),
        class: "slot",
      },
      svg("rect", { y: y - CHART_ROW / 2, width: CHART_WIDTH, height: CHART_ROW, class: "band" }),
      svg("text", { x: 30, y, class: "axis end" }, line || ""),
      svg("text", { x: 38, y }, name.length > 28 ? `${name.slice(0, 27)}…` : name),
      bars,
    );
  };
  let labelled = -Infinity;
  const tick = (/** @type {[number, number]} */ [cycle, at]) => {
    if (at - labelled < LABEL_SPACING) return null;
    labelled = at;
    return [
      svg("path", { class: "tick", d: `M${at} 16V${height}` }),
      svg("text", { x: at, y: 8, class: "axis middle" }, grouped(cycle)),
    ];
  };
  const props = { viewBox: `0 0 ${CHART_WIDTH} ${height}`, role: "group", "aria-label": "Schedule" };
  const legend = `One iteration of the loop on line ${loop.line}, in cycles. Pale operations are chained within a cycle, and red ones are on the recurrence. Long waits are drawn short.`;
  return [
    h("p", { class: "quiet small" }, legend),
    h(
      "div",
      { class: "chart" },
      svg(
        "svg",
        props,
        svg("text", { x: 30, y: 8, class: "axis end" }, "line"),
        [...axis].map(tick),
        rows.map(row),
      ),
    ),
  ];
}
