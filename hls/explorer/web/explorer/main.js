// The explorer's state, and what is redrawn when it changes.

import { accessMarks, declarator } from "../shared/banks.js";
import { baseName, card, fill, h, prose, tabs } from "../shared/dom.js";
import { diagnosticBox, SourceView } from "../shared/source.js";
import { ask, oneAtATime } from "./api.js";
import { addressBits } from "./bits.js";
import { bankFunctionControls, mainControls, portControls } from "./controls.js";
import { cycleNotes, figureTable } from "./figures.js";
import { TradeOffs } from "./plot.js";
import { areSame, NO_ATTRIBUTES } from "./settings.js";
import { Stepper } from "./stepper.js";
import { suggestions, verdict } from "./verdict.js";
import { offerToWrite } from "./write.js";

const POLL_MILLISECONDS = 400;
/** Figures that are out of date for longer than this turn pale. */
const PALE_MILLISECONDS = 250;

/** What has been found out about one array, in one version of the files. */
class Findings {
  /** @type {Outcome<Evaluation> | null} */ plan = null;
  /** @type {Figures | undefined} */ written;
  /** @type {Figures | undefined} */ own;
  /** @type {Outcome<Point[]> | null} */ sweep = null;
  /** By the text of the attributes. @type {Map<string, Outcome<Measurement> | "running">} */ runs =
    new Map();

  /** @param {Files} files @param {DeclaredArray} array */
  constructor(files, array) {
    this.files = files;
    this.array = array;
  }

  /** @param {MemoryAttributes} attributes */
  question(attributes) {
    return { version: this.files.version, array: this.array.key, attributes };
  }
}

/** @type {Files | null} */
let files = null;
/** @type {Findings | null} */
let findings = null;
/** The last plan that could be built. It stays on show while a choice is refused. @type {Memory | null} */
let lastMemory = null;
/** By the array's key, where the user has left what the source says. @type {Map<string, MemoryAttributes>} */
const choices = new Map();
/** Unless its address names an array, the page opens on the first that collides. */
let mayWander = location.hash === "";

const source = new SourceView();
const stepper = new Stepper(source.reveal);
const tradeOffs = new TradeOffs();
const places = {
  tabs: h("nav", { "aria-label": "Arrays" }),
  target: h("span", { class: "quiet small" }),
  connection: h("div", { class: "stack", role: "alert" }),
  errors: h("div", { class: "stack", role: "alert" }),
  verdict: h("div", { class: "stack", role: "status" }),
  offers: h("div", { class: "offers" }),
  bits: h("div", { class: "stack" }),
  controls: h("div", { class: "fields" }),
  moreControls: h("div", { class: "fields" }),
  figures: h("div", { class: "stack" }),
  attribute: h("div", { class: "stack" }),
};
const more = h(
  "details",
  { ontoggle: () => findings && drawControls(findings) },
  h("summary", { class: "quiet small" }, "Ports, copies, merging and other bank functions"),
  places.moreControls,
);
const results = h(
  "div",
  { class: "column results" },
  h("section", { class: "card", "aria-label": "Figures" }, places.figures),
  h("section", { class: "card", "aria-label": "Attribute" }, places.attribute),
);
const bench = h(
  "div",
  { class: "column bench" },
  h("section", { class: "card", "aria-label": "Verdict" }, places.verdict, places.offers),
  card("Banking", h("div", { class: "banking" }, places.bits, places.controls), more),
  stepper.arrayCard,
  h("div", { class: "pair" }, stepper.portsCard, tradeOffs.element),
);

/** @param {DeclaredArray} array */
function choiceFor(array) {
  return choices.get(array.key) ?? array.attributes;
}

/** @type {Choose} */
function choose(attributes) {
  if (!findings) return;
  mayWander = false;
  if (areSame(attributes, findings.array.attributes)) choices.delete(findings.array.key);
  else choices.set(findings.array.key, attributes);
  replan();
  drawControls(findings);
}

