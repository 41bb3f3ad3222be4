// The graph: a card for each node, the path of the chosen column, and how to move around in it.

/** @typedef {{ up: Path, down: Path }} Paths */

// A project of so few cards stays whole whatever is chosen, and a path through so few shows their other columns too.
const MOST_KEPT = 10;
// More cards than these are drawn only when asked for, and without their columns.
const MOST_AT_ONCE = 40;
const SMALLEST_LEGIBLE = 0.8;
const MOST_COLUMNS = 8;

const [VIEWPORT, CANVAS] = [byId("viewport"), byId("canvas")];
const DRAWN = [...NODES.keys()].filter((node) => NODES[node].position);

const view = { isWhole: DRAWN.length <= MOST_KEPT, scale: 1, width: 0, height: 0, shown: "" };
/** @type {Set<number>} The cards that list all their columns. */
const opened = new Set();

/**
 * How a part of a node lies on the chosen path, if it does.
 * @param {?Paths} paths
 * @param {number} node
 * @param {number} part
 */
function wayOf(paths, node, part) {
  const ways = [paths?.up, paths?.down].flatMap((path) => path?.get(node)?.get(part) ?? []);
  return ways.length > 0 ? WAYS[Math.min(...ways)] : null;
}

/**
 * @param {number} node
 * @param {number} most
 * @param {?Paths} paths
 * @returns {Slot}
 */
function cardSlot(node, most, paths) {
  const [layer, order] = NODES[node].position ?? [0, 0];
  const all = [...NODES[node].columns.keys()];
  const isShort = opened.has(node) || (most > 0 && all.length <= most + 1);
  const columns = all.filter((column) => isShort || column < most || wayOf(paths, node, column));
  const hasMore = columns.length < all.length && (most > 0 || columns.length > 0);
  const rows = columns.length + Number(hasMore);
  const height = SIZE.header + (rows > 0 ? rows * SIZE.row + SIZE.foot : 0);
  return { node, layer, order, top: 0, height, columns, hasMore, before: [], after: [] };
}

/**
 * @param {Map<string, Slot[]>} routes
 * @param {?Set<number>} near
 * @param {?Paths} paths
 */
function drawWires(routes, near, paths) {
  /** @type {Map<string, Set<string>>} By class, from the bottom up. */
  const wires = new Map(["far", "plain", "near", "name", "maybe", "rows", "values"].map((kind) => [kind, new Set()]));
  for (const slots of routes.values()) {
    const isNear = slots.every((slot) => slot.node === null || near?.has(slot.node));
    wires.get(paths || (near && !isNear) ? "far" : near ? "near" : "plain")?.add(wire(slots, ROWS, ROWS));
  }
  for (const path of paths ? [paths.up, paths.down] : []) {
    for (const [to, parts] of path) {
      for (const [from, fromPart, , toPart, how] of INPUTS[to]) {
        const [slots, start, end] = [routes.get(`${from} ${to}`), path.get(from)?.get(fromPart), parts.get(toPart)];
        // That the rows of a query come from those of its source goes without saying.
        const isPlain =
          path === paths?.up && fromPart === ROWS && INPUTS[from].length === 0 && NODES[from].columns.length > 0;
        if (!slots || start === undefined || end === undefined || isPlain) continue;
        wires.get(WAYS[Math.max(how, path === paths?.up ? end : start)].key)?.add(wire(slots, fromPart, toPart));
      }
    }
  }
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  picture.ariaHidden = "true";
  for (const [kind, outlines] of wires) {
    const line = document.createElementNS("http://www.w3.org/2000/svg", "path");
    line.setAttribute("class", kind);
    line.setAttribute("d", [...outlines].join(""));
    if (outlines.size > 0) picture.append(line);
  }
  return picture;
}

/**
 * @param {Slot} slot
 * @param {Choice} choice
 * @param {?Paths} paths
 * @param {boolean} isFar
 */
