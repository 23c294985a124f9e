// Places in the source, and the text around them.

/** @typedef {{file: string | null, line: number | null, short?: string | null, module?: string | null,
 *    at?: string | null, place?: string}} Place */

/** @type {Map<string | null, Record<number, string>>} */
const SOURCE = new Map(data.source);

/** @type {(file: string | null, line: number | null) => string | undefined} */
const textAt = (file, line) => SOURCE.get(file)?.[line ?? 0];

/** @type {(file: string | null, line: number | null) => string} */
const shortPlace = (file, line) => `${file?.split("/").at(-1)}:${line}`;

/** @type {(file: string | null, line: number) => void} */
function showSource(file, line) {
  const near = Array.from({ length: 11 }, (_, index) => line - 5 + index)
    .filter((number) => textAt(file, number) !== undefined);
  const dialog = /** @type {HTMLDialogElement} */ (html("dialog", [
    html("h3", file),
    html("div.listing", table([">", ""], near.map((number) =>
      html(number === line ? "tr.chosen" : "tr",
        [html("td.number.line", String(number)), html("td.text", textAt(file, number))])), "table.code")),
    html("button", "Close", { click: () => dialog.close() }),
  ], {
    "aria-label": shortPlace(file, line), close: () => dialog.remove(),
    click: (/** @type {Event} */ event) => event.target === dialog && dialog.close(),
  }));
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * The most that is known of a place: its line, which opens the source, its function, or its address.
 * @type {(place: Place) => Content}
 */
function placeLink({ file, line, short, module, at, place }) {
  if (!line) {
    if (short) return [short, " ", html("small", module)];
    return place ?? ([module, at].filter(Boolean).join("+") || "an instruction with no address");
  }
  const name = shortPlace(file, line);
  return [
    textAt(file, line) === undefined ? name
      : html("button.link", name, { "aria-haspopup": "dialog", click: () => showSource(file, line) }),
    short && [" in ", short],
  ];
}

/** @type {(place: Place) => Content} */
function quotedLine({ file, line }) {
  const text = textAt(file, line)?.trim();
  return Boolean(text) && html("code.quote", text);
}
