// A destination's buckets and its last runs.

const RUNS_SHOWN = 5;
const BUCKET_STATES = {
  latest: "Loaded by the last run",
  earlier: "Loaded earlier",
  due: "Due to be loaded",
  outside: "Outside the window",
};

/**
 * @param {Bucket} bucket
 * @param {Status} status
 * @returns {keyof typeof BUCKET_STATES}
 */
function stateOf(bucket, status) {
  if (bucket.due) return "due";
  if (!bucket.in_window) return "outside";
  return bucket.loaded === status.refreshed ? "latest" : "earlier";
}

/** @param {Status} status */
function drawBuckets(status) {
  const day = (/** @type {Bucket | undefined} */ bucket) => bucket?.start?.slice(0, 10) ?? "No date";
  const most = status.buckets.reduce((rows, bucket) => Math.max(rows, bucket.rows ?? 0), 1);
  const bars = status.buckets.map((bucket) => {
    const state = stateOf(bucket, status);
    const bar = make("i", state);
    bar.style.height = bucket.rows === null ? "100%" : `${(100 * bucket.rows) / most}%`;
    const rows = bucket.rows === null ? "" : `${counted(bucket.rows, "row")}. `;
    return Object.assign(make("span", "", bar), { title: `${day(bucket)}: ${rows}${BUCKET_STATES[state]}.` });
  });
  const loaded = status.buckets.filter((bucket) => bucket.rows !== null);
  const rows = counted(
    loaded.reduce((sum, bucket) => sum + (bucket.rows ?? 0), 0),
    "row",
  );
  const summary = `${rows} in ${loaded.length} of ${counted(bars.length, "bucket")}`;
  const chart = Object.assign(make("div", `bars ${bars.length > 90 ? "dense" : ""}`, bars), {
    role: "img",
    ariaLabel: summary,
  });
  const states = new Set(status.buckets.map((bucket) => String(stateOf(bucket, status))));
  const key = Object.entries(BUCKET_STATES).filter(([state]) => states.has(state));
  return make(
    "div",
    "buckets",
    make("h4", "", "Buckets", make("small", "", summary)),
    chart,
    make("p", "axis", make("span", "", day(status.buckets[0])), make("span", "", day(status.buckets.at(-1)))),
    make(
      "ul",
      "key",
      key.map(([state, meaning]) => make("li", "", make("i", state), meaning)),
    ),
  );
}

/** @param {Run[]} runs */
function drawRuns(runs) {
  const looks = { ok: "full", failed: "error", skipped: "partial", running: "unknown" };
  const rows = runs
    .slice(0, RUNS_SHOWN)
    .map((run) =>
      make(
        "tr",
        "",
        make("td", "", minuteOf(run.time)),
        make("td", "", make("span", `verdict ${looks[run.outcome]}`, run.outcome)),
        make("td", "", run.error ?? (run.outcome === "ok" ? `${counted(run.rows, "row")} written` : "")),
      ),
    );
  return make("div", "runs", make("h4", "", "Last runs"), make("table", "", make("tbody", "", rows)));
}

/**
 * @param {Load} load
 * @param {number} from The node whose page it is on.
 */
function drawLoad({ query, node, status }, from) {
  const title =
    from === query
      ? ["Loads ", node === null ? status.destination : link(node, null, "", status.destination)]
      : ["Loaded by ", link(query, null, "", NODES[query].name)];
  const how = status.bucket ? `incremental, by ${status.bucket}` : status.method;
  const last = status.error
    ? ""
    : status.refreshed
      ? ` · refreshed ${minuteOf(status.refreshed)}`
      : " · never refreshed";
  const parts = [
    !status.error && status.buckets.length > 0 && drawBuckets(status),
    status.runs.length > 0 && drawRuns(status.runs),
  ];
  return make(
    "section",
    "panel load",
    make("h3", "", make("span", "", title), make("small", "", how + last)),
    status.error && make("p", "blank", `The destination could not be asked: ${status.error}`),
    parts.some(Boolean) && make("div", "state", parts),
  );
}