const replan = oneAtATime(async () => {
  const asked = findings;
  if (!asked) return;
  const attributes = choiceFor(asked.array);
  document.body.ariaBusy = "true";
  const paling = setTimeout(() => document.body.classList.add("waiting"), PALE_MILLISECONDS);
  const plan = await ask("plan", asked.question(attributes));
  clearTimeout(paling);
  if (asked !== findings || attributes !== choiceFor(asked.array)) return;
  const isFirst = !asked.plan;
  const worse = asked.files.arrays.find((array) => plan.answer?.colliding.includes(array.key));
  const wandersOn = mayWander && worse && plan.answer?.figures.conflict_free;
  mayWander = false;
  if (wandersOn) return openArray(asked.files, worse);
  asked.plan = plan;
  drawPlan(asked, plan);
  document.body.ariaBusy = "false";
  document.body.classList.remove("waiting");
  if (isFirst) compare(asked);
});

/** Fetches what the choice is compared with, the quickest first. @param {Findings} asked */
async function compare(asked) {
  asked.written = (await ask("plan", asked.question(asked.array.attributes))).answer?.figures;
  asked.own = (await ask("plan", asked.question(NO_ATTRIBUTES))).answer?.figures;
  if (asked !== findings) return;
  drawFigures(asked);
  asked.sweep = await ask("sweep", asked.question(NO_ATTRIBUTES));
  if (asked === findings) drawComparisons(asked);
}

/** @param {Findings} asked */
async function measure(asked) {
  const text = asked.plan?.answer?.attributes;
  if (text === undefined || asked.runs.get(text) === "running" || document.body.ariaBusy === "true") return;
  asked.runs.set(text, "running");
  drawFigures(asked);
  asked.runs.set(text, await ask("run", asked.question(choiceFor(asked.array))));
  if (asked === findings) drawFigures(asked);
}

/** @param {Findings} shown @param {Outcome<Evaluation>} plan */
function drawPlan(shown, plan) {
  const { answer } = plan;
  fill(places.verdict, verdict(plan));
  bench.classList.toggle("refused", !answer);
  if (answer) {
    lastMemory = answer.memory;
    drawTabs(shown.files, shown.array, answer.colliding);
    stepper.show(answer);
    drawMarks(shown.array, answer);
  }
  drawControls(shown);
  drawFigures(shown);
  drawComparisons(shown);
  drawAttribute(shown);
}

/** @param {DeclaredArray} array @param {Evaluation} evaluation */
function drawMarks(array, { memory, bodies }) {
  // The lines of a file that does not compile may have moved.
  if (files?.errors.length) return source.annotate([]);
  /** @type {Mark[]} */
  const marks = memory ? accessMarks(memory) : [];
  for (const { line, ii, accesses } of bodies.filter(
    (body, place) => bodies.findIndex((it) => it.line === body.line) === place,
  )) {
    const file = memory?.accesses[accesses[0]].file ?? array.file;
    if (line) marks.push({ file, line, text: `II ${ii}`, tone: ii > 1 ? "bad" : "good" });
  }
  source.annotate(marks, bodies[0]?.recurrence);
}

/** @param {Findings} shown */
function drawControls({ files, array }) {
  const now = choiceFor(array);
  fill(places.bits, addressBits(array, lastMemory, now, choose));
  fill(places.controls, mainControls(files, array, lastMemory, now, choose));
  if (!more.open) return fill(places.moreControls);
  fill(
    places.moreControls,
    portControls(lastMemory, now, choose),
    bankFunctionControls(array, lastMemory, now, choose),
  );
}

/** @param {Findings} shown */
function drawFigures(shown) {
  const chosen = shown.plan?.answer;
  const run = chosen && shown.runs.get(chosen.attributes);
  const measured = run === "running" ? undefined : run?.answer;
  const notes = cycleNotes(shown.files.job, chosen?.figures, run, () => measure(shown));
  fill(places.figures, figureTable(chosen?.figures, shown.written, shown.own, measured), notes);
}

/** @param {Findings} shown */
function drawComparisons({ array, sweep, plan }) {
  fill(places.offers, suggestions(array, sweep, choiceFor(array), choose));
  tradeOffs.show(sweep, choiceFor(array), plan?.answer?.figures, choose);
}

