"""Lineage and the report, for 1,000 queries in four layers that each read the one before."""

import json

from measure import agree, best
from races import report
from workbench import Workbench

LAYER = 250


def query(number: int) -> str:
    layer, place = divmod(number, LAYER)
    if layer == 0:
        table = f'Sql.Database("erp", "Sales"){{[Item = "Table{place // 2}"]}}[Data]'
        return f'Table.SelectColumns({table}, {{"id", "name", "amount"}})'
    first, second = (f"Query{(layer - 1) * LAYER + (place + step) % LAYER}" for step in (0, 1))
    return f"Table.SelectRows({first} & {second}, each [id] > {number})"


def impact(bench: Workbench) -> None:
    folder = bench.project("lineage", {f"Query{number}.pq": query(number) for number in range(4 * LAYER)})
    affected, page = best(
        bench.repeats,
        lambda: bench.pqfold(folder, "graph", "--offline", "--affected-by", "dbo.Table9.amount", "--format", "json"),
        lambda: bench.pqfold(folder, "report", "--offline"),
    )
    # Two queries read the table, and each later layer has one more that is reached.
    agree("the affected queries", len(json.loads(affected.output)["affected"]), 2 + 3 + 4 + 5)
    agree("the queries of the report", (folder / "pqfold-report.html").read_text().count('"verdict":"full"'), 4 * LAYER)
    report("`graph --affected-by` in 1,000 queries", affected)
    report("`report` of 1,000 queries", page)
