// What is shown below the graph: the project, a query, a table or the path of a column.

const SQL_WORDS = `SELECT DISTINCT TOP FROM WHERE AND OR NOT AS ON JOIN LEFT RIGHT FULL INNER OUTER CROSS GROUP ORDER BY
  HAVING LIMIT OFFSET FETCH UNION ALL CASE WHEN THEN ELSE END IS NULL NULLS FIRST LAST IN EXISTS DESC ASC WITH OVER
  PARTITION COLLATE LIKE`.split(/\s+/);
const MOST_LISTED = 60;

/**
 * The first of a long list, and a button for the rest.
 * @param {string} classes
 * @param {HTMLElement[]} items
 */
function longList(classes, items) {
  const list = make("ul", classes, items.slice(0, MOST_LISTED));
  if (items.length > MOST_LISTED) {
    const more = make("button", "", `Show all ${items.length.toLocaleString("en")}`);
    more.addEventListener("click", () => fill(list, items).children[MOST_LISTED].querySelector("a")?.focus());
    list.append(make("li", "rest", more));
  }
  return list;
}

/**
 * @param {string} title
 * @param {Child} aside
 * @param {(Child | Child[])[]} content
 */
function panel(title, aside, ...content) {
  return make(
    "section",
    "panel",
    make("h3", "", make("span", "", title), aside && make("small", "", aside)),
    ...content,
  );
}

/**
 * The line that a finding is shown under. Where another query stops the folding, that is the first local step.
 * @param {Finding} finding
 * @param {Query} query
 */
function lineOf(finding, query) {
  return finding.line ?? (finding.isCut ? query.code?.steps.find((step) => !step.folds)?.last : null) ?? null;
}

/**
 * @param {Finding} finding
 * @param {boolean} isAtItsLine
 */
function drawFinding(finding, isAtItsLine) {
  const lead = isAtItsLine && finding.isCut ? "Folding stops here" : finding.severity;
  const help = finding.help?.split("`").map((part, at) => (at % 2 === 1 ? make("code", "", part) : part));
  return make(
    "div",
    `finding ${finding.isCut && finding.severity === "note" ? "warning" : finding.severity}`,
    make("p", "", make("b", "", lead), " ", isAtItsLine && finding.isCut ? finding.label : finding.message),
    help && make("p", "help", help),
    finding.line === null && finding.place && make("p", "help", `At ${finding.place}`),
  );
}

/**
 * @param {Query} query
 * @param {Code} code
 */
function drawCode(query, { lines, firstLine, steps }) {
  const texts = lines.map((line) => line.map((token) => token[1]).join(""));
  const indents = texts.map((text) => text.length - text.trimStart().length);
  // The first line has lost its indentation already.
  const common = indents.reduce(
    (least, own, at) => (at > 0 && texts[at].trim() ? Math.min(least, own) : least),
    Infinity,
  );
  const margin =
    Number.isFinite(common) && texts.at(-1)?.trim() && texts.some((text) => /^\s*in\b/.test(text)) ? common : 0;
  const states = lines.map(() => "");
  const hasSteps = query.verdict === "full" || query.verdict === "partial";
  for (const step of hasSteps ? steps : []) states.fill(step.folds ? "folds" : "local", step.first, step.last + 1);
  const rows = lines.flatMap((line, at) => {
    const tokens = line.map(([kind, text, isMarked], position) => {
      const shown = at > 0 && position === 0 ? text.slice(Math.min(margin, indents[at])) : text;
      return isMarked ? make("mark", kind, shown) : kind ? make("span", kind, shown) : shown;
    });
    const row = make("div", `line ${states[at]}`, make("code", "", tokens));
    row.dataset.number = String(firstLine + at);
    row.style.setProperty("--indent", `${Math.max(0, indents[at] - (at > 0 ? margin : 0)) + 4}ch`);
    return [
      row,
      ...query.findings.filter((finding) => lineOf(finding, query) === at).map((finding) => drawFinding(finding, true)),
    ];
  });
  const key = ["folds", "local"]
    .filter((state) => states.includes(state))
    .map((state) => make("span", `step ${state}`, state));
  return panel("M", make("span", "", key), make("div", "code", rows));
}

/** @param {string} sql */
function drawSql(sql) {
  const tokens = (sql.match(/'[^']*'|"[^"]*"|\[[^\]]*\]|`[^`]*`|\w+|[^]/g) ?? []).map((token) => {
    const kind = token[0] === "'" ? "text" : /^\d/.test(token) ? "number" : SQL_WORDS.includes(token) && "keyword";
    return kind ? make("span", kind, token) : token;
  });
  return make("pre", "code sql", tokens);
}

