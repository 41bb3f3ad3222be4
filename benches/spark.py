"""A scratch Sail server, and work that stays on it, beside the Spark SQL that one would write by hand."""

import json
import socket
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Run, agree, best
from races import LOAD, NOW, SETTINGS, SUMMARY, buckets, report, rows_of
from workbench import TOOLS, Workbench

# The same orders as in PostgreSQL, and ten times as many. As in most lakes, `modified` may be null.
FILL = """
    create table shop.orders using delta as
    select id, placed as ordered, case when id > 0 then placed + make_dt_interval(0, cast(id % 72 as int)) end
        as modified,
        cast(id * 104729 % 50000 as int) as customer,
        element_at(array('north', 'south', 'east', 'west', 'central'), cast(id % 5 + 1 as int)) as region,
        case id % 7 when 0 then 'open' when 1 then 'held' when 2 then 'cancelled' else 'shipped' end as status,
        cast(id % 11 + 1 as int) as quantity, cast(id * 37 % 100000 as double) / 100 as price,
        cast(nullif(id * 13 % 9000, 0) / 100 as decimal(12, 2)) as freight,
        case when id % 3 <> 0 then concat('order ', md5(cast(id as string))) end as note
    from (select id, timestamp_seconds(1704067200 + (id - 1) * 63158400 div {rows}) as placed from range(1, {rows} + 1))
"""
LATE_ORDER = """
    insert into shop.orders select 0 as id, timestamp '2025-12-15 00:00:00' as ordered, current_timestamp() as modified,
    1 as customer, 'north' as region, 'open' as status, 1 as quantity, 1 as price, null as freight, null as note
"""
BY_HAND = """
    select upper(region) as region, month(ordered) as month, count(*) as orders, sum(quantity * price) as value
    from shop.orders where status = 'shipped' group by 1, 2 order by 1, 2
"""
# Sail groups by day faster than by month. Comparing its rows with the last run's, and storing them, is not timed.
PROBE = """
    select cast(ordered as date) as day, count(*), max(modified), sum(cast(xxhash64(modified) as decimal(20)))
    from shop.orders where ordered >= timestamp '2024-01-01' group by 1
"""
DECEMBER = "ordered >= timestamp '2025-12-01' and ordered < timestamp '2026-01-01'"
REPLACE = f"insert into mart.by_hand replace where {DECEMBER} select * from shop.orders where {DECEMBER}"
TOTALS = "select count(*), sum(id), sum(quantity) from {}"


@contextmanager
def server(folder: Path) -> Iterator[str]:
    """Gives the URL of one session, in which Sail keeps its catalog."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
    command = [str(TOOLS / "venv/bin/sail"), "spark", "server", "--ip", "127.0.0.1", "--port", str(port)]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stderr=log) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError((folder / "log").read_text())
                time.sleep(0.1)
            yield f"sc://127.0.0.1:{port}/;user_id=bench;session_id={uuid.uuid4()}"
        finally:
            process.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def spark(bench: Workbench) -> None:
    orders = 'Databricks.Catalogs("shop.example", "", [Catalog = "shop"]){[Schema = "shop", Item = "orders"]}[Data]'
    with server(bench.project("sail", {})) as url:

        def sql(*statements: str) -> Run:
            return bench.peer("spark_sql", url, *statements)

        settings = (SETTINGS + LOAD).format(source=url, destination=url).replace('"orders"', '"mart.orders"')
        settings = settings.replace('connection = "out"', 'connection = "shop"')
        summary = f"let\n    Orders = {orders},{SUMMARY}"
        folder = bench.project("spark", {"pqfold.toml": settings, "Orders.pq": orders, "Summary.pq": summary})
        rows = 10 * bench.rows
        sql("create schema shop", "create schema mart", FILL.format(rows=rows))

        ours, theirs = best(
            2 * bench.repeats, lambda: bench.pqfold(folder, "eval", "Summary", "--format", "json"), lambda: sql(BY_HAND)
        )
        agree("the summary", rows_of(ours), json.loads(theirs.output))
        report(f"Summary of {rows:,} rows on Sail", ours, "Spark SQL by hand", theirs)

        def refresh() -> Run:
            return bench.pqfold(folder, "refresh", "--now", NOW, "--format", "json")

        def after_a_late_order() -> Run:
            sql(LATE_ORDER)
            return refresh()

        ours, theirs = refresh(), sql(PROBE, "create table mart.by_hand using delta as select * from shop.orders")
        report("First load on Sail", ours, "A probe and `CREATE TABLE AS`", theirs)
        ours, theirs = best(2 * bench.repeats, after_a_late_order, lambda: sql(PROBE, REPLACE))
        agree("the buckets", buckets(ours), ["skip"] * 23 + ["replace"])
        agree("the place", json.loads(ours.output)["queries"][0]["in_engine"], True)
        agree("the load", *(sql(TOTALS.format(it)).output for it in ["shop.orders", "mart.orders", "mart.by_hand"]))
        report("Refresh of one month in 24 on Sail", ours, "A probe and `REPLACE WHERE`", theirs)
