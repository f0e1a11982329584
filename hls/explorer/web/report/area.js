// Estimated area, against the device and by source line.

import { card, grouped, h, meter, percent, table } from "../shared/dom.js";
import { lineLink } from "../shared/source.js";

/** @type {[keyof Area, string][]} */
const RESOURCES = [
  ["luts", "LUTs"],
  ["ffs", "Registers"],
  ["rams", "RAM blocks"],
  ["dsps", "DSPs"],
];

/** @param {DesignReport} report */
export function deviceCard({ area, available, device }) {
  const tile = (/** @type {[keyof Area, string]} */ [key, name]) => {
    const share = area[key] / Math.max(available[key], 1);
    return h(
      "div",
      { class: "tile" },
      h("span", { class: "quiet small" }, name),
      h("b", {}, grouped(area[key])),
      meter(share, share > 1 ? "bad" : ""),
      h("span", { class: "quiet small" }, `${percent(share)} of ${grouped(available[key])}`),
    );
  };
  return card(
    `Estimated area on ${device}, beside the board's shell`,
    h("div", { class: "tiles" }, RESOURCES.map(tile)),
  );
}

/** @param {Kernel} kernel @param {Area} available @param {Source[]} sources @param {Reveal} reveal */
export function areaByLineCard(kernel, available, sources, reveal) {
  const shareOf = (/** @type {Area} */ area) =>
    Math.max(...RESOURCES.map(([key]) => area[key] / Math.max(available[key], 1)));
  const lines = kernel.area_by_line
    .filter(({ area }) => shareOf(area) > 0)
    .sort((a, b) => shareOf(b.area) - shareOf(a.area));
  const texts = sources.map((source) => source.text?.split("\n"));
  const rows = lines.map((it) => [
    lineLink(it, reveal),
    h("code", { class: "excerpt" }, texts[it.file]?.[it.line - 1]?.trim()),
    ...RESOURCES.map(([key]) => grouped(it.area[key])),
    percent(shareOf(it.area)),
    meter(shareOf(it.area) / shareOf(lines[0].area)),
  ]);
  const note = h(
    "p",
    { class: "quiet small" },
    "Estimates. A line's share of the device is that of the resource of which it takes most.",
  );
  return card(
    "Area by line",
    table(["Where", "Source", "LUTs#", "Registers#", "RAMs#", "DSPs#", "Device#", ""], rows),
    note,
  );
}
