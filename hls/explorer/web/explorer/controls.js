// A control for each memory attribute. "auto" leaves the attribute out.

import { extentsOf } from "../shared/banks.js";
import { dropdown, h, indices } from "../shared/dom.js";
import { ownArguments, withOwn, withoutBanking, withoutSkew, withWidth } from "./settings.js";

const POWERS_OF_TWO = indices(11).map((power) => 2 ** power);
const COUNTS = [1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64];

/** @param {string} name @param {string} meaning @param {Child} control */
function field(name, meaning, control) {
  return h("label", { class: "field", title: meaning }, h("span", {}, name), control);
}

/**
 * @template T
 * @param {string} name @param {string} meaning @param {T} value
 * @param {[string, T][]} options @param {(value: T) => void} pick
 */
function menu(name, meaning, value, options, pick) {
  const current = options.find(([, other]) => other === value);
  const select = dropdown(
    name,
    options,
    current,
    ([text]) => text,
    ([, picked]) => pick(picked),
  );
  select.classList.toggle("set", current !== options[0]);
  return field(name, meaning, select);
}

/** @param {string} name @param {string} hint @param {string} value @param {(text: string) => void} enter */
function textBox(name, hint, value, enter) {
  // The box is redrawn in answer, which must wait until the focus has left it.
  const onchange = () => setTimeout(() => enter(input.value.trim()));
  const input = h("input", {
    type: "text",
    "data-key": name,
    placeholder: hint,
    value,
    class: value !== "" && "set",
    onchange,
  });
  return input;
}

/** @param {string} text */
function numbersIn(text) {
  return (text.match(/\d+/g) ?? []).map((digits) => Math.min(Number(digits), 2 ** 32));
}

/** @param {number | undefined} built What the plan has. */
function auto(built) {
  return built === undefined ? "auto" : `auto (${built})`;
}

/** @param {number[]} numbers @param {number | null} value @param {string} unset @returns {[string, number | null][]} */
function numberOptions(numbers, value, unset) {
  const all = [...new Set(value === null ? numbers : [...numbers, value])].sort((a, b) => a - b);
  return [[unset, null], ...all.map((number) => /** @type {[string, number]} */ ([`${number}`, number]))];
}

/** Those that most choices need. @param {Files} files @param {DeclaredArray} array @param {Memory | null} memory @param {MemoryAttributes} now @param {Choose} choose */
export function mainControls(files, array, memory, now, choose) {
  const fitting = POWERS_OF_TWO.filter((size) => size < 2 * array.bytes);
  const isImplied = now.bank_bits || ownArguments(now, "weir_bank").length > 0;
  const banks = numberOptions(
    fitting,
    now.banks,
    isImplied && memory ? `${memory.banks} (by bits)` : auto(memory?.banks),
  );
  const widths = numberOptions(fitting, now.bank_width_bytes, auto(memory?.bank_width_bytes));
  const replicas = numberOptions(COUNTS, now.max_replicates, auto(memory?.replicas));
  const wordBytes = now.bank_width_bytes ?? memory?.bank_width_bytes ?? 1;
  /** @type {[string, MemoryAttributes["storage"]][]} */
  const stores = [
    ["auto", null],
    ["registers", "Registers"],
    ["any RAM", "AnyRam"],
    [files.lut_ram, "LutRam"],
    [files.block_ram, "BlockRam"],
  ];
  /** @type {[string, boolean | null][]} */
  const pumps = [
    ["auto", null],
    ["single", false],
    ["double", true],
  ];
  return [
    menu("numbanks", "Banks on the lowest bits of the word address", now.banks, banks, (count) =>
      choose({
        ...(count && count > 1 ? withoutBanking(now) : withoutSkew(withoutBanking(now))),
        banks: count,
      }),
    ),
    menu("bankwidth", "The bytes in a word", now.bank_width_bytes, widths, (bytes) =>
      choose(withWidth(now, bytes, wordBytes)),
    ),
    menu(
      "max_replicates",
      "The most replicas of a bank. Each adds read ports",
      now.max_replicates,
      replicas,
      (most) => choose({ ...now, max_replicates: most }),
    ),
    menu("memory", "What it is built from", now.storage, stores, (storage) => choose({ ...now, storage })),
    menu("pump", "A doubled clock doubles the ports", now.double_pump, pumps, (double) =>
      choose({ ...now, double_pump: double }),
    ),
  ];
}

