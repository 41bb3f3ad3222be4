// What is chosen is kept in the address, so that links and the Back button work.

/** @returns {Choice} */
function chosen() {
  const address = new URLSearchParams(location.hash.slice(1));
  const [key, name] = [address.get("at"), address.get("column")];
  const node = key === null ? null : (BY_KEY.get(key) ?? null);
  const column = node === null || name === null ? -1 : NODES[node].columns.indexOf(name);
  return { node, column: column < 0 ? null : column };
}

function show() {
  const [choice, details] = [chosen(), byId("details")];
  const hadFocus = details.contains(document.activeElement);
  document.title = [choice.node === null ? null : NODES[choice.node].name, DATA.project, "pqfold"]
    .filter(Boolean)
    .join(" · ");
  markInList(choice);
  drawDetails(choice);
  drawGraph(choice);
  if (hadFocus) details.focus({ preventScroll: true });
}

function startTheme() {
  const button = byId("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ isDark) => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    button.textContent = isDark ? "Light" : "Dark";
    button.ariaLabel = `${button.textContent} theme`;
  };
  apply(system.matches);
  system.addEventListener("change", () => apply(system.matches));
  button.addEventListener("click", () => apply(document.documentElement.dataset.theme === "light"));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.target === SEARCH || event.ctrlKey || event.metaKey) return;
  if (event.key === "/") {
    event.preventDefault();
    SEARCH.select();
    SEARCH.focus();
  } else if (event.key === "Escape") {
    const { node, column } = chosen();
    location.hash = node !== null && column !== null ? addressOf(node, null) : "";
  }
}

byId("project").textContent = DATA.project ?? "Project";
byId("made").textContent = `pqfold ${DATA.version} · ${minuteOf(DATA.time)}`;
startTheme();
startList();
startGraph();
show();
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
