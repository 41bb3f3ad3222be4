// The list of queries and tables, and its search.

const SEARCH = /** @type {HTMLInputElement} */ (byId("search"));
const LIST = byId("list");

/** @type {?Verdict} */
let onlyVerdict = null;

/** @param {Item} node */
function groupOf(node) {
  if (node.query) return node.place || "Queries";
  return node.kind === "model" ? "Model tables" : node.isLoaded ? "Destinations" : "Sources";
}

const LISTED = (() => {
  const rank = (/** @type {Item} */ node) => (node.query ? 0 : node.kind === "model" ? 2 : node.isLoaded ? 1 : 3);
  const order = new Intl.Collator("en", { numeric: true }).compare;
  const failed = new Set((DATA.loads ?? []).filter((load) => hasFailed(load.status)).map((load) => load.node));
  const entries = NODES.map((node, at) => ({
    at,
    node,
    group: groupOf(node),
    hasFailed: failed.has(at),
    text: `${node.place} ${node.name}`.toLowerCase(),
    columns: node.columns.map((column) => column.toLowerCase()),
  }));
  return entries.toSorted(
    (a, b) => rank(a.node) - rank(b.node) || order(a.group, b.group) || order(a.node.name, b.node.name),
  );
})();

/** How many of the queries that give tables have each verdict. */
function verdictCounts() {
  const verdicts = /** @type {Verdict[]} */ (Object.keys(VERDICTS));
  const count = (/** @type {Verdict} */ verdict) => NODES.filter((node) => shownVerdict(node) === verdict).length;
  return verdicts.map((verdict) => ({ verdict, count: count(verdict) })).filter((entry) => entry.count > 0);
}

/**
 * That a parameter or a function reads no rows is not worth saying.
 * @param {Item} node
 */
function shownVerdict({ query }) {
  return !query || (query.servesAs && query.verdict === "none") ? null : query.verdict;
}

function drawFilters() {
  const buttons = verdictCounts().map(({ verdict, count }) => {
    const button = make("button", `verdict ${verdict}`, verdict, make("b", "", count.toLocaleString("en")));
    button.title = VERDICTS[verdict];
    button.ariaPressed = "false";
    button.addEventListener("click", () => {
      onlyVerdict = onlyVerdict === verdict ? null : verdict;
      buttons.forEach((other) => (other.ariaPressed = String(other === button && onlyVerdict !== null)));
      drawList();
    });
    return button;
  });
  fill(byId("filters"), buttons);
}

/**
 * The entries that have every word of the search in their name, or else in that and one column.
 * @param {string[]} words
 */
function matches(words) {
  return LISTED.filter(({ node }) => !onlyVerdict || shownVerdict(node) === onlyVerdict).flatMap((entry) => {
    const rest = words.filter((word) => !entry.text.includes(word));
    const fits = (/** @type {string} */ name) => rest.every((word) => name.includes(word));
    const columns = rest.length === 0 ? [null] : entry.columns.flatMap((name, at) => (fits(name) ? [at] : []));
    return columns.slice(0, 3).map((column) => ({ ...entry, column }));
  });
}

function drawList() {
  const words = SEARCH.value
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean);
  const found = matches(words);
  const groups = [...Map.groupBy(found, (entry) => entry.group)].map(([group, entries]) => {
    const rows = entries.map(({ at, node, column, hasFailed: isFailing }) => {
      const verdict = shownVerdict(node);
      const name = make("span", "name", node.name, column !== null && make("em", "", node.columns[column]));
      const aside = isFailing
        ? make("span", "verdict error", "failed")
        : make("small", "", node.query?.servesAs ?? node.place);
      const row = link(at, column, "", name, verdict ? badge(verdict) : aside);
      row.tabIndex = -1;
      row.title = node.name;
      row.dataset.node = String(at);
      return make("li", "", row);
    });
    return make(
      "section",
      "",
      make("h2", "", make("span", "", group), make("b", "", rows.length.toLocaleString("en"))),
      make("ul", "", rows),
    );
  });
  fill(LIST, groups);
  const isNarrowed = words.length > 0 || onlyVerdict !== null;
  byId("found").textContent = !isNarrowed
    ? ""
    : found.length > 0
      ? counted(found.length, "match", "matches")
      : "Nothing matches.";
  markInList(chosen());
}

/** @param {Choice} choice */
function markInList({ node }) {
  LIST.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const rows = [...LIST.querySelectorAll("a")].filter((row) => row.dataset.node === String(node));
  const row = rows.find((own) => own.hash === location.hash) ?? rows[0];
  row?.setAttribute("aria-current", "true");
  makeTabStop(LIST, row ?? LIST.querySelector("a"));
  // Only the list moves, and not a narrow page around it.
  if (
    row &&
    (row.offsetTop < LIST.scrollTop + row.offsetHeight ||
      row.offsetTop + row.offsetHeight > LIST.scrollTop + LIST.clientHeight)
  ) {
    LIST.scrollTop = row.offsetTop - LIST.clientHeight / 2;
  }
}

function startList() {
  drawFilters();
  drawList();
  SEARCH.addEventListener("input", drawList);
  SEARCH.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    const first = LIST.querySelector("a");
    first?.focus();
    if (event.key === "Enter") first?.click();
  });
  LIST.addEventListener("keydown", (event) => {
    const rows = [...LIST.querySelectorAll("a")];
    const at = rows.findIndex((row) => row === event.target);
    /** @type {Record<string, number>} */
    const moves = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 };
    if (!(event.key in moves)) return;
    event.preventDefault();
    (moves[event.key] < 0 ? SEARCH : rows[moves[event.key]])?.focus();
  });
  LIST.addEventListener("focusin", (event) =>
    makeTabStop(LIST, /** @type {HTMLElement} */ (event.target).closest("a")),
  );
}