/** @param {Query} query */
function drawPlan(query) {
  const { statements, remainder } = query;
  const number = (/** @type {number} */ at) => (statements.length > 1 ? `SQL ${at + 1}` : "SQL");
  const filter =
    query.bucketFilter === "folded" ? "The bucket filter reaches the source." : "The bucket filter runs locally.";
  const isElsewhere = query.target !== "pqfold" && statements.length > 0;
  return make(
    "div",
    "stack",
    statements.map(({ source, text }, at) => panel(number(at), source, drawSql(text))),
    statements.length === 0 && panel("SQL", null, make("p", "blank", "There is no statement to show.")),
    query.cluster !== null && panel("On the cluster", null, make("p", "blank", query.cluster)),
    remainder.length > 0 &&
      panel(
        "Then locally",
        null,
        make(
          "ol",
          "local",
          remainder.map((step) => make("li", "", step)),
        ),
      ),
    query.bucketFilter && make("p", "aside", filter),
    isElsewhere && make("p", "aside", "The verdict is for Power Query, by published sources. The SQL is pqfold's own."),
  );
}

/**
 * @param {string} title
 * @param {number[]} nodes
 */
function drawNeighbours(title, nodes) {
  const items = [...new Set(nodes)].map((node) => {
    const { name, place, query } = NODES[node];
    return make("li", "", link(node, null, "chip", name, !query && place && make("small", "", place)));
  });
  return items.length > 0 && make("div", "neighbours", make("h3", "", title), longList("chips", items));
}

/** @param {number} at */
function drawNode(at) {
  const node = NODES[at];
  const { query } = node;
  const verdict = shownVerdict(node);
  const about = query ? [verdict && VERDICTS[verdict], query.file] : [roleOf(node), node.place];
  const unshown = query?.isBound ? "A data file is bound in its place." : "It cannot be read, so it is not shown.";
  const code = query && (query.code ? drawCode(query, query.code) : panel("M", null, make("p", "blank", unshown)));
  const columns = node.columns.map((name, column) => make("li", "", link(at, column, "chip", name)));
  if (node.isOpen)
    columns.push(
      make("li", "aside", columns.length > 0 ? "and any others: its schema is assumed" : "Its schema is assumed."),
    );
  const others = (/** @type {number[]} */ nodes) => nodes.filter((other) => other !== at);
  const apart = query?.findings.filter((found) => lineOf(found, query) === null) ?? [];
  return [
    heading([node.name, verdict && badge(verdict)], about),
    ...apart.filter((found) => found.isCut || found.severity !== "note").map((found) => drawFinding(found, false)),
    query && (verdict ? make("div", "pair", code, drawPlan(query)) : code),
    ...loadsOf(at).map((load) => drawLoad(load, at)),
    node.isLoaded &&
      node.kind !== "model" &&
      !DATA.loads &&
      make("p", "aside", "The report was made offline, so it has no buckets or runs."),
    columns.length > 0 && make("div", "neighbours", make("h3", "", "Columns"), longList("chips", columns)),
    drawNeighbours(node.kind === "unknown" ? "May be" : "Reads", others(INPUTS[at].map((edge) => edge[0]))),
    drawNeighbours("Feeds", others(OUTPUTS[at].map((edge) => edge[2]))),
    ...apart.filter((found) => !found.isCut && found.severity === "note").map((found) => drawFinding(found, false)),
  ];
}

/**
 * @param {Child[]} title
 * @param {(string | null | undefined | false)[]} about
 */
function heading(title, about) {
  return make(
    "div",
    "heading",
    make("h2", "", title),
    make(
      "p",
      "",
      about.map((part) => part && make("span", "", part)),
    ),
  );
}

/**
 * @param {string} title
 * @param {Path} path
 * @param {Choice} choice
 * @param {boolean} isDownstream
 */