function drawCard(slot, choice, paths, isFar) {
  const at = slot.node ?? 0;
  const node = NODES[at];
  const reached = paths?.down.get(at);
  const asWhole =
    reached?.get(ROWS) ??
    (node.columns.length === 0 && at !== choice.node ? reached?.get(WHOLE) : reached?.get(MENTION));
  const way = asWhole === undefined ? null : WAYS[reached?.has(ROWS) ? Math.max(BY_ROWS, asWhole) : asWhole];
  const aside = way ? make("span", `way ${way.key}`, way.word) : node.query && badge(node.query.verdict);
  const kind =
    node.kind === "unknown" || node.query
      ? node.place || roleOf(node)
      : [roleOf(node), node.place].filter(Boolean).join(" · ");
  const header = link(
    at,
    null,
    "head",
    make("strong", "", node.name),
    make("span", "about", make("small", "", kind), aside),
  );
  header.title = [node.name, node.place].filter(Boolean).join(" in ");
  const rows = slot.columns.map((column) => {
    const lit = wayOf(paths, at, column);
    const row = link(at, column, `column ${lit ? `lit ${lit.key}` : ""}`, node.columns[column]);
    row.title = lit ? `${node.columns[column]} (${lit.word})` : node.columns[column];
    if (at === choice.node && column === choice.column) row.ariaCurrent = "true";
    return row;
  });
  const more = slot.hasMore && make("button", "column more", `${node.columns.length - slot.columns.length} more`);
  if (more) {
    more.addEventListener("click", () => {
      opened.add(at);
      header.focus();
      drawGraph(chosen());
    });
  }
  const classes = `card ${node.kind} ${isFar ? "far" : ""} ${at === choice.node ? "chosen" : ""}`;
  const card = make("div", classes, header, (rows.length > 0 || more) && make("div", "columns", rows, more));
  for (const stop of card.querySelectorAll("a, button")) stop.setAttribute("tabindex", "-1");
  Object.assign(card.style, { left: `${leftOf(slot)}px`, top: `${slot.top}px` });
  return card;
}

/** @param {Choice} choice */
function drawGraph(choice) {
  const { node, column } = choice;
  const paths =
    node === null || column === null ? null : { up: upstream(node, column), down: downstream(node, column) };
  const near = paths ? new Set([...paths.up.keys(), ...paths.down.keys()]) : node === null ? null : relatives(node);
  const isOverview = near === null && DRAWN.length <= MOST_AT_ONCE;
  const shown = DRAWN.filter((at) => view.isWhole || isOverview || near?.has(at));
  byId("whole").hidden = isOverview;
  byId("graph").classList.toggle("empty", shown.length === 0);
  byId("whole").ariaPressed = String(view.isWhole);
  byId("legend").hidden = !paths;
  byId("caption").textContent =
    shown.length === 0
      ? "Choose a query to see what it reads and feeds."
      : node !== null && column !== null
        ? `The path of ${NODES[node].columns[column]}`
        : "Choose a column to light up its path.";

  const most = (/** @type {number} */ at) =>
    shown.length <= (paths ? MOST_KEPT : MOST_AT_ONCE) || at === node ? MOST_COLUMNS : 0;
  const { layers, routes, width, height } = arrange(new Map(shown.map((at) => [at, cardSlot(at, most(at), paths)])));
  Object.assign(view, { width, height });
  const focused = CANVAS.contains(document.activeElement) ? document.activeElement?.getAttribute("href") : null;
  const cards = (/** @type {Slot[]} */ layer) =>
    layer.flatMap((slot) =>
      slot.node === null ? [] : drawCard(slot, choice, paths, paths !== null && !near?.has(slot.node)),
    );
  fill(CANVAS, [drawWires(routes, near, paths), ...layers.map((layer) => make("div", "layer", cards(layer)))]);

  const current = CANVAS.querySelector("[aria-current]") ?? CANVAS.querySelector(".chosen a");
  const kept = [...CANVAS.querySelectorAll("a")].find((stop) => stop.getAttribute("href") === focused);
  makeTabStop(CANVAS, /** @type {?HTMLElement} */ (kept ?? current ?? CANVAS.querySelector("a")));
  kept?.focus({ preventScroll: true });
  const isNew = view.shown !== shown.join();
  view.shown = shown.join();
  zoom(isNew ? 1 : view.scale);
  if (isNew) zoom(Math.max(SMALLEST_LEGIBLE, scaleToFit()));
  const wanted = [".lit", paths ? "[aria-current]" : ".chosen"].map((selector) => [
    ...CANVAS.querySelectorAll(selector),
  ]);
  wanted.filter((elements) => elements.length > 0).forEach(bringIntoView);
}

/**
 * Puts some elements in the middle of the view, unless they all show. If they cannot, their top does.
 * @param {Element[]} elements
 */
