// An array in its own dimensions, coloured by bank. Of a large one it draws a window, and a map of the whole.

import { bankColour, bankOf, extentsOf, subscripts } from "./banks.js";
import { clamp, fill, grouped, h, indices, svg } from "./dom.js";

const CELL = 26;
const [WINDOW_ROWS, WINDOW_COLUMNS] = [16, 32];
const MAP_SIDE = 96;
const MAP_PIXELS = 160;
/** @type {Record<string, [number, number]>} */
const ARROW_MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class ArrayGrid {
  #window = h("div", { class: "window" });
  #overlay = svg("svg", { preserveAspectRatio: "none" });
  element = h("div", { class: "grid" }, this.#window);
  /** @type {Hit[]} */ #hits = [];
  #memory;
  #extents;
  #elements;
  #rows;
  #columns;
  /** The window's first row and column. */
  #corner = [0, 0];
  #marks = svg("g");

  /** @param {Memory} memory */
  constructor(memory) {
    this.#memory = memory;
    this.#extents = extentsOf(memory);
    this.#elements = this.#extents.reduce((product, extent) => product * extent, 1);
    const wrapped = Math.min(this.#elements, this.#elements > 128 ? WINDOW_COLUMNS : 16);
    this.#columns = this.#extents.length > 1 ? this.#extents[this.#extents.length - 1] : wrapped;
    this.#rows = Math.ceil(this.#elements / this.#columns);
    if (this.#rows > WINDOW_ROWS || this.#columns > WINDOW_COLUMNS) this.element.append(this.#map());
    this.#moveTo(0, 0);
  }

  /** Marks the elements of one iteration, and moves the window to them. @param {Hit[]} hits */
  mark(hits) {
    this.#hits = hits;
    const places = hits.map((hit) => this.#place(hit.address / this.#memory.element_bytes));
    if (places.length > 0 && !places.some((place) => this.#shows(place))) {
      this.#moveTo(
        places[0][0] - (places[0][0] % WINDOW_ROWS),
        places[0][1] - (places[0][1] % WINDOW_COLUMNS),
      );
    } else {
      this.#drawMarks();
    }
  }

  /** @param {number} element */
  #place(element) {
    return [Math.floor(element / this.#columns), Math.floor(element) % this.#columns];
  }

  /** @param {number[]} place */
  #shows([row, column]) {
    const [top, left] = this.#corner;
    return row >= top && row < top + WINDOW_ROWS && column >= left && column < left + WINDOW_COLUMNS;
  }

  /** @param {number} row @param {number} column */
  #bank(row, column) {
    return bankOf(this.#memory, (row * this.#columns + column) * this.#memory.element_bytes);
  }

  /** @param {number} row */
  #rowLabel(row) {
    return this.#extents.length > 1 ? subscripts(this.#extents.slice(0, -1), row) : `${row * this.#columns}`;
  }

  /** @param {number} wantedRow @param {number} wantedColumn */
  #moveTo(wantedRow, wantedColumn) {
    const [rows, columns] = [Math.min(this.#rows, WINDOW_ROWS), Math.min(this.#columns, WINDOW_COLUMNS)];
    const [top, left] = [
      clamp(wantedRow, 0, this.#rows - rows),
      clamp(wantedColumn, 0, this.#columns - columns),
    ];
    this.#corner = [top, left];
    const cell = (/** @type {number} */ y, /** @type {number} */ x) => {
      const [element, bank] = [(top + y) * this.#columns + left + x, this.#bank(top + y, left + x)];
      if (element >= this.#elements) return null;
      const title = svg(
        "title",
        {},
        `${this.#memory.name}${subscripts(this.#extents, element)}: bank ${bank}`,
      );
      const square = { x: x * CELL + 1, y: y * CELL + 1, width: CELL - 2, height: CELL - 2, rx: 3 };
      const number = svg("text", { x: (x + 0.5) * CELL, y: (y + 0.5) * CELL }, bank);
      return svg("g", { class: "cell" }, title, svg("rect", { ...square, fill: bankColour(bank) }), number);
    };
    const planeRows = this.#extents.length > 2 ? this.#extents[this.#extents.length - 2] : Infinity;
    const rowOf = (/** @type {number} */ y) => [
      svg("text", { class: "axis end", x: -6, y: (y + 0.5) * CELL }, this.#rowLabel(top + y)),
      indices(columns).map((x) => cell(y, x)),
      y > 0 &&
        (top + y) % planeRows === 0 &&
        svg("path", { class: "plane", d: `M0 ${y * CELL}h${columns * CELL}` }),
    ];
    const heads = indices(columns).filter((x) => left + columns < 1000 || x % 4 === 0);
    const margin = 12 + 7 * this.#rowLabel(top + rows - 1).length;
    const [width, height] = [margin + columns * CELL + 2, rows * CELL + 20];
    const label = `${this.#memory.name} by bank, from ${subscripts(this.#extents, top * this.#columns + left)}`;
    const picture = svg(
      "svg",
      { viewBox: `${-margin} -18 ${width} ${height}`, width, role: "img", "aria-label": label },
      heads.map((x) => svg("text", { class: "axis middle", x: (x + 0.5) * CELL, y: -9 }, left + x)),
      indices(rows).map(rowOf),
      this.#marks,
    );
    fill(this.#window, picture);
    this.#drawMarks();
  }

  #drawMarks() {
    const { accesses, element_bytes } = this.#memory;
    const [top, left] = this.#corner;
    const mark = (/** @type {Hit} */ hit, /** @type {number} */ element) => {
      const [row, column] = this.#place(element);
      if (!this.#shows([row, column])) return null;
      const [x, y] = [(column - left + 0.5) * CELL, (row - top + 0.5) * CELL];
      const rx = accesses[hit.access].store ? 2 : 11;
      const shape = svg("rect", { x: x - 11, y: y - 11, width: 22, height: 22, rx });
      return svg(
        "g",
        { class: hit.collides ? "hit collides" : "hit" },
        shape,
        svg("text", { x, y }, this.#bank(row, column)),
      );
    };
    const marksOf = (/** @type {Hit} */ hit) =>
      indices(Math.ceil(accesses[hit.access].bytes / element_bytes)).map((n) =>
        mark(hit, hit.address / element_bytes + n),
      );
    fill(this.#marks, this.#hits.map(marksOf));

    const [across, down] = [100 / this.#columns, 100 / this.#rows];
    const dot = (/** @type {Hit} */ hit) => {
      const [row, column] = this.#place(hit.address / element_bytes);
      const at = { cx: `${(column + 0.5) * across}%`, cy: `${(row + 0.5) * down}%` };
      return svg("circle", { ...at, r: 2.5, class: hit.collides && "collides" });
    };
    const size = {
      width: `${clamp(WINDOW_COLUMNS * across, 3, 100)}%`,
      height: `${clamp(WINDOW_ROWS * down, 3, 100)}%`,
    };
    fill(
      this.#overlay,
      svg("rect", { x: `${left * across}%`, y: `${top * down}%`, ...size }),
      this.#hits.map(dot),
    );
  }

  /** Each of its points is a sample, so its cost does not grow with the array. */
  #map() {
    const [height, width] = [Math.min(this.#rows, MAP_SIDE), Math.min(this.#columns, MAP_SIDE)];
    const canvas = h("canvas", { width, height });
    const pen = canvas.getContext("2d");
    /** @type {Path2D[]} */
    const paths = [];
    for (const y of indices(height)) {
      for (const x of indices(width)) {
        const bank = this.#bank(
          Math.floor((y * this.#rows) / height),
          Math.floor((x * this.#columns) / width),
        );
        paths[bank] ??= new Path2D();
        paths[bank].rect(x, y, 1, 1);
      }
    }
    for (const [bank, path] of paths.entries()) {
      if (!pen || !path) continue;
      pen.fillStyle = bankColour(bank);
      pen.fill(path);
    }
    const onclick = (/** @type {MouseEvent} */ event) => {
      const box = canvas.getBoundingClientRect();
      const row = ((event.clientY - box.top) / box.height) * this.#rows - WINDOW_ROWS / 2;
      const column = ((event.clientX - box.left) / box.width) * this.#columns - WINDOW_COLUMNS / 2;
      this.#moveTo(Math.round(row), Math.round(column));
    };
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const move = ARROW_MOVES[event.key];
      if (!move) return;
      event.preventDefault();
      this.#moveTo(this.#corner[0] + move[0] * WINDOW_ROWS, this.#corner[1] + move[1] * WINDOW_COLUMNS);
    };
    const label = `All ${grouped(this.#elements)} elements. A click or the arrow keys move the window.`;
    const props = {
      class: "map",
      style: `height: ${MAP_PIXELS}px`,
      tabindex: 0,
      role: "application",
      "data-key": "map",
    };
    return h(
      "div",
      { ...props, "aria-label": label, title: label, onclick, onkeydown },
      canvas,
      this.#overlay,
    );
  }
}