function drawPath(title, path, choice, isDownstream) {
  const layer = (/** @type {number} */ node) => (NODES[node].position?.[0] ?? -1) * (isDownstream ? 1 : -1);
  const items = [...path]
    .toSorted(([a], [b]) => layer(a) - layer(b))
    .flatMap(([at, parts]) => {
      const node = NODES[at];
      const chip = (/** @type {number} */ how, /** @type {?number} */ column, /** @type {string} */ name) => {
        const { key, word, meaning } = WAYS[how];
        return Object.assign(link(at, column, `chip ${key}`, name, how > 0 && make("small", "", word)), {
          title: meaning,
        });
      };
      const columns = [...parts].filter(([part]) => part >= 0 && (at !== choice.node || part !== choice.column));
      const chips = columns
        .toSorted((a, b) => a[1] - b[1] || a[0] - b[0])
        .map(([part, how]) => chip(how, part, node.columns[part]));
      const [rows, whole] = [parts.get(ROWS), parts.get(WHOLE) ?? parts.get(TEXT) ?? parts.get(MENTION)];
      if (isDownstream && rows !== undefined) {
        chips.push(chip(Math.max(BY_ROWS, rows), null, chips.length > 0 ? "every other column" : "every column"));
      } else if (chips.length === 0 && at !== choice.node) {
        chips.push(
          chip(
            whole ?? rows ?? 0,
            null,
            parts.has(MENTION) ? "no column" : node.columns.length > 0 ? "its rows" : "all of it",
          ),
        );
      }
      const name = make(
        "span",
        "",
        link(at, null, "", node.name),
        make("small", "", [roleOf(node), node.place].filter(Boolean).join(" · ")),
      );
      return chips.length > 0 ? [make("li", "", name, make("span", "chips", chips))] : [];
    });
  if (items.length === 0) return isDownstream && panel(title, null, make("p", "blank", "Nothing depends on it."));
  return panel(title, items.length.toLocaleString("en"), longList("path", items));
}

/**
 * @param {number} at
 * @param {number} column
 */
function drawColumn(at, column) {
  const [node, choice] = [NODES[at], { node: at, column }];
  return [
    heading(
      [link(at, null, "", node.name), make("span", "of", "›"), node.columns[column]],
      [`Column of a ${roleOf(node).toLowerCase()}`, node.place],
    ),
    make(
      "div",
      "pair",
      drawPath("Depends on", upstream(at, column), choice, false),
      drawPath("Affects", downstream(at, column), choice, true),
    ),
    DATA.mayHideViews &&
      make(
        "p",
        "aside",
        "A view counts as a table here. With --connect, pqfold asks the sources what their views read.",
      ),
  ];
}

function drawOverview() {
  const counts = verdictCounts();
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const shares = counts.map(({ verdict, count }) => {
    const share = make("i", verdict);
    share.style.flexGrow = String(count);
    return share;
  });
  const full = counts.find(({ verdict }) => verdict === "full")?.count ?? 0;
  const entry = (/** @type {number} */ at, /** @type {Node} */ mark, /** @type {string} */ why) =>
    make(
      "li",
      "",
      make("span", "", link(at, null, "", NODES[at].name), make("small", "", NODES[at].place)),
      mark,
      make("span", "why", why),
    );
  const failed = (DATA.loads ?? [])
    .filter((load) => hasFailed(load.status))
    .map(({ query, status }) => {
      const error = status.runs.find((run) => run.error)?.error;
      return entry(query, make("span", "verdict error", "failed"), `The last load of ${status.destination}: ${error}`);
    });
  const troubled = ["error", "partial", "unknown"].flatMap((verdict) =>
    LISTED.flatMap(({ at, node: { query } }) => {
      const cause =
        query?.findings.find((found) => found.isCut) ??
        query?.findings.find((found) => found.severity === "error" || found.label);
      return query?.verdict === verdict
        ? [entry(at, badge(query.verdict), (cause?.isCut ? cause.label : cause?.message) ?? VERDICTS[query.verdict])]
        : [];
    }),
  );
  const items = [...failed, ...troubled];
  const sources = NODES.filter((node) => !node.query && !node.isLoaded && node.kind !== "unknown").length;
  const destinations = NODES.filter((node) => node.isLoaded && node.kind !== "model").length;
  const title =
    total > 0
      ? `${full.toLocaleString("en")} of ${counted(total, "query", "queries")} fully ${full === 1 ? "folds" : "fold"}`
      : "No query gives a table";
  return [
    heading(
      [title],
      [sources > 0 && counted(sources, "source"), destinations > 0 && counted(destinations, "destination")],
    ),
    total > 0 && Object.assign(make("div", "shares", shares), { ariaHidden: "true" }),
    ...DATA.damaged.map((problem) =>
      make("div", "finding error", make("p", "", make("b", "", "Not read"), " ", problem)),
    ),
    items.length > 0 && panel("Worth a look", items.length.toLocaleString("en"), longList("path troubles", items)),
  ];
}

/** @param {Choice} choice */
function drawDetails({ node, column }) {
  fill(
    byId("details"),
    node === null ? drawOverview() : column === null ? drawNode(node) : drawColumn(node, column),
  ).scrollTop = 0;
}