function bringIntoView(elements) {
  const [boxes, port] = [elements.map((element) => element.getBoundingClientRect()), VIEWPORT.getBoundingClientRect()];
  const [left, right] = [Math.min(...boxes.map((box) => box.left)), Math.max(...boxes.map((box) => box.right))];
  const [top, bottom] = [Math.min(...boxes.map((box) => box.top)), Math.max(...boxes.map((box) => box.bottom))];
  if (left < port.left || right > port.right) VIEWPORT.scrollLeft += (left + right - port.left - port.right) / 2;
  if (top < port.top || bottom > port.bottom) {
    VIEWPORT.scrollTop += Math.min((top + bottom - port.top - port.bottom) / 2, top - port.top - SIZE.foot);
  }
}

function scaleToFit() {
  return Math.min(1, VIEWPORT.clientWidth / view.width, VIEWPORT.clientHeight / view.height);
}

/**
 * Keeps the middle of the view where it is.
 * @param {number} scale
 */
function zoom(scale) {
  const next = Math.max(0.1, Math.min(1.6, scale));
  const [x, y] = [VIEWPORT.scrollLeft + VIEWPORT.clientWidth / 2, VIEWPORT.scrollTop + VIEWPORT.clientHeight / 2];
  const growth = next / view.scale;
  view.scale = next;
  Object.assign(CANVAS.style, { width: `${view.width}px`, height: `${view.height}px`, scale: String(next) });
  Object.assign(byId("frame").style, {
    width: `${Math.floor(view.width * next)}px`,
    height: `${Math.floor(view.height * next)}px`,
  });
  if (growth !== 1) VIEWPORT.scrollTo(x * growth - VIEWPORT.clientWidth / 2, y * growth - VIEWPORT.clientHeight / 2);
}

/**
 * Up and down go through a layer, and left and right to the nearest place in the next one.
 * @param {KeyboardEvent} event
 */
function moveInGraph(event) {
  const from = /** @type {HTMLElement} */ (event.target);
  const stops = (/** @type {Element | null | undefined} */ layer) =>
    /** @type {HTMLElement[]} */ ([...(layer?.querySelectorAll("a, button") ?? [])]);
  const layer = from.closest(".layer");
  const distance = (/** @type {Element} */ stop) =>
    Math.abs(stop.getBoundingClientRect().top - from.getBoundingClientRect().top);
  const nearest = (/** @type {Element | null | undefined} */ other) =>
    stops(other)
      .map((stop) => ({ stop, distance: distance(stop) }))
      .toSorted((a, b) => a.distance - b.distance)[0]?.stop;
  /** @type {Record<string, () => HTMLElement | undefined>} */
  const moves = {
    ArrowUp: () => stops(layer)[stops(layer).indexOf(from) - 1],
    ArrowDown: () => stops(layer)[stops(layer).indexOf(from) + 1],
    ArrowLeft: () => nearest(layer?.previousElementSibling),
    ArrowRight: () => nearest(layer?.nextElementSibling),
  };
  if (!(event.key in moves) || event.altKey) return;
  event.preventDefault();
  const to = moves[event.key]();
  makeTabStop(CANVAS, to);
  to?.focus();
}

function startGraph() {
  for (const [name, size] of Object.entries(SIZE)) CANVAS.style.setProperty(`--${name}`, `${size}px`);
  const entries = WAYS.slice(0, 3).map(({ key, word, meaning }) =>
    Object.assign(make("li", key, word), { title: meaning }),
  );
  fill(byId("legend"), entries);
  byId("whole").addEventListener("click", () => {
    view.isWhole = !view.isWhole;
    drawGraph(chosen());
  });
  byId("smaller").addEventListener("click", () => zoom(view.scale / 1.25));
  byId("larger").addEventListener("click", () => zoom(view.scale * 1.25));
  byId("fit").addEventListener("click", () => {
    zoom(1);
    zoom(scaleToFit());
  });
  CANVAS.addEventListener("keydown", moveInGraph);
  VIEWPORT.addEventListener("pointerdown", (event) => {
    const isOnCard = /** @type {Element} */ (event.target).closest(".card");
    const isOnScrollbar =
      event.target === VIEWPORT && (event.offsetX >= VIEWPORT.clientWidth || event.offsetY >= VIEWPORT.clientHeight);
    if (event.pointerType === "mouse" && !isOnCard && !isOnScrollbar) VIEWPORT.setPointerCapture(event.pointerId);
  });
  VIEWPORT.addEventListener("pointermove", (event) => {
    if (VIEWPORT.hasPointerCapture(event.pointerId)) VIEWPORT.scrollBy(-event.movementX, -event.movementY);
  });
}
