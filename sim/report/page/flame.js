// The flame graph, with callers above what they call.

/** @typedef {{name: string, module: string | null, own: boolean, inlined: boolean, counts: Counts,
 *    parent: Frame | null, children: Frame[]}} Frame */

const FLAME = { row: 24, depth: 40, narrowest: 0.3 };
const FRAME_KINDS = parts([["own", "Your code", "own-frame"], ["library", "Libraries", "library-frame"]]);

/** @returns {Frame} */
function stackTree() {
  /** @type {Frame} */
  const root = { name: "The whole run", module: null, own: false, inlined: false, counts: totals, parent: null, children: [] };
  const byStack = new Map([[null, root]]);
  for (const [stack, caller, named, inlined, packed] of data.flame.frames) {
    const [name, module, own] = data.flame.functions[named];
    const parent = byStack.get(caller);
    if (!parent) continue;
    const frame = { name, module, own, inlined, counts: unpack(packed), parent, children: [] };
    parent.children.push(frame);
    byStack.set(stack, frame);
  }
  return root;
}

/** @returns {Content} */
function flameGraph() {
  if (!data.flame.frames.length) return null;
  const root = stackTree();
  const values = readout("");
  /** @type {Map<Frame, HTMLElement>} */
  const boxes = new Map();
  let [zoomed, chosen, metric] = [root, root, ""];
  const weight = (/** @type {Frame} */ frame) => frame.counts[metric] ?? 0;
  const callees = (/** @type {Frame} */ frame) =>
    frame.children.filter(weight).sort((a, b) => weight(b) - weight(a));

  /** @type {(frame: Frame) => void} */
  function choose(frame) {
    boxes.get(chosen)?.classList.remove("chosen");
    boxes.get((chosen = frame))?.classList.add("chosen");
    refill(values, [html("b", frame.name), Boolean(frame.inlined) && html("span", "inlined"),
      frame.module && html("span", frame.module),
      html("span", `${grouped(weight(frame))} ${metric} (${percent(weight(frame), totals[metric])})`)]);
  }

  /** @type {(frame: Frame, row: number, left: number, width: number) => void} */
  function addBox(frame, row, left, width) {
    boxes.set(frame, html(frame.own ? "div.own" : "div", html("span", frame.name), {
      style: `top: ${row * FLAME.row}px; left: ${left}%; width: ${width}%`,
      click: () => zoom(frame),
      pointermove: (/** @type {PointerEvent} */ event) => event.pointerType === "mouse" && choose(frame),
    }));
  }

  /** @type {(frame: Frame) => void} */
  function zoom(frame) {
    const callers = [];
    for (let caller = frame.parent; caller; caller = caller.parent) callers.unshift(caller);
    let rows = 0;
    /** @type {(part: Frame, row: number, left: number, width: number) => void} */
    const place = (part, row, left, width) => {
      if (width < FLAME.narrowest || row > callers.length + FLAME.depth) return;
      addBox(part, row, left, width);
      rows = Math.max(rows, row + 1);
      // Estimates may add up to a little more than their caller.
      const whole = Math.max(weight(part), part.children.reduce((sum, child) => sum + weight(child), 0));
      for (const callee of callees(part)) {
        place(callee, row + 1, left, (width * weight(callee)) / whole);
        left += (width * weight(callee)) / whole;
      }
    };
    boxes.clear();
    callers.forEach((caller, row) => addBox(caller, row, 0, 100));
    place((zoomed = frame), callers.length, 0, 100);
    graph.style.height = `${rows * FLAME.row}px`;
    refill(graph, [...boxes.values()]);
    choose(frame);
  }

  /** @type {(event: KeyboardEvent) => void} */
  function keydown(event) {
    const siblings = chosen.parent ? callees(chosen.parent) : [chosen];
    const at = siblings.indexOf(chosen);
    const moves = {
      ArrowUp: chosen.parent, ArrowDown: callees(chosen)[0], ArrowLeft: siblings[at - 1],
      ArrowRight: siblings[at + 1], Enter: chosen, Escape: root,
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const next = Reflect.get(moves, event.key) ?? chosen;
    if (event.key.startsWith("Arrow") && boxes.has(next)) choose(next);
    else zoom(next);
    boxes.get(next)?.scrollIntoView({ block: "nearest" });
  }

  const graph = html("div.flame", null, { tabindex: 0, role: "application", "aria-label": "Flame graph", keydown });
  const names = [...new Set([data.cost, ...COLUMNS])].filter((name) => root.children.some(({ counts }) => counts[name]));
  return [
    html("p", ["A frame is as wide as its ", statisticMenu("Flame graph by", names, (name) => {
      metric = name;
      zoom(weight(zoomed) ? zoomed : root);
    })]),
    html("p", "Tap or click a frame to fill the width with it. The arrow keys move, Enter zooms in and Escape zooms out."),
    legend(FRAME_KINDS), graph, values,
  ];
}
