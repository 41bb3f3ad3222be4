"""The same work, done by other tools. Prints the seconds that it took, and then its result as JSON."""

import importlib
import json
import sys
import time
from collections.abc import Callable
from typing import Any


def into_delta(url: str, folder: str) -> Callable[[], object]:
    connectorx, deltalake = map(importlib.import_module, ["connectorx", "deltalake"])
    importlib.import_module("pyarrow")

    def work() -> None:
        orders = connectorx.read_sql(
            url.replace("postgres:", "postgresql:"), "select * from orders", return_type="arrow"
        )
        deltalake.write_deltalake(folder, orders, mode="overwrite")

    return work


def delta_totals(folder: str) -> Callable[[], object]:
    deltalake, compute = map(importlib.import_module, ["deltalake", "pyarrow.compute"])

    def work() -> list[int]:
        orders = deltalake.DeltaTable(folder).to_pyarrow_table(columns=["id", "quantity"])
        return [orders.num_rows, compute.sum(orders["id"]).as_py(), compute.sum(orders["quantity"]).as_py()]

    return work


def kusto_totals(url: str) -> Callable[[], object]:
    data = importlib.import_module("azure.kusto.data")
    client = data.KustoClient(data.KustoConnectionStringBuilder.with_no_authentication(url))

    def work() -> list[int]:
        # Its fastest way: the rows stay as JSON has them, and no date or decimal is parsed.
        rows = client.execute("shop", "Orders").primary_results[0].raw_rows
        return [len(rows), sum(row[4] for row in rows)]

    return work


def spark_sql(url: str, *statements: str) -> Callable[[], object]:
    session = importlib.import_module("pyspark.sql").SparkSession.builder.remote(url).getOrCreate()
    session.conf.set("spark.sql.session.timeZone", "UTC")
    session.sql("select 1").collect()
    return lambda: [list(map(list, session.sql(statement).collect())) for statement in statements][-1]


def duckdb_summary(file: str) -> Callable[[], object]:
    duckdb = importlib.import_module("duckdb")
    statement = """
        select upper(region), month(ordered), count(*), sum(quantity * price)
        from read_csv(?) where status = 'shipped' group by all order by 1, 2"""
    return lambda: duckdb.execute(statement, [file]).fetchall()


def duckdb_join_and_sort(folder: str) -> Callable[[], object]:
    duckdb = importlib.import_module("duckdb")
    statement = f"""
        copy (
            select o.*, c.name, c.segment
            from read_csv('{folder}/orders.csv') o join read_csv('{folder}/customers.csv') c on o.customer = c.code
            order by c.name, o.price desc, o.id
        ) to '{folder}/theirs.csv'"""
    return lambda: duckdb.execute(statement).fetchall()


def duckdb_fingerprint(file: str) -> Callable[[], object]:
    """It depends on the order of the rows."""
    duckdb = importlib.import_module("duckdb")
    statement = "select count(*), bit_xor(hash(t)) from (select row_number() over (), * from read_csv(?)) t"
    return lambda: duckdb.execute(statement, [file]).fetchall()


def polars_summary(file: str) -> Callable[[], object]:
    polars: Any = importlib.import_module("polars")
    column = polars.col

    def work() -> Any:
        shipped = polars.scan_csv(file, try_parse_dates=True).filter(column("status") == "shipped")
        groups = shipped.group_by(column("region").str.to_uppercase(), column("ordered").dt.month())
        total = (column("quantity") * column("price")).sum()
        return groups.agg(polars.len(), total).sort("region", "ordered").collect().rows()

    return work


def fib(number: int) -> int:
    return number if number < 2 else fib(number - 1) + fib(number - 2)


def fibonacci(number: str) -> Callable[[], object]:
    return lambda: fib(int(number))


if __name__ == "__main__":
    prepared = globals()[sys.argv[1]](*sys.argv[2:])
    start = time.perf_counter()
    result = prepared()
    print(time.perf_counter() - start)
    print(json.dumps(result))
