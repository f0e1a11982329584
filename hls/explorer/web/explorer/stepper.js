// Steps through a loop's cycles, and shows on the array and on the ports what each iteration does.

import { hitsOf } from "../shared/banks.js";
import { card, counted, dropdown, fill, grouped, h, prose } from "../shared/dom.js";
import { ArrayGrid } from "../shared/grid.js";
import { Wiring } from "../shared/wiring.js";

const PLAY_MILLISECONDS = 350;

export class Stepper {
  #loops = h("span");
  #slider = h("input", {
    type: "range",
    min: 0,
    value: 0,
    "aria-label": "Iteration",
    oninput: () => this.#step(),
  });
  #play = h("button", { onclick: () => this.#togglePlay() }, "Play");
  #caption = h("p", { class: "caption" });
  #gridPlace = h("div");
  #wiringPlace = h("div");
  arrayCard = card(
    "The array, by bank",
    h("div", { class: "row stepper" }, this.#loops, this.#play, this.#slider),
    this.#caption,
    this.#gridPlace,
  );
  portsCard = card("Accesses and ports", this.#wiringPlace);
  /** @type {{ memory: Memory, body: LoopBody, grid: ArrayGrid, wiring: Wiring } | null} */ #shown = null;
  /** The loop on show, which outlasts changes of plan. @type {{ line: number | null, place: number } | null} */
  #picked = null;
  /** @type {ReturnType<typeof setInterval> | undefined} */ #timer;
  #reveal;

  /** @param {Reveal} reveal */
  constructor(reveal) {
    this.#reveal = reveal;
  }

  /** @param {Evaluation} evaluation */
  show(evaluation) {
    const { memory, bodies } = evaluation;
    if (memory && memory.name !== this.#shown?.memory.name)
      this.#picked = bodies[0] ? { line: bodies[0].line, place: 0 } : null;
    const onLine = bodies.filter((body) => body.line === this.#picked?.line);
    const body = onLine.find((it) => it === bodies[this.#picked?.place ?? 0]) ?? onLine[0] ?? bodies[0];
    this.arrayCard.hidden = this.portsCard.hidden = !memory || !body;
    this.#shown = null;
    if (!memory || !body) return;

    const pick = (/** @type {LoopBody} */ it) => {
      this.#picked = { line: it.line, place: bodies.indexOf(it) };
      this.show(evaluation);
    };
    const name = (/** @type {LoopBody} */ it) =>
      it.line === null ? "outside loops" : `loop on line ${it.line}, II ${it.ii}`;
    fill(this.#loops, dropdown("Loop", bodies, body, name, pick));
    this.#slider.max = `${Math.max(body.trace.length - 1, 0)}`;
    this.#slider.disabled = this.#play.disabled = body.trace.length < 2;
    this.#shown = {
      memory,
      body,
      grid: new ArrayGrid(memory),
      wiring: new Wiring(memory, body.accesses, this.#reveal),
    };
    fill(this.#gridPlace, this.#shown.grid.element);
    fill(this.#wiringPlace, this.#shown.wiring.element);
    this.#step();
  }

  #step() {
    if (!this.#shown) return;
    const { memory, body, grid, wiring } = this.#shown;
    const iteration = this.#slider.valueAsNumber;
    const hits = hitsOf(memory, body.trace[iteration] ?? []);
    grid.mark(hits);
    wiring.mark(hits);

    const [first, last] = [iteration * body.ii, (iteration + 1) * body.ii - 1].map(grouped);
    const when = `Iteration ${iteration}, ${body.ii > 1 ? `cycles ${first} to ${last}` : `cycle ${first}`}`;
    this.#slider.setAttribute("aria-valuetext", when);
    const unknown =
      body.unknown.length > 0 &&
      `The addresses of ${body.unknown.length} of the accesses depend on data; \`--job FILE\` shows them.`;
    const untraced = body.trace.length === 0 && !unknown && "The emulator saw no address in this loop.";
    const story = body.trace.length > 0 && [h("b", {}, `${when}: `), this.#story(memory, body, hits), " "];
    fill(this.#caption, story, h("span", { class: "quiet" }, prose(unknown || untraced || "")));
  }

  /** @param {Memory} memory @param {LoopBody} body @param {Hit[]} hits */
  #story(memory, body, hits) {
    const writes = hits.filter((hit) => memory.accesses[hit.access].store).length;
    const kinds = [
      hits.length > writes && `● ${counted(hits.length - writes, "read")}`,
      writes > 0 && `■ ${counted(writes, "write")}`,
    ];
    const banksOf = (/** @type {Hit[]} */ some) => [...new Set(some.map((hit) => hit.bank))];
    const colliding = hits.filter((hit) => hit.collides);
    const crowded = banksOf(colliding).sort((a, b) => a - b);
    if (hits.length === 0) return "no access.";
    const told = `${kinds.filter(Boolean).join(" and ")} in ${counted(banksOf(hits).length, "bank")}. `;
    if (colliding.length > 0) {
      const where =
        crowded.length > 4
          ? counted(crowded.length, "bank")
          : `bank${crowded.length > 1 ? "s" : ""} ${crowded.join(", ")}`;
      return [told, h("b", { class: "bad" }, `${colliding.length} collide in ${where}.`)];
    }
    const takesTurns = memory.collisions.some(
      (it) => it.cycles > 1 && body.accesses.includes(it.accesses[0]),
    );
    return [
      told,
      takesTurns ? "None collide here, but the schedule has to allow for the worst case." : "None collide.",
    ];
  }

  #togglePlay() {
    clearInterval(this.#timer);
    const advance = () => {
      this.#slider.valueAsNumber = (this.#slider.valueAsNumber + 1) % (Number(this.#slider.max) + 1);
      this.#step();
    };
    this.#timer = this.#timer ? undefined : setInterval(advance, PLAY_MILLISECONDS);
    fill(this.#play, this.#timer ? "Pause" : "Play");
  }
}
