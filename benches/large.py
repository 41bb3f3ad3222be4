"""The local steps that hold their rows, on large CSV files."""

import filecmp
import json
from pathlib import Path

from measure import agree, best, duration, heading, row
from races import FROM_CSV, report
from workbench import Workbench

BUDGET = "400MB"

CUSTOMERS = """
    select i as code, 'customer ' || md5(i::text) as name, 'segment ' || i % 12 as segment
    from generate_series(0, 49999) i"""

JOIN_AND_SORT = """
    Listed = Table.PromoteHeaders(Csv.Document(File.Contents("customers.csv"))),
    Customers = Table.TransformColumnTypes(Listed, {{"code", Int64.Type}}),
    Merged = Table.NestedJoin(Orders, "customer", Customers, "code", "c", JoinKind.Inner),
    Expanded = Table.ExpandTableColumn(Merged, "c", {"name", "segment"})
in
    Table.Sort(Expanded, {"name", {"price", Order.Descending}, "id"})
"""

# Each has so many keys that it must spill.
STEPS = {
    "Sort": 'Table.Sort(Orders, {"customer", {"price", Order.Descending}})',
    "Distinct": "Table.Distinct(Orders)",
    "Group": 'Table.Group(Orders, {"customer", "note"}, {{"n", Table.RowCount}, {"sum", each List.Sum([price])}})',
    "Join": 'Table.ExpandTableColumn(Table.NestedJoin(Orders, "id", Orders, "id", "same"),'
    ' "same", {"note", "modified"}, {"note again", "modified again"})',
}


def with_orders(bench: Workbench, name: str, rows: int, queries: dict[str, str]) -> Path:
    folder = bench.project(name, queries)
    bench.orders(name, rows)
    bench.sql("shop", f"\\copy {name} to '{folder / 'orders.csv'}' csv header")
    bench.sql("shop", f"drop table {name}")
    return folder


def join_and_sort(bench: Workbench) -> None:
    rows = bench.rows * 5 // 2
    folder = with_orders(bench, "joined", rows, {"Sorted.pq": FROM_CSV + JOIN_AND_SORT})
    bench.sql("shop", f"\\copy ({' '.join(CUSTOMERS.split())}) to '{folder / 'customers.csv'}' csv header")
    ours, theirs = best(
        bench.repeats,
        lambda: bench.pqfold(folder, "eval", "Sorted.pq", "--output", "ours.csv"),
        lambda: bench.peer("duckdb_join_and_sort", folder),
    )
    prints = [json.loads(bench.peer("duckdb_fingerprint", folder / file).output) for file in ["ours.csv", "theirs.csv"]]
    agree("the join and the sort", *prints)
    report(f"CSV to CSV: a join and a sort of {rows:,} rows", ours, "DuckDB", theirs)


def spilling(bench: Workbench) -> None:
    queries = {f"{name}.pq": f"{FROM_CSV} Result = {step} in Result" for name, step in STEPS.items()}
    folder = with_orders(bench, "spilled", bench.rows * 5, queries)
    size = (folder / "orders.csv").stat().st_size
    heading(f"On {size / 1e9:.2f} GB of CSV", "By default", "Peak memory", f"With `--memory {BUDGET}`", "Peak memory")
    for name in STEPS:
        roomy = bench.pqfold(folder, "eval", f"{name}.pq", "--output", "roomy.csv")
        tight = bench.pqfold(folder, "eval", f"{name}.pq", "--output", "tight.csv", "--memory", BUDGET)
        agree(f"{name} in memory and on disk", filecmp.cmp(folder / "roomy.csv", folder / "tight.csv", False), True)
        row(name, *(cell for run in [roomy, tight] for cell in [duration(run.seconds), f"{run.megabytes:.0f} MB"]))
