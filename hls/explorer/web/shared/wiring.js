// Each access, joined to the ports of the banks that it may reach.

import { bankColour, extentsOf, subscripts } from "./banks.js";
import { fill, h, pressable, svg } from "./dom.js";

const WIRE_ROW = 22;
const VISIBLE_ROWS = 20;
const [ACCESS_EDGE, PORT_EDGE, WIRING_WIDTH] = [176, 296, 400];
/** More than this many possible ways would only be a grey field. */
const MOST_FAINT_WIRES = 600;

export class Wiring {
  element = h("div", { class: "wiring" });
  #live = svg("g");
  /** @type {Map<number, { y: number, element: SVGElement }>} */ #accesses = new Map();
  /** @type {Map<string, number>} */ #ports = new Map();
  #memory;

  /** @param {Memory} memory @param {number[]} shown Indices of accesses. @param {Reveal} reveal */
  constructor(memory, shown, reveal) {
    this.#memory = memory;
    const ways = shown.flatMap((access) =>
      memory.accesses[access].ports.map(([bank, port]) => ({ access, bank, port })),
    );
    /** @type {Map<number, Set<number>>} */
    const banks = new Map();
    for (const { bank, port } of ways.toSorted((a, b) => a.bank - b.bank || a.port - b.port)) {
      banks.set(bank, (banks.get(bank) ?? new Set()).add(port));
    }
    const portCount = [...banks.values()].reduce((sum, ports) => sum + ports.size, 0);
    const rows = Math.max(shown.length, portCount);
    const firstRow = (/** @type {number} */ count) => Math.max(0, Math.min(rows, VISIBLE_ROWS) - count) / 2;
    const bankBoxes = [...banks].map(([bank, ports]) => this.#bankBox(bank, [...ports], firstRow(portCount)));
    const accessBoxes = shown.map((access, place) =>
      this.#accessBox(access, place + firstRow(shown.length), reveal),
    );
    const faint = ways.length <= MOST_FAINT_WIRES ? ways.map((way) => this.#wire(way, "wire")) : [];
    const viewBox = `-2 -2 ${WIRING_WIDTH + 4} ${rows * WIRE_ROW + 4}`;
    const props = { viewBox, width: WIRING_WIDTH, role: "group", "aria-label": "Accesses, ports and banks" };
    this.element.append(svg("svg", props, faint, this.#live, accessBoxes, bankBoxes));
  }

  /** Shows the ways that one iteration takes. @param {Hit[]} hits */
  mark(hits) {
    for (const { element } of this.#accesses.values()) fill(element);
    for (const { access, address } of hits) {
      const text = subscripts(extentsOf(this.#memory), Math.floor(address / this.#memory.element_bytes));
      this.#accesses.get(access)?.element.append(text);
    }
    fill(
      this.#live,
      hits.map((hit) => this.#wire(hit, hit.collides ? "wire live collides" : "wire live")),
    );
  }

  /** @param {number} index @param {number} row @param {Reveal} reveal */
  #accessBox(index, row, reveal) {
    const access = this.#memory.accesses[index];
    const y = (row + 0.5) * WIRE_ROW;
    const element = svg("text", { x: ACCESS_EDGE - 6, y, class: "end address" });
    this.#accesses.set(index, { y, element });
    const waits = this.#memory.collisions.some((collision) => collision.accesses.includes(index));
    const label = `${access.store ? "write" : "read"}, line ${access.line}`;
    // One stop for each line, so that an unrolled loop does not take hundreds of tabs to pass.
    const before = this.#accesses.has(index - 1) && this.#memory.accesses[index - 1];
    const tabindex = before && before.line === access.line ? -1 : 0;
    return svg(
      "g",
      { ...pressable(label, () => reveal(access)), tabindex, class: waits ? "access collides" : "access" },
      svg("rect", { y: y - 9.5, width: ACCESS_EDGE, height: 19, rx: 4 }),
      svg("text", { x: 6, y }, label),
      element,
    );
  }

  /** @param {number} bank @param {number[]} ports @param {number} firstRow */
  #bankBox(bank, ports, firstRow) {
    const top = (firstRow + this.#ports.size) * WIRE_ROW;
    const height = ports.length * WIRE_ROW;
    const pins = ports.map((port, place) => {
      const y = top + (place + 0.5) * WIRE_ROW;
      this.#ports.set(`${bank} ${port}`, y);
      return [
        svg("circle", { cx: PORT_EDGE, cy: y, r: 3 }),
        svg("text", { x: PORT_EDGE + 7, y, class: "port" }, `port ${port}`),
      ];
    });
    const box = { x: PORT_EDGE, y: top + 1.5, width: WIRING_WIDTH - PORT_EDGE, height: height - 3, rx: 4 };
    const name = svg("text", { x: WIRING_WIDTH - 5, y: top + height / 2, class: "end" }, `bank ${bank}`);
    return svg("g", { class: "bank" }, svg("rect", { ...box, fill: bankColour(bank) }), pins, name);
  }

  /** @param {{ access: number, bank: number, port: number }} way @param {string} kind */
  #wire({ access, bank, port }, kind) {
    const [from, to] = [this.#accesses.get(access)?.y, this.#ports.get(`${bank} ${port}`)];
    const middle = (ACCESS_EDGE + PORT_EDGE) / 2;
    if (from === undefined || to === undefined) return null;
    return svg("path", {
      class: kind,
      d: `M${ACCESS_EDGE} ${from}C${middle} ${from} ${middle} ${to} ${PORT_EDGE} ${to}`,
    });
  }
}