/** @param {Memory | null} memory @param {MemoryAttributes} now @param {Choose} choose */
export function portControls(memory, now, choose) {
  /** @param {string} name @param {string} meaning @param {"read_ports" | "write_ports" | "private_copies"} key @param {number} [built] */
  const count = (name, meaning, key, built) =>
    menu(name, meaning, now[key], numberOptions(COUNTS, now[key], auto(built)), (value) =>
      choose({ ...now, [key]: value }),
    );
  const mode = now.simple_dual_port
    ? "simple"
    : ownArguments(now, "weir_true_dual_port").length > 0
      ? "true"
      : "auto";
  /** @type {[string, string][]} */
  const modes = [
    ["auto", "auto"],
    ["simple", "simple"],
    ["true", "true"],
  ];
  /** @type {[string, boolean | null][]} */
  const depths = [
    ["auto", null],
    ["0", false],
    ["1", true],
  ];
  /** @type {[string, boolean][]} */
  const directions = [
    ["depth", false],
    ["width", true],
  ];
  const [label, byWidth] = now.merge ?? ["", false];
  const merge = (/** @type {string} */ text, /** @type {boolean} */ wide) =>
    choose({ ...now, merge: text ? [text, wide] : null });
  return [
    count("numreadports", "The read ports of each bank", "read_ports"),
    count("numwriteports", "The write ports of each bank", "write_ports"),
    menu("dual port", "One port reads and one writes, or each does both", mode, modes, (value) =>
      choose({
        ...withOwn(now, "weir_true_dual_port", value === "true" ? [[]] : []),
        simple_dual_port: value === "simple",
      }),
    ),
    count("private_copies", "How many outer iterations may use it at once", "private_copies", memory?.copies),
    menu("force_pow2_depth", "Round the depth up to a power of two", now.force_pow2_depth, depths, (value) =>
      choose({ ...now, force_pow2_depth: value }),
    ),
    field(
      "merge",
      "Arrays with one label share a memory",
      textBox("merge", "label", label, (text) => merge(text, byWidth)),
    ),
    now.merge &&
      menu("merge by", "After each other, or side by side", byWidth, directions, (wide) =>
        merge(label, wide),
      ),
  ];
}

/** @param {DeclaredArray} array @param {Memory | null} memory @param {MemoryAttributes} now @param {Choose} choose */
export function bankFunctionControls(array, memory, now, choose) {
  const wordBytes = now.bank_width_bytes ?? memory?.bank_width_bytes ?? 1;
  const rowWords = Math.ceil(((extentsOf(array).at(-1) ?? 1) * array.element_bytes) / wordBytes);
  const shown = (/** @type {string} */ name) =>
    ownArguments(now, name)
      .map((numbers) => numbers.join(", "))
      .join("; ");
  /** @param {string} name @param {string} meaning @param {string} example @param {MemoryAttributes} cleared */
  const own = (name, meaning, example, cleared) => {
    const enter = (/** @type {string} */ text) =>
      choose(withOwn(cleared, name, text.split(";").filter(Boolean).map(numbersIn)));
    return field(name, meaning, textBox(name, example, shown(name), enter));
  };
  return [
    own(
      "weir_bank",
      "STRIDE, BANKS; and so on: the bank is w / STRIDE % BANKS",
      `e.g. ${rowWords}, 3`,
      withoutBanking(now),
    ),
    own(
      "weir_skew",
      "STRIDE, FACTOR: adds w / STRIDE * FACTOR to the bank",
      `e.g. ${rowWords}, 1`,
      withoutSkew(now),
    ),
    own("weir_xor", "STRIDE: XORs w / STRIDE into the bank", `e.g. ${rowWords}`, withoutSkew(now)),
  ];
}
