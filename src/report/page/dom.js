// Makes elements. Text only ever becomes a text node.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Child | Child[])[]} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  return fill(element, children.flat());
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {number} node
 * @param {?number} column
 */
function addressOf(node, column) {
  const address = new URLSearchParams({ at: KEYS[node] });
  if (column !== null) address.set("column", NODES[node].columns[column]);
  return `#${address}`;
}

/**
 * A link that chooses a node, or one of its columns.
 * @param {number} node
 * @param {?number} column
 * @param {string} classes
 * @param {(Child | Child[])[]} children
 */
function link(node, column, classes, ...children) {
  const element = make("a", classes, ...children);
  element.href = addressOf(node, column);
  return element;
}

/** @param {Verdict} verdict */
function badge(verdict) {
  return make("span", `verdict ${verdict}`, verdict);
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** @param {string} moment */
function minuteOf(moment) {
  return moment.replace("T", " ").slice(0, 16);
}

/**
 * Makes `element` the one stop that the Tab key has in `group`.
 * @param {HTMLElement} group
 * @param {HTMLElement | null | undefined} element
 */
function makeTabStop(group, element) {
  if (!element) return;
  group.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  element.tabIndex = 0;
}
