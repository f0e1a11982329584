// Kernels and the channels between them, flowing downwards.

import { card, grouped, h, pressable, svg, table } from "../shared/dom.js";
import { lineLink } from "../shared/source.js";

const [NODE_HEIGHT, LAYER_HEIGHT, NODE_GAP, GRAPH_MARGIN] = [28, 76, 84, 70];
/** No kernel can have these names. */
const [FROM_OUTSIDE, TO_OUTSIDE] = ["I/O in", "I/O out"];

/** @typedef {{ from: string, to: string, channels: Channel[] }} Edge */

/** @param {Channel[]} channels */
function graphEdges(channels) {
  /** @type {Map<string, Edge>} */
  const edges = new Map();
  for (const channel of channels.filter((it) => it.writer || it.reader)) {
    const [from, to] = [channel.writer ?? FROM_OUTSIDE, channel.reader ?? TO_OUTSIDE];
    const key = JSON.stringify([from, to]);
    edges.set(key, { from, to, channels: [...(edges.get(key)?.channels ?? []), channel] });
  }
  return [...edges.values()];
}

/** Each node lies below those that feed it, but for edges that close a cycle. @param {string[]} names @param {Edge[]} edges */
function graphLayers(names, edges) {
  /** @type {string[]} */
  const order = [];
  const seen = new Set();
  const visit = (/** @type {string} */ name) => {
    if (seen.has(name)) return;
    seen.add(name);
    for (const edge of edges) if (edge.from === name) visit(edge.to);
    order.unshift(name);
  };
  for (const name of [...names.filter((it) => !edges.some((edge) => edge.to === it)), ...names]) visit(name);
  /** @type {Map<string, number>} */
  const depths = new Map();
  for (const name of order) {
    depths.set(
      name,
      Math.max(
        0,
        ...edges.filter((edge) => edge.to === name).map((edge) => (depths.get(edge.from) ?? -1) + 1),
      ),
    );
  }
  /** @type {string[][]} */
  const layers = [];
  for (const name of names) layers[depths.get(name) ?? 0] = [...(layers[depths.get(name) ?? 0] ?? []), name];
  return layers;
}

/** @param {{ x: number, y: number }} from @param {{ x: number, y: number }} to @param {Edge} edge @param {number} nodeWidth @param {number} width Of the graph. */
function graphEdge(from, to, { channels }, nodeWidth, width) {
  const text = channels.length > 1 ? `${channels.length} channels` : channels[0].name;
  const title = svg("title", {}, channels.map((channel) => channel.name).join(", "));
  if (to.y - from.y === LAYER_HEIGHT) {
    const [top, bottom, y] = [from.y + NODE_HEIGHT / 2, to.y - NODE_HEIGHT / 2 - 1, (from.y + to.y) / 2];
    const d = `M${from.x} ${top}C${from.x} ${y} ${to.x} ${y} ${to.x} ${bottom}m-4 -6l4 6l4 -6`;
    return svg(
      "g",
      { class: "edge" },
      title,
      svg("path", { d }),
      svg("text", { x: (from.x + to.x) / 2, y, class: "middle" }, text),
    );
  }
  // Longer edges go round the nodes between: forward ones on the right, and those that lead back on the left.
  const side = to.y > from.y ? 1 : -1;
  const [start, end] = [from, to].map(({ x }) => x + (side * nodeWidth) / 2);
  const out = side > 0 ? width : 0;
  const d = `M${start} ${from.y + 6}C${out} ${from.y + 6} ${out} ${to.y - 6} ${end} ${to.y - 6}m${6 * side} -4l${-6 * side} 4l${6 * side} 4`;
  return svg(
    "g",
    { class: "edge" },
    title,
    svg("path", { d }),
    svg("text", { x: (6 * out + start + end) / 8, y: (from.y + to.y) / 2, class: "middle" }, text),
  );
}

/** @param {DesignReport} report @param {Kernel} current @param {(kernel: Kernel) => void} open @param {Reveal} reveal */
export function graphCard({ kernels, channels }, current, open, reveal) {
  const edges = graphEdges(channels);
  const names = [
    ...new Set([...kernels.map((kernel) => kernel.name), ...edges.flatMap(({ from, to }) => [from, to])]),
  ];
  const layers = graphLayers(names, edges);
  const nodeWidth = 24 + 6.7 * Math.max(...names.map((name) => name.length));
  const width =
    Math.max(...layers.map((layer) => layer.length)) * (nodeWidth + NODE_GAP) +
    (edges.length > 0 ? 2 * GRAPH_MARGIN : 0);
  const centre = (/** @type {string} */ name) => {
    const depth = layers.findIndex((layer) => layer.includes(name));
    const offset = layers[depth].indexOf(name) - (layers[depth].length - 1) / 2;
    return { x: width / 2 + offset * (nodeWidth + NODE_GAP), y: 20 + depth * LAYER_HEIGHT };
  };
  const node = (/** @type {string} */ name) => {
    const [{ x, y }, kernel] = [centre(name), kernels.find((it) => it.name === name)];
    const button = kernel && {
      ...pressable(`Kernel ${name}`, () => open(kernel)),
      "aria-pressed": kernel === current,
    };
    const box = {
      x: x - nodeWidth / 2,
      y: y - NODE_HEIGHT / 2,
      width: nodeWidth,
      height: NODE_HEIGHT,
      rx: 6,
    };
    const props = { ...button, class: kernel ? "node" : "node outside", "data-key": `node ${name}` };
    return svg("g", props, svg("rect", box), svg("text", { x, y, class: "middle" }, name));
  };
  const picture = svg(
    "svg",
    {
      width,
      viewBox: `0 0 ${width} ${40 + (layers.length - 1) * LAYER_HEIGHT}`,
      style: `min-width: ${0.7 * width}px`,
      role: "group",
      "aria-label": "Graph of kernels",
    },
    edges.map((edge) => graphEdge(centre(edge.from), centre(edge.to), edge, nodeWidth, width)),
    names.map(node),
  );
  const rows = channels.map((it) => [
    lineLink(it, reveal),
    h("code", {}, it.name),
    it.writer ?? "–",
    it.reader ?? "–",
    grouped(it.width_bits),
    grouped(it.depth),
  ]);
  const list = h(
    "details",
    {},
    h("summary", { class: "quiet small" }, "Each channel"),
    table(["Where", "Channel", "From", "To", "Bits#", "Depth#"], rows),
  );
  return card("Kernels and channels", h("div", { class: "graph" }, picture), rows.length > 0 && list);
}
