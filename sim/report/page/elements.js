// Elements, numbers and tables. Text only ever goes in as text nodes, never as markup.

/** @typedef {Node | string | null | undefined | false | Array<any>} Content */
/** @typedef {Record<string, number | null>} Counts */

/** @type {(content: Content) => (Node | string)[]} */
const nodesOf = (content) => [content].flat(8).filter((item) => item != null && item !== false);

/** @type {<E extends Element>(node: E, attributes: Record<string, any>, content: Content) => E} */
function fill(node, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...nodesOf(content));
  return node;
}

/** @type {(node: Element, content: Content) => void} */
const refill = (node, content) => node.replaceChildren(...nodesOf(content));

/**
 * `kind` is a tag with any classes, such as "td.number". An attribute that is a function is a listener.
 * @type {(kind: string, content?: Content, attributes?: Record<string, any>) => HTMLElement}
 */
function html(kind, content = null, attributes = {}) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return fill(node, attributes, content);
}

/** @type {(tag: string, content: Content, attributes?: Record<string, any>) => Element} */
function svg(tag, content, attributes = {}) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

const GROUPED = new Intl.NumberFormat("en-US");

/** @type {(value: number | null | undefined) => string} */
const grouped = (value) => (value == null ? "–" : GROUPED.format(value));

/** @type {(count: number, thing: string) => string} */
const plural = (count, thing) => `${grouped(count)} ${thing}${count === 1 ? "" : "s"}`;

/** @type {(value: number, digits?: number) => string} */
const brief = (value, digits = 3) =>
  value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: digits });

/** @type {(part: number | null | undefined, whole: number | null | undefined) => string} */
const percent = (part, whole) => (whole ? `${((100 * (part ?? 0)) / whole).toFixed(1)}%` : "–");

/**
 * A format with as many places as it takes to tell those values apart, and three digits at least.
 * @type {(values: number[]) => (value: number | null) => string}
 */
function formatFor(values) {
  if (values.every(Number.isInteger)) return grouped;
  const least = Math.min(...values.filter((value) => value > 0));
  let places = Math.max(2, 2 - Math.floor(Math.log10(least)));
  const distinct = (/** @type {number} */ at) => new Set(values.map((value) => value.toFixed(at))).size;
  while (places < 9 && distinct(places) < distinct(9)) places++;
  return (value) => value?.toFixed(places) ?? "–";
}

/** @type {(value: number | null | undefined) => HTMLElement} */
const numberCell = (value) => html("td.number", grouped(value));

/**
 * A heading that starts with > is that of a column of numbers. On a narrow screen a row wraps, and
 * each number carries its own heading.
 * @type {(headings: string[], rows: Content, kind?: string) => HTMLElement}
 */
function table(headings, rows, kind = "table.ruled") {
  const body = html("tbody", rows);
  for (const row of body.children) {
    [...row.children].forEach((cell, index) => {
      if (headings[index]?.startsWith(">")) cell.setAttribute("data-heading", headings[index].slice(1));
    });
  }
  const cells = headings.map((text) =>
    text.startsWith(">") ? html("th.number", text.slice(1)) : html("th", text));
  return html(kind, [html("thead", html("tr", cells)), body]);
}

/**
 * Keep a menu in the page while it has the focus: a new one would forget the letters typed so far.
 * @type {(label: string, choices: string[], chosen: string | undefined, change: () => void)
 *   => HTMLSelectElement}
 */
function menu(label, choices, chosen, change) {
  const options = choices.map((text) => html("option", text, { value: text, selected: text === chosen && "" }));
  return /** @type {HTMLSelectElement} */ (html("select", options, { "aria-label": label, change }));
}

/**
 * Its content is made when it is first opened.
 * @type {(summary: Content, content: () => Content, open?: boolean, kind?: string) => HTMLElement}
 */
function fold(summary, content, open = false, kind = "details") {
  const build = () => whole.childElementCount === 1 && whole.append(html("div", content()));
  const whole = html(kind, html("summary", summary, { click: build }), { open: open && "", toggle: build });
  if (open) build();
  return whole;
}
