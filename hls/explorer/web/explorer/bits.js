// The bits of an address. A click on a bit, or on a whole index, makes it pick the bank.

import { extentsOf } from "../shared/banks.js";
import { h, indices, prose } from "../shared/dom.js";
import { bankBits, withBankBits, withOwn, withoutBanking, withoutSkew } from "./settings.js";

const MOST_BANKS_OF_AN_INDEX = 64;

/**
 * @param {DeclaredArray} array @param {Memory | null} memory The last plan that was made.
 * @param {MemoryAttributes} attributes @param {Choose} choose
 */
export function addressBits(array, memory, attributes, choose) {
  const elementBytes = 2 ** Math.ceil(Math.log2(array.element_bytes));
  const wordBytes = attributes.bank_width_bytes ?? memory?.bank_width_bytes ?? elementBytes;
  const [low, width] = [Math.ceil(Math.log2(wordBytes || 1)), Math.max(1, Math.ceil(Math.log2(array.bytes)))];
  const stated = attributes.banks === null ? null : indices(Math.log2(attributes.banks));
  const picked = attributes.bank_bits ?? stated ?? (memory && bankBits(memory)) ?? [];

  const bit = (/** @type {number} */ byteBit) => {
    const [own, style] = [byteBit - low, `grid-column: ${width - byteBit}`];
    if (own < 0) return h("span", { class: "bit inside", style, title: "Picks a byte within the word" }, "·");
    const isPicked = picked.includes(own);
    const toggled = isPicked ? picked.filter((other) => other !== own) : [...picked, own];
    const onclick = () => choose(withBankBits(attributes, toggled, wordBytes));
    const props = {
      class: "bit",
      style,
      "data-key": `bit ${own}`,
      "aria-label": `Bit ${own}`,
      "aria-pressed": isPicked,
    };
    return h("button", { ...props, onclick }, own);
  };

  const extents = extentsOf(array);
  const index = (/** @type {number} */ extent, /** @type {number} */ dimension) => {
    const stride = extents
      .slice(dimension + 1)
      .reduce((product, inner) => product * inner, array.element_bytes);
    const [from, to] = [stride, stride * extent].map((bytes) => Math.ceil(Math.log2(bytes)));
    if (from === to) return null;
    const name = extents.map((_, other) => (other === dimension ? "[•]" : "[]")).join("");
    const label = `Bank on index ${dimension + 1} of ${extents.length}, which has ${extent} values`;
    const onclick = () => choose(bankedOnIndex(attributes, stride, extent, wordBytes));
    const style = `grid-column: ${width - to + 1} / ${width - from + 1}`;
    return h(
      "button",
      { class: "index", style, title: label, "aria-label": label, "data-key": name, onclick },
      name,
    );
  };

  const formula = memory && memory.banks > 1 && prose(` Word \`w\` is in bank \`${memory.bank_function}\`.`);
  const bits = h(
    "div",
    { class: "bits", style: `grid-template-columns: repeat(${width}, minmax(24px, 44px))` },
    extents.map(index),
    indices(width).toReversed().map(bit),
  );
  return [
    h("div", { class: "scrolls" }, bits),
    h(
      "p",
      { class: "quiet small" },
      "Click a bit of the address to bank on it, or an index above to bank on that.",
      formula,
    ),
  ];
}

/**
 * Gives the values of one index different banks. The word narrows until it divides the stride.
 * @param {MemoryAttributes} attributes @param {number} stride In bytes.
 * @param {number} extent @param {number} oldWordBytes @returns {MemoryAttributes}
 */
function bankedOnIndex(attributes, stride, extent, oldWordBytes) {
  const [wordBytes, banks] = [
    Math.min(oldWordBytes, stride & -stride),
    Math.min(extent, MOST_BANKS_OF_AN_INDEX),
  ];
  const [first, count] = [Math.log2(stride / wordBytes), Math.log2(banks)];
  if (Number.isInteger(first) && Number.isInteger(count)) {
    return withBankBits(
      attributes,
      indices(count).map((bit) => first + bit),
      wordBytes,
    );
  }
  const plain = { ...withoutSkew(withoutBanking(attributes)), bank_width_bytes: wordBytes };
  return withOwn(plain, "weir_bank", [[stride / wordBytes, banks]]);
}
