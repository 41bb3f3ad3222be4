"""The formatter beside Microsoft's."""

from measure import Run, best, run
from races import report
from workbench import HERE, TOOLS, Workbench

FORMATTER = "@microsoft/powerquery-formatter@0.3.19"
FILES = 1000


def fmt(bench: Workbench) -> None:
    if not (TOOLS / "node_modules/@microsoft/powerquery-formatter").exists():
        run(["npm", "install", "--silent", "--prefix", TOOLS, FORMATTER])
    queries = [file.read_text(encoding="utf-8") for file in sorted((HERE.parent / "corpus").glob("**/*.pq"))]
    # Without their indentation, all of the files must be written again.
    loose = ["\n".join(line.strip() for line in query.splitlines()) for query in queries]
    files = {f"Query{number}.pq": loose[number % len(loose)] for number in range(FILES)}

    def pqfold() -> Run:
        return bench.pqfold(bench.project("fmt", files), "fmt")

    def typescript() -> Run:
        result = run(["node", HERE / "format.js", TOOLS, bench.project("fmt", files)])
        result.seconds = float(result.output)
        return result

    ours, theirs = best(bench.repeats, pqfold, typescript)
    report(f"`fmt` of {FILES:,} files of the corpus", ours, "Microsoft's formatter", theirs)
