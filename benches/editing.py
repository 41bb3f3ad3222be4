"""How soon the language server's diagnostics follow an edit."""

import json
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from measure import Run, agree
from races import SETTINGS, SUMMARY, report, table_in_m
from workbench import COLUMNS, Workbench

QUERIES = 1000
EDITS = 21
# A quick typist's.
BETWEEN_KEYS = 0.15


class Server:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.process = subprocess.Popen([binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        watching = {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}
        self.send("initialize", {"rootUri": folder.as_uri(), "capabilities": watching}, id=1)
        self.receive()
        self.send("initialized", {})

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        length = int(self.process.stdout.readline().partition(b":")[2])
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(length))

    def wait_for(self, uri: str, phrase: str) -> None:
        while True:
            shown = self.receive().get("params") or {}
            if shown.get("uri") == uri and any(phrase in found["message"] for found in shown["diagnostics"]):
                return

    def end(self) -> float:
        """Give the peak memory of its two processes, in MB."""
        own = Path(f"/proc/{self.process.pid}")
        children = [child for task in (own / "task").iterdir() for child in (task / "children").read_text().split()]
        reports = "".join(Path(f"/proc/{pid}/status").read_text() for pid in [own.name, *children])
        self.send("shutdown", None, id=2)
        self.send("exit", None)
        self.process.communicate()
        agree("the exit code", self.process.returncode == 0, True)
        return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", reports))) / 1024


def follow(bench: Workbench, name: str, files: dict[str, str], edited: str, column: str, work: str) -> None:
    """Misspell `column` in another way each time, and wait for the error that names that spelling."""
    settings = {
        "pqfold.toml": SETTINGS.format(source="sqlite:none.db"),
        "shop.sql": f"create table orders ({COLUMNS});",
    }
    folder = bench.project(name, {**settings, **files})
    bench.pqfold(folder, "lock", "--from", "shop.sql")
    server, uri, times = Server(bench.binary, folder), (folder / edited).as_uri(), []
    opened = {"uri": uri, "languageId": "powerquery", "version": 0, "text": files[edited]}
    server.send("textDocument/didOpen", {"textDocument": opened})
    time.sleep(1)
    for version in range(1, EDITS + 1):
        change = {"text": files[edited].replace(column, column.replace("]", f"{version}]"), 1)}
        start = time.perf_counter()
        document = {"uri": uri, "version": version}
        server.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        server.wait_for(uri, f"'customer{version}'")
        times.append(time.perf_counter() - start)
        time.sleep(BETWEEN_KEYS)
    summary = f"`lsp`: diagnostics after an edit {work}; median of {EDITS}, slowest {max(times) * 1000:.0f} ms"
    report(summary, Run(statistics.median(times), server.end(), "", ""))


def lsp(bench: Workbench) -> None:
    def query(source: str, number: int) -> str:
        steps = SUMMARY.replace("Text.Upper", "Text.Trim")
        return f"let\n    Orders = Table.SelectRows({source}, each [customer] > {number}),{steps}"

    table, middle = table_in_m("orders"), QUERIES // 2
    apart = {f"Query{number}.pq": query(table, number) for number in range(QUERIES)}
    follow(bench, "apart", apart, f"Query{middle}.pq", "[customer]", f"of one of {QUERIES:,} queries")
    readers = {f"Query{number}.pq": query("Base", number) for number in range(1, QUERIES)}
    readers["Base.pq"] = f"Table.SelectRows({table}, each [customer] > 0)"
    follow(bench, "readers", readers, "Base.pq", "[customer]", f"of a query that the other {QUERIES - 1} read")
    members = "".join(f"shared Query{number} = {query(table, number)};\n" for number in range(QUERIES))
    document = {"All.pq": "section S;\n" + members}
    follow(bench, "document", document, "All.pq", f"[customer] > {middle})", f"of one file with {QUERIES:,} queries")
