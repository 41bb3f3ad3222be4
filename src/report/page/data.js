// The project, as `report/data.rs` writes it, and the paths through its graph.

/**
 * @typedef {"full" | "partial" | "none" | "unknown" | "error"} Verdict
 * @typedef {[kind: string, text: string, isMarked: boolean]} Token
 * @typedef {{ lines: Token[][], firstLine: number, steps: { first: number, last: number, folds: boolean }[] }} Code
 * @typedef {{ code: string, severity: "note" | "warning" | "error", message: string, label: ?string, help: ?string,
 *   place: ?string, line: ?number, isCut: boolean }} Finding
 * @typedef {{ id: string, file: string, verdict: Verdict, target: string, servesAs: ?string, isBound: boolean,
 *   bucketFilter: ?string, code: ?Code, statements: { source: string, text: string }[], remainder: string[],
 *   cluster: ?string, findings: Finding[] }} Query
 * @typedef {{ kind: "query" | "table" | "file" | "web" | "model" | "native" | "unknown", name: string, place: string,
 *   columns: string[], isOpen: boolean, isLoaded: boolean, position: ?[layer: number, height: number],
 *   query: ?Query }} Item
 * @typedef {[from: number, fromPart: number, to: number, toPart: number, how: number]} Edge
 * @typedef {{ start: ?string, end: ?string, in_window: boolean, loaded: ?string, rows: ?number, due: boolean }} Bucket
 * @typedef {{ time: string, outcome: "ok" | "failed" | "skipped" | "running", rows: number, error: ?string }} Run
 * @typedef {{ destination: string, method: string, bucket: ?string, refreshed: ?string, rows_written: number,
 *   buckets: Bucket[], runs: Run[], error: ?string }} Status
 * @typedef {{ query: number, node: ?number, status: Status }} Load
 * @typedef {{ node: ?number, column: ?number }} Choice
 * @typedef {Map<number, Map<number, number>>} Path For each node, how each of its parts is reached.
 */

/**
 * @type {{ project: ?string, time: string, version: string, nodes: Item[], edges: Edge[], unreadable: number[],
 *   damaged: string[], mayHideViews: boolean, loads: ?Load[] }}
 */
const DATA = JSON.parse(document.getElementById("data")?.textContent ?? "");
const NODES = DATA.nodes;

// A part of a node is one of its columns, or one of these.
const [ROWS, WHOLE, TEXT, MENTION] = [-1, -2, -3, -4];
// From the closest way to depend on something to the loosest.
const [BY_VALUES, BY_ROWS] = [0, 1];
const WAYS = [
  { key: "values", word: "values", meaning: "Its values are made from it" },
  { key: "rows", word: "rows", meaning: "It decides which rows there are, or their order" },
  { key: "maybe", word: "maybe", meaning: "It goes into a function or a native query that hides what it reads" },
  { key: "name", word: "name only", meaning: "The M names it and uses none of its values" },
];

/** @type {Record<Verdict, string>} */
const VERDICTS = {
  full: "One statement gives the whole result.",
  partial: "Some steps run locally.",
  error: "It does not parse or evaluate.",
  unknown: "Its plan cannot be known without running it.",
  none: "It reads no rows from a SQL source.",
};

/** @type {Edge[][]} */
const INPUTS = NODES.map(() => []);
/** @type {Edge[][]} */
const OUTPUTS = NODES.map(() => []);
for (const edge of DATA.edges) {
  OUTPUTS[edge[0]].push(edge);
  INPUTS[edge[2]].push(edge);
}

/**
 * What a node is called in an address, which stays the same in the next report.
 * @type {string[]}
 */
const KEYS = [];
/** @type {Map<string, number>} */
const BY_KEY = new Map();
for (const [at, { query, kind, place, name }] of NODES.entries()) {
  const plain = query ? query.id : `${kind}:${place}:${name}`;
  KEYS.push(BY_KEY.has(plain) ? `${plain}:${at}` : plain);
  BY_KEY.set(KEYS[at], at);
}

/** @param {Item} node */
function roleOf(node) {
  if (node.query) return (node.query.servesAs ?? "query").replace(/^./, (first) => first.toUpperCase());
  if (node.kind === "model") return "Model table";
  if (node.kind === "unknown") return "Known only at run time";
  return node.isLoaded ? "Destination" : node.kind === "file" ? "File" : "Source";
}

/** @param {number} node */
function loadsOf(node) {
  return (DATA.loads ?? []).filter((load) => load.query === node || load.node === node);
}

/** @param {Status} status */
function hasFailed(status) {
  const last = status.runs.find((run) => run.outcome !== "running");
  return last !== undefined && last.outcome !== "ok";
}

/**
 * All that `start` leads to, each by its closest path.
 * @param {[node: number, part: number, how: number][]} start
 * @param {(node: number, part: number) => [node: number, part: number, how: number][]} next
 * @returns {Path}
 */
function follow(start, next) {
  /** @type {Path} */
  const path = new Map();
  const pending = WAYS.map((_, how) => start.filter((point) => point[2] === how));
  for (const [how, points] of pending.entries()) {
    for (const [node, part] of points) {
      const parts = path.get(node) ?? new Map();
      if (parts.has(part)) continue;
      path.set(node, parts.set(part, how));
      for (const point of next(node, part)) pending[Math.max(how, point[2])].push(point);
    }
  }
  return path;
}

/**
 * What depends on a column. Where the rows of a table do, so does each of its columns, which is left unsaid.
 * @param {number} node
 * @param {number} column
 */
function downstream(node, column) {
  /** @type {[number, number, number][]} */
  const unreadable = DATA.unreadable.map((other) => [other, WHOLE, 2]);
  return follow([[node, column, BY_VALUES], ...unreadable], (from, part) => {
    /** @type {[number, number, number][]} */
    const next = OUTPUTS[from].filter((edge) => edge[1] === part).map((edge) => [edge[2], edge[3], edge[4]]);
    return part >= ROWS ? [...next, [from, WHOLE, BY_VALUES]] : next;
  });
}

/**
 * What a column depends on.
 * @param {number} node
 * @param {number} column
 */
function upstream(node, column) {
  return follow([[node, column, BY_VALUES]], (to, part) => {
    /** @type {[number, number, number][]} */
    const next = INPUTS[to].filter((edge) => edge[3] === part).map((edge) => [edge[0], edge[1], edge[4]]);
    if (part === WHOLE) NODES[to].columns.forEach((_, at) => next.push([to, at, BY_VALUES]));
    return part >= 0 || part === WHOLE ? [...next, [to, ROWS, BY_ROWS]] : next;
  });
}

/**
 * A node, all that leads to it, and all that it leads to.
 * @param {number} node
 */
function relatives(node) {
  const [before, after] = [new Set([node]), new Set([node])];
  for (const to of before)
    if (to === node || NODES[to].kind !== "unknown") INPUTS[to].forEach((edge) => before.add(edge[0]));
  for (const from of after) OUTPUTS[from].forEach((edge) => after.add(edge[2]));
  return new Set([...before, ...after]);
}
