// Shows a change to the source, and makes it if the user agrees.

import { baseName, fill, h } from "../shared/dom.js";
import { diagnosticBox } from "../shared/source.js";
import { ask } from "./api.js";

/** @param {Preview} preview */
function difference({ line, above, removed, added, below }) {
  /** @param {string[]} lines @param {number} first @param {"div" | "del" | "ins"} tag @param {string} sign */
  const rows = (lines, first, tag, sign) =>
    lines.map((text, index) =>
      h(tag, {}, h("span", { class: "line-number" }, `${first + index} ${sign}`), h("span", {}, text)),
    );
  const changed = line + above.length;
  return h(
    "div",
    { class: "difference" },
    rows(above, line, "div", "\u00a0"),
    rows(removed, changed, "del", "−"),
    rows(added, changed, "ins", "+"),
    rows(below, changed + added.length, "div", "\u00a0"),
  );
}

/**
 * @param {{ version: number, array: string, attributes: MemoryAttributes }} question
 * @param {() => void} written
 */
export async function offerToWrite(question, written) {
  const { answer, refusal } = await ask("preview", question);
  const dialog = h("dialog", { "aria-label": "Change the source" });
  dialog.addEventListener("close", () => dialog.remove());
  const cancel = h("button", { onclick: () => dialog.close() }, answer ? "Cancel" : "Close");
  const refuse = (/** @type {Diagnostic} */ cause) => {
    fill(cancel, "Close");
    fill(
      dialog,
      h("h3", {}, "The source is unchanged"),
      diagnosticBox(cause),
      h("div", { class: "row" }, cancel),
    );
    cancel.focus();
  };
  const write = async () => {
    const outcome = await ask("write", question);
    if (outcome.refusal) return refuse(outcome.refusal);
    dialog.close();
    written();
  };
  if (refusal) {
    refuse(refusal);
  } else {
    const confirm = h("button", { class: "primary", autofocus: true }, "Write");
    confirm.addEventListener("click", write, { once: true });
    fill(
      dialog,
      h("h3", { title: answer.file }, `Change ${baseName(answer.file)}?`),
      difference(answer),
      h("div", { class: "row" }, cancel, confirm),
    );
  }
  document.body.append(dialog);
  dialog.showModal();
}