/** @param {Findings} shown */
function drawAttribute(shown) {
  const [inside, attributes] = [shown.plan?.answer?.attributes, choiceFor(shown.array)];
  const text = inside ? `__attribute__((${inside}))` : "";
  const isWritten = areSame(attributes, shown.array.attributes);
  const status = h(
    "span",
    { class: "quiet small", role: "status" },
    isWritten && "This is what the source has.",
  );
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => fill(status, "Copied."),
      () => fill(status, "The browser refuses to copy."),
    );
  const write = () =>
    offerToWrite({ ...shown.question(attributes), version: files?.version ?? 0 }, followFiles);
  const empty = inside === undefined ? "This choice cannot be built." : "No attribute: weir chooses.";
  fill(
    places.attribute,
    h("code", { class: text ? "attribute" : "attribute quiet" }, text || empty),
    h(
      "div",
      { class: "row" },
      h(
        "button",
        {
          class: "primary",
          "data-key": "write",
          disabled: isWritten || inside === undefined,
          onclick: write,
        },
        "Write to source…",
      ),
      h("button", { "data-key": "copy", disabled: !text, onclick: copy }, "Copy"),
      status,
    ),
  );
}

/** @param {Files} files @param {DeclaredArray | undefined} current @param {string[]} colliding */
function drawTabs(files, current, colliding = []) {
  const hasKernels = new Set(files.arrays.map((array) => array.kernel)).size > 1;
  const name = (/** @type {DeclaredArray} */ array) =>
    `${hasKernels ? `${array.kernel}: ` : ""}${declarator(array)}${colliding.includes(array.key) ? " ✕" : ""}`;
  fill(
    places.tabs,
    tabs(files.arrays, current, name, (array) => openArray(files, array)),
  );
}

/** @param {Files} files @param {DeclaredArray | undefined} array */
function openArray(files, array) {
  if (array && array.key !== findings?.array.key) {
    lastMemory = null;
    source.centre(array);
    history.replaceState(null, "", `#${encodeURIComponent(array.key)}`);
  }
  findings = array ? new Findings(files, array) : null;
  bench.hidden = results.hidden = !array;
  drawTabs(files, array);
  if (!findings) return source.annotate([]);
  drawControls(findings);
  drawComparisons(findings);
  replan();
}

/** @param {Files} latest */
function showFiles(latest) {
  files = latest;
  const { sources, errors, warnings, arrays } = latest;
  document.title = `${baseName(sources[0].name)} · weir explorer`;
  fill(places.target, `${latest.board} at ${latest.clock_mhz} MHz`);
  source.show(sources, errors.length > 0 ? errors : warnings);
  const kept =
    errors.length > 0 &&
    arrays.length > 0 &&
    h("p", { class: "quiet" }, "The figures are of the last version that compiled.");
  const none =
    "This file has no on-chip array. Declare a `__local`, `__constant` or private one, and it will appear here.";
  const notice =
    errors.length > 0
      ? [h("h3", {}, "The file does not compile"), errors.map((it) => diagnosticBox(it)), kept]
      : arrays.length === 0 && h("p", {}, prose(none));
  fill(places.errors, notice && h("div", { class: "card" }, notice));
  const at = errors[0]?.at;
  if (at) source.centre({ file: sources.findIndex(({ name }) => name === at.file), line: at.line });
  if (errors.length > 0 && findings) return source.annotate([]);

  for (const array of arrays.filter((it) => areSame(choiceFor(it), it.attributes))) choices.delete(array.key);
  const key =
    findings?.array.key ?? arrays.find((it) => `#${encodeURIComponent(it.key)}` === location.hash)?.key;
  openArray(latest, arrays.find((array) => array.key === key) ?? arrays[0]);
}

const followFiles = oneAtATime(async () => {
  const { answer, refusal } = await ask("state", { version: files?.version ?? 0 });
  if (!refusal !== !places.connection.hasChildNodes())
    fill(places.connection, refusal && diagnosticBox(refusal));
  if (answer) showFiles(answer);
});

bench.hidden = results.hidden = true;
document.body.append(
  h("header", {}, h("h1", {}, "weir ", h("span", {}, "explorer")), places.tabs, places.target),
  h(
    "main",
    {},
    h("div", { class: "column side" }, source.element, results),
    h("div", { class: "column work" }, places.connection, places.errors, bench),
  ),
);
followFiles();
setInterval(followFiles, POLL_MILLISECONDS);
