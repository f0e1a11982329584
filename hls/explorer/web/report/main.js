// report.html: the design as a whole, then one kernel at a time.

import { accessMarks } from "../shared/banks.js";
import { baseName, fill, h, tabs } from "../shared/dom.js";
import { SourceView } from "../shared/source.js";
import { areaByLineCard, deviceCard } from "./area.js";
import { graphCard } from "./graph.js";
import { loopCards, parallelismCard, slowestLoop } from "./loops.js";
import { memoriesCard, unitsCard } from "./memories.js";
import { runCard } from "./run.js";

/** @type {{ report: DesignReport, sources: Source[], run: RunRecord | null }} */
const { report, sources, run } = JSON.parse(document.getElementById("data")?.textContent ?? "");
const source = new SourceView();
const { reveal } = source;
const kernelTabs = h("nav", { "aria-label": "Kernels" });
const [graph, details] = [h("div", { class: "stack" }), h("div", { class: "column" })];

/** Each line's highest II, what collides, and the steps of one recurrence. @param {Kernel} kernel @param {Step[]} recurrence */
function annotate({ loops, memories }, recurrence) {
  const worst = new Map(
    loops.toSorted((a, b) => a.ii - b.ii).map((loop) => [`${loop.file} ${loop.line}`, loop]),
  );
  const marks = memories.flatMap(accessMarks).filter((mark) => mark.tone === "bad");
  for (const { file, line, ii } of worst.values())
    marks.push({ file, line, text: `II ${ii}`, tone: ii > 1 ? "bad" : "good" });
  for (const { file, line } of new Map(
    recurrence.map((step) => [`${step.file} ${step.line}`, step]),
  ).values()) {
    const names = recurrence
      .filter((step) => step.file === file && step.line === line)
      .map((step) => step.operation.replaceAll("`", ""));
    marks.push({
      file,
      line,
      text: `↻ ${names.length > 2 ? `${names.length} steps` : names.join(" → ")}`,
      tone: "bad",
    });
  }
  source.annotate(marks, recurrence);
}

/** @param {Kernel} current */
function openKernel(current) {
  const { kernels, channels } = report;
  fill(
    kernelTabs,
    tabs(kernels, current, (kernel) => kernel.name, openKernel),
  );
  fill(graph, (kernels.length > 1 || channels.length > 0) && graphCard(report, current, openKernel, reveal));
  source.centre(slowestLoop(current.loops) ?? current);
  annotate(current, []);
  fill(
    details,
    kernels.length > 1 && h("h3", {}, "Kernel ", h("code", {}, current.name)),
    loopCards(current, reveal, (loop) => annotate(current, loop.recurrence)),
    parallelismCard(current, reveal),
    memoriesCard(current, reveal),
    unitsCard(current, reveal),
    areaByLineCard(current, report.available, sources, reveal),
  );
}

const target = `${baseName(sources[0]?.name ?? "")} for ${report.board} at ${report.clock_mhz} MHz`;
document.body.append(
  h(
    "header",
    {},
    h("h1", {}, "weir ", h("span", {}, "report")),
    kernelTabs,
    h("span", { class: "quiet small" }, target),
  ),
  h(
    "main",
    {},
    h("div", { class: "column side" }, source.element),
    h("div", { class: "column" }, run && runCard(report, run, reveal), deviceCard(report), graph, details),
  ),
);
source.show(sources);
const worstII = (/** @type {Kernel} */ kernel) => slowestLoop(kernel.loops)?.ii ?? 0;
const slowest = report.kernels.toSorted((a, b) => worstII(b) - worstII(a)).at(0);
if (slowest) openKernel(slowest);
