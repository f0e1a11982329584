// Whether the accesses collide and why, and the choices that are worth a click.

import { describeBuild } from "../shared/banks.js";
import { counted, grouped, h, prose, sentence } from "../shared/dom.js";
import { diagnosticBox } from "../shared/source.js";
import { areSame, NO_ATTRIBUTES } from "./settings.js";

/** @param {Outcome<Evaluation>} outcome */
export function verdict({ answer, refusal }) {
  if (refusal) return [h("h3", { class: "bad" }, "✕ weir cannot build this"), diagnosticBox(refusal, false)];
  const { memory, figures, bodies, warnings } = answer;
  const turns = Math.max(1, ...(memory?.collisions ?? []).map((collision) => collision.cycles));
  const headline = figures.conflict_free
    ? "✓ Conflict free"
    : `✕ Accesses collide${turns > 1 && turns === figures.ii ? `: II ${turns}` : ""}`;
  const build = memory ? describeBuild(memory) : "no memory: its elements have become plain values";
  const otherwise = bodies.filter((body) => body.limited_by && body.ii > turns);
  return [
    h(
      "div",
      { class: "row" },
      h("h3", { class: figures.conflict_free ? "good" : "bad" }, headline),
      h("span", { class: "quiet" }, build),
    ),
    memory?.collisions.map((collision) => h("p", {}, sentence(collision.cause))),
    memory &&
      figures.conflict_free &&
      otherwise.length === 0 &&
      h("p", {}, "Every access finds its port free."),
    otherwise.map((body) =>
      h("p", {}, prose(`The loop on line ${body.line} has II ${body.ii}, limited by ${body.limited_by}.`)),
    ),
    memory?.notes.map((note) => h("p", { class: "quiet" }, sentence(note))),
    warnings.filter((it) => it.at?.line === memory?.line).map((warning) => diagnosticBox(warning, false)),
  ];
}

/** @param {Point} point */
export function describePoint({ banks, bank_width_bytes, built_from, replicas, attributes }) {
  if (attributes === "") return "no attributes";
  const replicated = replicas > 1 ? `, ${replicas} replicas` : "";
  return `${counted(banks, "bank")} × ${bank_width_bytes} B in ${built_from}${replicated}`;
}

/**
 * @param {DeclaredArray} array @param {Outcome<Point[]> | null} sweep
 * @param {MemoryAttributes} now @param {Choose} choose
 */
export function suggestions(array, sweep, now, choose) {
  const points = sweep?.answer ?? [];
  const pinned = points.filter((point) => point.attributes !== "");
  const smallest = pinned.toSorted((a, b) => a.device_share - b.device_share)[0];
  const pointOf = (/** @type {MemoryAttributes} */ settings) =>
    points.find((it) => areSame(it.settings, settings));
  /** @param {string} title @param {MemoryAttributes | undefined} settings */
  const offer = (title, settings) => {
    const point = settings && pointOf(settings);
    const props = { class: "offer", "data-key": title, title: point?.attributes, disabled: !settings };
    return h(
      "button",
      {
        ...props,
        "aria-pressed": !!settings && areSame(settings, now),
        onclick: () => settings && choose(settings),
      },
      h("b", {}, title),
      h(
        "span",
        {},
        point ? `II ${point.ii}, ${grouped(point.cycles)} cycles` : sweep ? "not built" : "searching…",
      ),
      h("span", {}, point ? describePoint(point) : "\u00a0"),
    );
  };
  return [
    offer("As written", array.attributes),
    offer("Fastest banking", pinned[0]?.settings),
    offer("Smallest", smallest?.settings),
    offer("weir's choice", NO_ATTRIBUTES),
  ];
}
