// On-chip memories, and the units that reach global memory.

import { declarator, describeBuild } from "../shared/banks.js";
import { card, counted, fill, grouped, h, prose, sentence, table } from "../shared/dom.js";
import { ArrayGrid } from "../shared/grid.js";
import { lineLink } from "../shared/source.js";
import { Wiring } from "../shared/wiring.js";

/** @param {Memory} memory @param {boolean} isOpen @param {Reveal} reveal */
function memoryEntry(memory, isOpen, reveal) {
  const body = h("div", { class: "stack" });
  const ontoggle = () => {
    if (body.hasChildNodes()) return;
    const size = `${counted(memory.bytes, "byte")}, in ${counted(memory.rams, "RAM block")} and ${counted(memory.area.luts, "LUT")}.`;
    fill(
      body,
      h(
        "p",
        {},
        lineLink(memory, reveal),
        " ",
        size,
        memory.banks > 1 && prose(` Word \`w\` is in bank \`${memory.bank_function}\`.`),
      ),
      memory.collisions.map((it) =>
        h(
          "div",
          { class: "diagnostic bad" },
          sentence(it.cause),
          h("div", { class: "quiet" }, sentence(it.advice)),
        ),
      ),
      memory.notes.map((note) => h("p", { class: "quiet" }, sentence(note))),
      memory.attributes &&
        h(
          "p",
          { class: "quiet" },
          "To pin this plan: ",
          h("code", {}, `__attribute__((${memory.attributes}))`),
        ),
      memory.accesses.length > 0 && [
        new ArrayGrid(memory).element,
        new Wiring(memory, [...memory.accesses.keys()], reveal).element,
      ],
    );
  };
  const summary = h(
    "summary",
    {},
    h("b", {}, h("code", {}, declarator(memory))),
    " ",
    h(
      "span",
      { class: `badge ${memory.conflict_free ? "good" : "bad"}` },
      memory.conflict_free ? "conflict free" : "collides",
    ),
    " ",
    h("span", { class: "quiet" }, describeBuild(memory)),
  );
  return h("details", { open: isOpen, ontoggle }, summary, body);
}

/** @param {Kernel} kernel @param {Reveal} reveal */
export function memoriesCard({ memories }, reveal) {
  const opened = memories.find((memory) => !memory.conflict_free);
  const entries = memories.map((memory) =>
    memoryEntry(memory, memory === opened || memories.length === 1, reveal),
  );
  return card(
    "Memories",
    entries.length > 0 ? entries : h("p", { class: "quiet" }, "The kernel has no on-chip array."),
  );
}

/** @param {Kernel} kernel @param {Reveal} reveal */
export function unitsCard({ global_accesses }, reveal) {
  const rows = global_accesses.map((unit) => [
    lineLink(unit, reveal),
    [unit.store ? "store\u00a0" : "load\u00a0", h("code", {}, unit.buffer)],
    prose(unit.description),
    ...[unit.bytes, unit.area.luts, unit.area.rams].map(grouped),
  ]);
  const none = h("p", { class: "quiet" }, "The kernel does not reach global memory.");
  return card(
    "Load and store units",
    rows.length > 0 ? table(["Where", "Access", "Unit", "Bytes#", "LUTs#", "RAMs#"], rows) : none,
  );
}
