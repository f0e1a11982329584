// The figures of the choice, beside those of the source and of weir's own choice.

import { baseName, grouped, h, prose, table } from "../shared/dom.js";
import { diagnosticBox } from "../shared/source.js";

/** @type {[string, (figures: Figures) => number | undefined][]} */
const FIGURE_ROWS = [
  ["II", (figures) => figures.ii],
  ["Cycles", (figures) => figures.cycles],
  ["Stalls", (figures) => figures.stalls],
  ["RAM blocks", (figures) => figures.array_area?.rams],
  ["LUTs", (figures) => figures.array_area?.luts],
  ["Design's RAM blocks", (figures) => figures.design_area.rams],
  ["Design's LUTs", (figures) => figures.design_area.luts],
];

/**
 * @param {Figures | undefined} chosen @param {Figures | undefined} written @param {Figures | undefined} own
 * @param {Measurement | undefined} measured
 */
export function figureTable(chosen, written, own, measured) {
  /** @type {Record<string, number | undefined>} */
  const measures = { Cycles: measured?.cycles, Stalls: measured?.stalls };
  const rows = FIGURE_ROWS.map(([name, figure]) => {
    const [now, before, best] = [chosen, written, own].map((figures) => figures && figure(figures));
    const text = (/** @type {number | undefined} */ number) => (number === undefined ? "–" : grouped(number));
    const tone =
      now !== undefined && before !== undefined && now !== before && (now < before ? "good" : "bad");
    const measure = measures[name] === undefined ? "" : text(measures[name]);
    return [
      name,
      h("b", { class: tone }, text(now)),
      ...(measured ? [h("b", {}, measure)] : []),
      text(before),
      text(best),
    ];
  });
  return table(
    ["Estimate", "This choice#", ...(measured ? ["Measured#"] : []), "As written#", "weir's choice#"],
    rows,
  );
}

/**
 * What the cycles are of, and the button that measures them.
 * @param {string | null} job @param {Figures | undefined} chosen
 * @param {Outcome<Measurement> | "running" | undefined} run @param {() => void} start
 */
export function cycleNotes(job, chosen, run, start) {
  const doubt =
    chosen?.depends_on_data &&
    h("p", { class: "warning small" }, `The cycles depend on data: ${chosen.depends_on_data}.`);
  if (!job) {
    const assumed = `Cycles take each integer argument to be ${chosen?.assumed_size ?? "a guess"}. With \`--job FILE\` you can use real ones, and run in Verilator.`;
    return [h("p", { class: "quiet small" }, prose(assumed)), doubt];
  }
  const outcome = run === "running" ? undefined : run;
  const error =
    outcome?.answer && chosen && (100 * (chosen.cycles - outcome.answer.cycles)) / outcome.answer.cycles;
  const status =
    typeof error === "number"
      ? `The estimate is off by ${Math.abs(error).toFixed(1)}%.`
      : `Cycles are for ${baseName(job)}.`;
  const props = { "data-key": "run", disabled: !chosen, "aria-busy": run === "running", onclick: start };
  return [
    h(
      "div",
      { class: "row" },
      h("button", props, "Run in Verilator"),
      h("span", { class: "quiet small" }, run === "running" ? "Building and simulating…" : status),
    ),
    doubt,
    outcome?.refusal && diagnosticBox(outcome.refusal),
    outcome?.answer?.mismatches.map((mismatch) => diagnosticBox(mismatch)),
  ];
}
