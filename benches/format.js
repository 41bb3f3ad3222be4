// Formats each file of a folder with Microsoft's formatter, and prints the seconds that the formatting alone took.
const formatter = require(process.argv[2] + "/node_modules/@microsoft/powerquery-formatter");
const fs = require("fs");
const texts = fs.readdirSync(process.argv[3]).map((name) => fs.readFileSync(process.argv[3] + "/" + name, "utf8"));

async function main() {
  const start = process.hrtime.bigint();
  for (const text of texts) {
    const result = await formatter.tryFormat({ ...formatter.DefaultSettings, maxWidth: 120 }, text);
    if (result.kind !== "Ok") throw result.error;
  }
  console.log(Number(process.hrtime.bigint() - start) / 1e9);
}
main();
