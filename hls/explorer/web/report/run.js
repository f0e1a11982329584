// Where the cycles of a simulation went.

import { card, counted, grouped, h, meter, percent, table } from "../shared/dom.js";
import { lineLink } from "../shared/source.js";

const MOST_LAUNCH_ROWS = 12;
/** @type {Record<string, string>} */
const STALL_WORDS = { memory: "for a port of", load: "for data from", store: "to store to" };

/** A row for each launch, or where they are many, for each kernel. @param {RunRecord} run */
function timeline({ launches, cycles }) {
  const names = [...new Set(launches.map((launch) => launch.kernel))];
  const byKernel = () => names.map((name) => launches.filter((launch) => launch.kernel === name));
  const groups = launches.length > MOST_LAUNCH_ROWS ? byKernel() : launches.map((launch) => [launch]);
  const bar = (/** @type {RunRecord["launches"][number]} */ it) =>
    h("span", { style: `left: ${(100 * it.start) / cycles}%; width: ${(100 * it.cycles) / cycles}%` });
  const rows = groups.map((group) => [
    [h("code", {}, group[0].kernel), group.length > 1 && ` × ${group.length}`],
    grouped(group.reduce((sum, launch) => sum + launch.cycles, 0)),
    h("span", { class: "meter timeline" }, group.map(bar)),
  ]);
  return table(["Launch", "Cycles#", "When"], rows);
}

/** @param {DesignReport} report @param {RunRecord} run @param {Reveal} reveal */
function waits({ kernels }, { stalls, cycles }, reveal) {
  const rows = stalls
    .filter((stall) => stall.cycles > 0)
    .sort((a, b) => b.cycles - a.cycles)
    .map((stall) => {
      const kernel = kernels.find((it) => it.name === stall.kernel);
      const at = [...(kernel?.memories ?? []), ...(kernel?.global_accesses ?? [])].find(
        (it) => it.line === stall.line,
      );
      return [
        lineLink(at ?? { file: kernel?.file ?? 0, line: stall.line }, reveal),
        [
          kernels.length > 1 && `${stall.kernel}: `,
          `${STALL_WORDS[stall.kind] ?? "for"} `,
          h("code", {}, stall.name),
        ],
        grouped(stall.cycles),
        percent(stall.cycles / cycles),
        meter(stall.cycles / cycles, "bad"),
      ];
    });
  if (rows.length === 0) return h("p", {}, "Nothing waited for memory.");
  return [
    table(["Where", "Waiting", "Cycles#", "Of the run#", ""], rows),
    h("p", { class: "quiet small" }, "Waits overlap, so their shares need not add up."),
  ];
}

/** @param {DesignReport} report @param {RunRecord} run @param {Reveal} reveal */
export function runCard(report, run, reveal) {
  const microseconds = Number((run.cycles / report.clock_mhz).toPrecision(3));
  const traffic = run.banks.map(({ read_beats, write_beats, bursts }, bank) => {
    const busy = (read_beats + write_beats) / run.cycles;
    return [`bank ${bank}`, ...[read_beats, write_beats, bursts].map(grouped), percent(busy), meter(busy)];
  });
  return card(
    "Where the cycles went",
    h(
      "p",
      {},
      h("b", { class: "headline" }, counted(run.cycles, "cycle")),
      ` in Verilator, which is ${grouped(microseconds)} µs at ${report.clock_mhz} MHz.`,
    ),
    timeline(run),
    waits(report, run, reveal),
    table(["Global memory", "Beats read#", "Beats written#", "Bursts#", "Cycles with a beat#", ""], traffic),
  );
}
