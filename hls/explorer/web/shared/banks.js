// Which bank holds what, and how to say it.

import { counted, grouped } from "./dom.js";

/** The bank that holds a byte. @param {Memory} memory @param {number} address */
export function bankOf({ banking: { axes, skew }, bank_width_bytes }, address) {
  const word = Math.floor(address / bank_width_bytes);
  let [bank, weight] = [0, 1];
  for (let index = 0; index < axes.length; index++) {
    const { stride, banks } = axes[index];
    let digit = Math.floor((index + 1 < axes.length ? word % axes[index + 1].stride : word) / stride);
    if (skew && weight === 1) {
      const above = Math.floor(word / skew.stride);
      digit = skew.factor === null ? digit ^ above : digit + above * skew.factor;
    }
    bank += (digit % banks) * weight;
    weight *= banks;
  }
  return bank;
}

/** Neighbours differ in hue, and each eight in lightness. Red is kept for collisions. @param {number} bank */
export function bankColour(bank) {
  const hue = [250, 85, 160, 315, 205, 55, 285, 125][bank % 8] + 7 * (Math.floor(bank / 16) % 4);
  return `oklch(${Math.floor(bank / 8) % 2 ? "0.73 0.11" : "0.86 0.085"} ${hue})`;
}

/**
 * The accesses of one iteration. Those that want different things of one port collide.
 * @param {Memory} memory @param {[number, number][]} touches @returns {Hit[]}
 */
export function hitsOf(memory, touches) {
  /** @type {Map<string, Set<string>>} */
  const wishes = new Map();
  const hits = touches.map(([access, address]) => {
    const { ports, store } = memory.accesses[access];
    const bank = bankOf(memory, address);
    const port = ports.find(([other]) => other === bank)?.[1] ?? 0;
    const wish = `${store} ${Math.floor(address / memory.bank_width_bytes)}`;
    wishes.set(`${bank} ${port}`, (wishes.get(`${bank} ${port}`) ?? new Set()).add(wish));
    return { access, address, bank, port };
  });
  const waiting = new Set(memory.collisions.flatMap((collision) => collision.accesses));
  const isCrowded = (/** @type {string} */ port) => (wishes.get(port)?.size ?? 0) > 1;
  return hits.map((hit) => ({
    ...hit,
    collides: waiting.has(hit.access) && isCrowded(`${hit.bank} ${hit.port}`),
  }));
}

/** The extents in elements, outermost first. @param {Memory | DeclaredArray} array */
export function extentsOf({ shape, bytes, element_bytes }) {
  const elements = Math.max(1, Math.floor(bytes / element_bytes));
  const declared = shape.reduce((product, extent) => product * extent, 1);
  if (shape.length === 0 || elements % declared !== 0) return [elements];
  // A private array of a work-group has a copy for each work-item.
  return declared === elements ? shape : [elements / declared, ...shape];
}

/** As `[2][5]`. @param {number[]} extents @param {number} element */
export function subscripts(extents, element) {
  let [text, rest] = ["", element];
  for (const extent of extents.toReversed()) {
    [text, rest] = [`[${rest % extent}]${text}`, Math.floor(rest / extent)];
  }
  return text;
}

/** @param {Memory | DeclaredArray} array */
export function declarator(array) {
  return `${array.name}${array.shape.map((extent) => `[${extent}]`).join("")}`;
}

/** @param {Memory} memory */
export function describeBuild(memory) {
  if (memory.kind === "shift_register") return "a shift register";
  if (memory.accesses.length === 0) return memory.built_from;
  const parts = [
    `${counted(memory.banks, "bank")} of ${grouped(memory.depth)} × ${counted(memory.bank_width_bytes, "byte")} in ${memory.built_from}`,
    memory.kind === "rom" && "read only",
    memory.replicas > 1 && counted(memory.replicas, "replica"),
    memory.copies > 1 && `${memory.copies} copies`,
    memory.double_pumped && "double pumped",
  ];
  return parts.filter(Boolean).join(", ");
}

/** A note on each line that accesses a memory. @param {Memory} memory @returns {Mark[]} */
export function accessMarks(memory) {
  const waiting = new Set(memory.collisions.flatMap((collision) => collision.accesses));
  /** @type {Map<string, { access: MemoryAccess, count: number, waits: boolean }>} */
  const groups = new Map();
  for (const [index, access] of memory.accesses.entries()) {
    const key = `${access.file} ${access.line} ${access.store}`;
    const { count, waits } = groups.get(key) ?? { count: 0, waits: false };
    groups.set(key, { access, count: count + 1, waits: waits || waiting.has(index) });
  }
  return [...groups.values()].map(({ access: { file, line, store }, count, waits }) => {
    const text = `${counted(count, store ? "write" : "read")}${waits ? (count > 1 ? " collide" : " collides") : ""}`;
    return { file, line, text, tone: waits ? "bad" : "plain" };
  });
}
