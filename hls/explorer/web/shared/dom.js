// Builds elements. Strings only ever become text nodes, so no name or comment can become markup.

/**
 * @template {Element} E
 * @param {E} element
 * @param {Props} props `on...` adds a listener, and `style` sets CSS.
 * @param {Child[]} children
 */
function dress(element, props, children) {
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (name === "style" && (element instanceof HTMLElement || element instanceof SVGElement)) {
      element.style.cssText = String(value);
    } else if (value === false ? name.startsWith("aria-") : value != null) {
      element.setAttribute(name, String(value));
    }
  }
  append(element, children);
  return element;
}

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
  if (Array.isArray(child)) for (const part of child) append(parent, part);
  else if (child != null && child !== false) parent.append(typeof child === "number" ? String(child) : child);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Props} props @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  return dress(document.createElement(tag), props, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag @param {Props} props @param {Child[]} children
 */
export function svg(tag, props = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}

/**
 * Replaces an element's children. The focus passes to the new element with the same `data-key`.
 * @param {Element} parent @param {Child[]} children
 */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  parent.replaceChildren();
  append(parent, children);
  const heir = key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (heir instanceof HTMLElement || heir instanceof SVGElement) heir.focus({ preventScroll: true });
}

/**
 * Makes a shape behave as a button.
 * @param {string} label @param {() => void} act @returns {Props}
 */
export function pressable(label, act) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    act();
  };
  return { role: "button", tabindex: 0, "aria-label": label, onclick: act, onkeydown };
}

/** @param {string} title @param {Child[]} children */
export function card(title, ...children) {
  return h("section", { class: "card", "aria-label": title }, h("h2", {}, title), children);
}

/**
 * A heading that ends in `#` stands over numbers.
 * @param {string[]} headings @param {Child[][]} rows
 */
export function table(headings, rows) {
  const align = (/** @type {number} */ column) => ({ class: headings[column].endsWith("#") && "number" });
  const head = headings.map((text, column) => h("th", align(column), text.replace(/#$/, "")));
  const row = (/** @type {Child[]} */ cells) =>
    h(
      "tr",
      {},
      cells.map((cell, column) => h("td", align(column), cell)),
    );
  return h(
    "div",
    { class: "scrolls" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(row))),
  );
}

/**
 * @template T
 * @param {string} label @param {T[]} items @param {T | undefined} current
 * @param {(item: T) => string} name @param {(item: T) => void} pick
 */
export function dropdown(label, items, current, name, pick) {
  const options = items.map((item) => h("option", { selected: item === current }, name(item)));
  const select = h("select", { "aria-label": label, "data-key": label }, options);
  select.addEventListener("change", () => pick(items[select.selectedIndex]));
  return select;
}

const MOST_TABS = 6;

/**
 * A button for each item, or where they are many, a menu.
 * @template T
 * @param {T[]} items @param {T | undefined} current @param {(item: T) => string} name @param {(item: T) => void} open
 */
export function tabs(items, current, name, open) {
  if (items.length <= MOST_TABS) {
    return items.map((item, index) =>
      h(
        "button",
        { "data-key": `tab ${index}`, "aria-pressed": item === current, onclick: () => open(item) },
        h("code", {}, name(item)),
      ),
    );
  }
  return dropdown("Show", items, current, name, open);
}

/** The compiler's words, with what stands in backticks as code. @param {string} text */
export function prose(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {string} text */
export function sentence(text) {
  return prose(`${text.charAt(0).toUpperCase()}${text.slice(1)}.`);
}

/** @param {number} number */
export function grouped(number) {
  return number.toLocaleString("en-US");
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  return `${Number((100 * share).toPrecision(share < 0.1 ? 2 : 3))}%`;
}

/** @param {number} length */
export function indices(length) {
  return Array.from({ length }, (_, index) => index);
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {number} share @param {string} tone */
export function meter(share, tone = "") {
  return h("span", { class: `meter ${tone}` }, h("span", { style: `width: ${100 * clamp(share, 0, 1)}%` }));
}
