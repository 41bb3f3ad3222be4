// Spaces cards within the layers and the order that pqfold has given them, and leads wires between them.

/**
 * A card, or the place that a long wire takes in a layer that it only crosses.
 * @typedef {{ node: ?number, layer: number, order: number, top: number, height: number, columns: number[],
 *   hasMore: boolean, before: Slot[], after: Slot[] }} Slot
 */

const SIZE = { width: 196, header: 46, row: 22, foot: 6, gapX: 64, gapY: 14, margin: 20 };
const LONGEST_DETOUR = 8;

/**
 * Joins the cards, and gives the slots that each link passes, by its ends.
 * @param {Map<number, Slot>} cards
 * @param {Slot[][]} layers
 */
function route(cards, layers) {
  /** @type {Map<string, Slot[]>} */
  const routes = new Map();
  for (const [from, first] of cards) {
    /** @type {Slot[]} The wires that leave one card share their way. */
    const shared = [];
    for (const to of new Set(OUTPUTS[from].map((edge) => edge[2]))) {
      const last = cards.get(to);
      if (!last || to === from || NODES[to].kind === "unknown") continue;
      const [length, slots] = [last.layer - first.layer, [first]];
      for (let step = 1; step < length && length <= LONGEST_DETOUR; step++) {
        const [layer, order] = [first.layer + step, first.order + ((last.order - first.order) * step) / length];
        if (!shared[step]) {
          shared[step] = {
            node: null,
            layer,
            order,
            top: 0,
            height: 0,
            columns: [],
            hasMore: false,
            before: [],
            after: [],
          };
          layers[layer].push(shared[step]);
        }
        slots.push(shared[step]);
      }
      slots.push(last);
      for (let at = 1; at < slots.length && length > 0; at++) {
        slots[at].before.push(slots[at - 1]);
        slots[at - 1].after.push(slots[at]);
      }
      routes.set(`${from} ${to}`, slots);
    }
  }
  return routes;
}

/** @param {Slot} slot */
function middleOf(slot) {
  return slot.top + slot.height / 2;
}

/**
 * Moves each slot of a layer as near to its neighbours as the others allow, in their order.
 * @param {Slot[]} layer
 * @param {(slot: Slot) => Slot[]} neighbours
 */
function settle(layer, neighbours) {
  /** @type {{ slots: Slot[], sum: number, height: number }[]} Runs of slots that touch. */
  const runs = [];
  for (const slot of layer) {
    const near = neighbours(slot);
    const middle =
      near.length > 0 ? near.reduce((sum, other) => sum + middleOf(other), 0) / near.length : middleOf(slot);
    let run = { slots: [slot], sum: middle - slot.height / 2, height: slot.height + SIZE.gapY };
    for (
      let above = runs.at(-1);
      above && above.sum / above.slots.length + above.height > run.sum / run.slots.length;
      above = runs.at(-1)
    ) {
      runs.pop();
      above.sum += run.sum - above.height * run.slots.length;
      above.height += run.height;
      run.slots.forEach((own) => above?.slots.push(own));
      run = above;
    }
    runs.push(run);
  }
  for (const { slots, sum } of runs) {
    let top = Math.round(sum / slots.length);
    for (const slot of slots) [slot.top, top] = [top, top + slot.height + SIZE.gapY];
  }
}

/** @param {Map<number, Slot>} cards */
function arrange(cards) {
  const used = [...new Set([...cards.values()].map((card) => card.layer))].toSorted((a, b) => a - b);
  /** @type {Slot[][]} */
  const layers = used.map(() => []);
  for (const card of cards.values()) layers[(card.layer = used.indexOf(card.layer))].push(card);
  const routes = route(cards, layers);
  layers.forEach((layer) => layer.sort((a, b) => a.order - b.order));
  for (let round = 0; round < 3; round++) {
    layers.forEach((layer) => settle(layer, (slot) => slot.before));
    layers.toReversed().forEach((layer) => settle(layer, (slot) => slot.after));
  }
  layers.forEach((layer) => settle(layer, (slot) => [...slot.before, ...slot.after]));
  const slots = layers.flat();
  const top = slots.reduce((least, slot) => Math.min(least, slot.top), Infinity) - SIZE.margin;
  slots.forEach((slot) => (slot.top -= top));
  const width = layers.length * (SIZE.width + SIZE.gapX) - SIZE.gapX + 2 * SIZE.margin;
  const height = slots.reduce((most, slot) => Math.max(most, slot.top + slot.height), 0) + SIZE.margin;
  return { layers, routes, width, height };
}

/** @param {Slot} slot */
function leftOf(slot) {
  return SIZE.margin + slot.layer * (SIZE.width + SIZE.gapX);
}

/**
 * The outline of a wire from a part of the first slot to a part of the last.
 * @param {Slot[]} slots
 * @param {number} fromPart
 * @param {number} toPart
 */
function wire(slots, fromPart, toPart) {
  const level = (/** @type {Slot} */ slot, /** @type {number} */ part) => {
    const row = slot.columns.indexOf(part);
    return (
      slot.top +
      (slot.node === null ? 0 : row < 0 ? SIZE.header / 2 : SIZE.header + (row + 0.5) * SIZE.row + SIZE.foot / 2)
    );
  };
  let [x, y] = [leftOf(slots[0]) + SIZE.width, level(slots[0], fromPart)];
  let outline = `M${x} ${y}`;
  for (const slot of slots.slice(1)) {
    const [endX, endY, bend] = [leftOf(slot), level(slot, toPart), SIZE.gapX / 2];
    outline += `C${x + bend} ${y} ${endX - bend} ${endY} ${endX} ${endY}${slot.node === null ? `h${SIZE.width}` : ""}`;
    [x, y] = [endX + SIZE.width, endY];
  }
  return outline;
}
