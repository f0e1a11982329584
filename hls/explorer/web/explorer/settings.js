// Changes to a set of attributes that keep it free of contradictions.

/** @type {MemoryAttributes} */
export const NO_ATTRIBUTES = {
  banks: null,
  bank_bits: null,
  bank_width_bytes: null,
  double_pump: null,
  force_pow2_depth: null,
  max_replicates: null,
  merge: null,
  own: [],
  private_copies: null,
  read_ports: null,
  simple_dual_port: false,
  storage: null,
  write_ports: null,
};

/** @param {MemoryAttributes} a @param {MemoryAttributes} b */
export function areSame(a, b) {
  const names = Object.keys(NO_ATTRIBUTES);
  return JSON.stringify(a, names) === JSON.stringify(b, names);
}

/** The arguments of each use of one of weir's own attributes. @param {MemoryAttributes} attributes @param {string} name */
export function ownArguments(attributes, name) {
  return attributes.own.filter(([other]) => other === name).map(([, numbers]) => numbers);
}

/** @param {MemoryAttributes} attributes @param {string} name @param {number[][]} uses @returns {MemoryAttributes} */
export function withOwn(attributes, name, uses) {
  const added = uses.map((numbers) => /** @type {[string, number[]]} */ ([name, numbers]));
  return { ...attributes, own: [...attributes.own.filter(([other]) => other !== name), ...added] };
}

/** @param {MemoryAttributes} attributes */
export function withoutSkew(attributes) {
  return withOwn(withOwn(attributes, "weir_skew", []), "weir_xor", []);
}

/** @param {MemoryAttributes} attributes @returns {MemoryAttributes} */
export function withoutBanking(attributes) {
  return { ...withOwn(attributes, "weir_bank", []), banks: null, bank_bits: null };
}

/** The bits of the word address that pick the bank, or null if bits alone do not. @param {Memory} memory */
export function bankBits({ banking }) {
  const bits = [];
  for (const { stride, banks } of banking.axes.filter((axis) => axis.banks > 1)) {
    const [low, high] = [Math.log2(stride), Math.log2(stride * banks)];
    if (!Number.isInteger(low) || !Number.isInteger(high)) return null;
    for (let bit = low; bit < high; bit++) bits.push(bit);
  }
  return bits;
}

/**
 * Bits count in words, so their width is fixed too.
 * @param {MemoryAttributes} attributes @param {number[]} bits @param {number} wordBytes @returns {MemoryAttributes}
 */
export function withBankBits(attributes, bits, wordBytes) {
  const plain = { ...withoutSkew(withoutBanking(attributes)), bank_width_bytes: wordBytes };
  if (bits.every((bit) => bit < bits.length)) return { ...plain, banks: 2 ** bits.length };
  return { ...plain, bank_bits: bits.toSorted((a, b) => b - a) };
}

/**
 * The bank bits stay on the same bits of the byte address, where the word leaves them room.
 * @param {MemoryAttributes} attributes @param {number | null} wordBytes @param {number} oldWordBytes
 * @returns {MemoryAttributes}
 */
export function withWidth(attributes, wordBytes, oldWordBytes) {
  if (!attributes.bank_bits || !wordBytes) return { ...attributes, bank_width_bytes: wordBytes };
  const moved = attributes.bank_bits.map((bit) => bit + Math.log2(oldWordBytes / wordBytes));
  return withBankBits(
    attributes,
    moved.filter((bit) => bit >= 0),
    wordBytes,
  );
}
