// The source, with notes beside its lines, errors under them, and a recurrence drawn in its margin.

import { baseName, dropdown, fill, h, prose, svg } from "./dom.js";

const LINE_HEIGHT = 20;
const WORDS =
  /(\/\/.*|\/\*[\s\S]*?\*\/)|("(?:\\.|[^"\\\n])*")|(^[ \t]*#[ \t]*\w+)|\b(\d[\w.]*)|\b((?:__)?(?:kernel|global|local|private|constant|attribute__)|for|while|do|if|else|return|const|restrict|struct|typedef|channel|void|bool|half|(?:u?(?:char|short|int|long)|float|double)\d*)\b/gm;
const WORD_CLASSES = ["comment", "string", "directive", "digits", "keyword"];

/** Each line as its pieces, with their classes. @param {string} text */
function colouredLines(text) {
  /** @type {[string, string | undefined][][]} */
  const lines = [[]];
  const add = (/** @type {string} */ piece, /** @type {string | undefined} */ kind) => {
    for (const [index, part] of piece.split(/\r?\n/).entries()) {
      if (index > 0) lines.push([]);
      if (part) lines[lines.length - 1].push([part, kind]);
    }
  };
  let done = 0;
  for (const match of text.matchAll(WORDS)) {
    add(text.slice(done, match.index), undefined);
    add(match[0], WORD_CLASSES[match.slice(1).findIndex(Boolean)]);
    done = match.index + match[0].length;
  }
  add(text.slice(done).trimEnd(), undefined);
  return lines;
}

/** @param {Diagnostic} diagnostic @param {boolean} withPlace */
export function diagnosticBox({ severity, at, message, help }, withPlace = true) {
  const place = at && withPlace && `${baseName(at.file)}${at.line ? `:${at.line}` : ""}: `;
  const label = { Warning: "warning: ", Error: "error: ", Bug: "a bug in weir: " }[severity];
  return h(
    "div",
    { class: `diagnostic ${severity === "Warning" ? "warning" : "bad"}` },
    h("b", {}, place, label),
    prose(message),
    help.map((line) => h("div", { class: "quiet" }, prose(line))),
  );
}

/** @param {{ file: number, line: number }} at @param {Reveal} reveal */
export function lineLink(at, reveal) {
  const props = { class: "link", type: "button", "data-key": `line ${at.line}`, onclick: () => reveal(at) };
  return at.line ? h("button", props, `line ${at.line}`) : "no line";
}

export class SourceView {
  #picker = h("div");
  #lines = h("div", { class: "lines" });
  #arrows = svg("svg", { class: "recurrence", "aria-hidden": true });
  #scroller = h(
    "div",
    { class: "code", tabindex: 0, role: "group", "aria-label": "Source text" },
    this.#lines,
    this.#arrows,
  );
  element = h("section", { class: "card source", "aria-label": "Source" }, this.#picker, this.#scroller);
  /** @type {Source[]} */ #sources = [];
  /** @type {Diagnostic[]} */ #diagnostics = [];
  /** @type {Mark[]} */ #marks = [];
  /** @type {Step[]} */ #recurrence = [];
  /** @type {HTMLElement[]} */ #rows = [];
  #file = 0;

  /** @param {Source[]} sources @param {Diagnostic[]} diagnostics */
  show(sources, diagnostics = []) {
    this.#sources = sources;
    this.#diagnostics = diagnostics;
    this.#open(Math.min(this.#file, sources.length - 1));
  }

  /** @param {Mark[]} marks @param {Step[]} recurrence */
  annotate(marks, recurrence = []) {
    this.#marks = marks;
    this.#recurrence = recurrence;
    for (const old of this.#lines.querySelectorAll(".badge")) old.remove();
    for (const { file, line, text, tone } of marks) {
      if (file === this.#file)
        this.#rows[line - 1]?.lastElementChild?.append(h("span", { class: `badge ${tone}` }, text));
    }
    this.#drawRecurrence();
  }

  /** @type {Reveal} */
  reveal = ({ file, line }) => {
    this.centre({ file, line });
    this.#scroller.scrollIntoView({ block: "nearest" });
  };

  /** Scrolls the source, and not the page. @type {Reveal} */
  centre = ({ file, line }) => {
    if (file !== this.#file && this.#sources[file]) this.#open(file);
    this.#lines.querySelector(".current")?.classList.remove("current");
    const row = this.#rows[line - 1];
    if (!row) return;
    row.classList.add("current");
    const { scrollTop, clientHeight } = this.#scroller;
    const isInView =
      row.offsetTop >= scrollTop && row.offsetTop + 3 * LINE_HEIGHT <= scrollTop + clientHeight;
    if (!isInView) this.#scroller.scrollTop = row.offsetTop - clientHeight / 3;
  };

  /** @param {number} file */
  #open(file) {
    this.#file = Math.max(file, 0);
    const { name, text } = this.#sources[this.#file] ?? { name: "", text: null };
    const files = [...this.#sources.keys()];
    const picker = dropdown(
      "File",
      files,
      this.#file,
      (it) => baseName(this.#sources[it].name),
      (it) => this.#open(it),
    );
    fill(this.#picker, files.length > 1 ? picker : h("h2", { title: name }, baseName(name)));

    this.#rows = (text === null ? [] : colouredLines(text)).map((pieces, index) => {
      const words = pieces.map(([part, kind]) => (kind ? h("span", { class: kind }, part) : part));
      const number = h("span", { class: "line-number" }, index + 1);
      return h(
        "div",
        { class: "line" },
        number,
        h("span", { class: "text" }, words),
        h("span", { class: "badges" }),
      );
    });
    const { scrollTop, scrollLeft } = this.#scroller;
    fill(
      this.#lines,
      text === null ? h("p", { class: "quiet" }, "The text of this file is not at hand.") : this.#rows,
    );
    for (const diagnostic of this.#diagnostics.toReversed()) {
      if (diagnostic.at?.file === name)
        this.#rows[diagnostic.at.line - 1]?.after(diagnosticBox(diagnostic, false));
    }
    this.#scroller.scrollTo(scrollLeft, scrollTop);
    this.annotate(this.#marks, this.#recurrence);
  }

  /** An arrow from each line of the recurrence to the next, and from the last back to the first. */
  #drawRecurrence() {
    const own = this.#recurrence.filter((step) => step.file === this.#file && this.#rows[step.line - 1]);
    const lines = own.map((step) => step.line).filter((line, index, all) => line !== all[index - 1]);
    if (lines.length > 1 && lines[0] === lines.at(-1)) lines.pop();
    const middle = (/** @type {number} */ line) => this.#rows[line - 1].offsetTop + LINE_HEIGHT / 2;
    const arrow = (/** @type {number} */ line, /** @type {number} */ index) => {
      const closes = index === lines.length - 1;
      const [from, to] = [middle(line) + 4, middle(lines[closes ? 0 : index + 1]) - 4];
      const bend = closes ? -2 : 9;
      return svg("path", {
        d: `M22 ${from} C${bend} ${from + 3} ${bend} ${to - 3} 22 ${to} m-5 -4 l5 4 l-5 3`,
      });
    };
    fill(this.#arrows, lines.map(arrow));
  }
}
