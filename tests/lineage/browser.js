// Opens a report in Chromium: node browser.js SCENARIO FILE. With PQFOLD_TEST_PICTURES=FOLDER it saves pictures there.

const assert = require("node:assert/strict");
const { existsSync } = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const axe = require("axe-core");
const { chromium } = require("playwright-core");

const [scenario, file] = process.argv.slice(2);
const texts = (page, selector) => page.locator(selector).allTextContents();
const focused = (page) => page.evaluate(() => document.activeElement.textContent);
const card = (page, name, kind) => page.locator(`.card.${kind}`, { has: page.locator(`strong:text-is("${name}")`) });
const showing = (page, title) => page.locator("#details h2", { hasText: title }).waitFor();

/** Checks contrast, names and roles in both themes. */
async function inspect(page, name) {
  const backgrounds = [];
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
    backgrounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    if (process.env.PQFOLD_TEST_PICTURES) {
      await page.screenshot({ path: path.join(process.env.PQFOLD_TEST_PICTURES, `${name}-${colorScheme}.png`) });
    }
    if (scenario === "large") continue;
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"] }));
    const faults = violations.flatMap(({ nodes }) => nodes.map((node) => `${node.html}: ${node.failureSummary}`));
    assert.deepEqual(faults, [], `${name}, ${colorScheme}`);
  }
  assert.notEqual(backgrounds[0], backgrounds[1]);
  const overlaps = await page.evaluate(
    () =>
      [...document.querySelectorAll(".card + .card")].filter((own) => {
        return own.previousElementSibling.getBoundingClientRect().bottom > own.getBoundingClientRect().top;
      }).length,
  );
  assert.equal(overlaps, 0);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page is too wide");
}

const SCENARIOS = {
  async demo(page) {
    assert.deepEqual(await texts(page, "#filters button"), ["full2", "partial1"]);
    await inspect(page, "overview");

    await card(page, "dbo.Orders", "table").getByText("UnitPrice").click();
    await showing(page, "UnitPrice");
    assert.deepEqual(await texts(page, ".column.lit"), ["UnitPrice", "Revenue", "Revenue", "Revenue", "Revenue"]);
    assert.deepEqual(await texts(card(page, "RevenueByCountry", "query"), ".way"), ["rows"]);
    assert.equal(await page.locator(".card.far").count(), 3);
    assert.equal(await page.locator("path.values").evaluate((line) => line.getAttribute("d").split("M").length - 1), 4);
    await inspect(page, "column");

    await page.keyboard.press("/");
    await page.keyboard.type("CUSTOMERS");
    await page.keyboard.press("Enter");
    await showing(page, "Customers");
    assert.deepEqual(await texts(page, "#details mark"), ["Text.Proper"]);
    assert.match((await texts(page, ".code .finding"))[0], /^Folding stops here Text.Proper has no/);
    assert.match((await texts(page, ".sql"))[0], /^SELECT[^]*\[Active\]/);
    await page.locator("#search").fill("");
    await inspect(page, "query");

    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await showing(page, "Orders");
    assert.ok((await page.locator(".bars span").count()) >= 12);
    assert.match((await texts(page, ".runs tr"))[0], /ok.* written$/);
    for (let presses = 0; !(await page.evaluate(() => document.activeElement.closest("#canvas") !== null)); presses++) {
      assert.ok(presses < 8, "Tab does not reach the graph");
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("ArrowDown");
    assert.equal(await focused(page), "OrderID");
    await page.keyboard.press("Enter");
    await showing(page, "OrderID");
    assert.equal(await focused(page), "OrderID");
    await page.keyboard.press("ArrowLeft");
    assert.ok(await page.evaluate(() => document.activeElement.closest(".card.table") !== null));
    await page.keyboard.press("Escape");
    await page.locator(".sql").waitFor();
    await page.goBack();
    await showing(page, "OrderID");

    await card(page, "orders", "table").locator(".head").click();
    await page.locator(".bars").waitFor();
    await inspect(page, "destination");
    await page.locator("#theme").click();
    await page.locator("html[data-theme=dark]").waitFor();
    await page.setViewportSize({ width: 390, height: 1400 });
    await page.locator("#list a", { hasText: "Customers" }).first().click();
    await inspect(page, "narrow");
  },

  async workspace(page) {
    await inspect(page, "workspace");
    await page.locator("#filters .partial").click();
    await page.locator("#list a").click();
    await showing(page, "Customers");
    assert.match((await texts(page, ".line.local + .finding"))[0], /^Folding stops here Text.Proper/);
    await page.locator("#filters .partial").click();
    await inspect(page, "dataflow");
    await page.locator("#search").fill("dbo.orders amount");
    await page.keyboard.press("Enter");
    await showing(page, "Amount");
    assert.ok((await texts(page, ".column.lit.values")).includes("Revenue"));
    await page.locator("#search").fill("");
    await inspect(page, "workspace-column");
  },

  async markup(page) {
    const markup = "</script><img src=x onerror=alert(1)><!--&amp;";
    await page.locator("#list a").first().click();
    await showing(page, markup);
    assert.equal((await texts(page, ".line")).join().split(markup).length, 6);
    assert.ok((await texts(page, ".sql"))[0].includes(markup));
    await page.locator(".card.query .column", { hasText: markup }).click();
    await page.locator(".card.table .column.lit", { hasText: markup }).waitFor();
    assert.equal(await page.locator("img").count(), 0);
  },

  async large(page) {
    assert.equal(await page.locator("#list .verdict").count(), 1000);
    await inspect(page, "large");
    await page.locator("#search").fill("query500 amount");
    await page.keyboard.press("Enter");
    await showing(page, "amount");
    const count = await page.locator(".card").count();
    assert.ok(count >= 3 && count < 40, `${count} cards`);
    await page.locator("#search").fill("");
    await inspect(page, "large-column");
    await page.locator("#list a", { hasText: "Table60" }).click();
    await showing(page, "Table60");
    await inspect(page, "large-table");
    await page.locator("#whole").click();
    assert.equal(await page.locator(".card").count(), 1125);
    await inspect(page, "large-whole");
  },
};

async function main() {
  const programs = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const executablePath = programs.find((program) => existsSync(program));
  assert.ok(executablePath, "chromium is not on the PATH");
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--no-first-run", ...quiet] });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true });
    const [address, faults] = [pathToFileURL(file).href, []];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(address) || faults.push(`request: ${request.url()}`));
    await page.goto(address);
    await SCENARIOS[scenario](page).finally(() => assert.deepEqual(faults, []));
  } finally {
    await browser.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
