#!/usr/bin/env python3
"""Benchmark pqfold beside its peers, check that the results agree, and print the tables.

Needs Linux, cargo, PostgreSQL's server programs and psql, MariaDB's server and client, curl and npm.
The peers go under target/.
"""

import argparse
import subprocess
from pathlib import Path

import races
from editing import lsp
from formatting import fmt
from impact import impact
from kusto import kusto
from large import join_and_sort, spilling
from mariadb import mariadb
from measure import heading
from scaling import scaling
from spark import spark
from web import web
from workbench import HERE, install_peers, workbench
from workbooks import fuzzy, workbook

RACES = [races.postgres, mariadb, kusto, races.delta, races.csv, web, races.fib, races.parse, races.check, races.start]
RACES += [spark, join_and_sort, fuzzy, workbook, fmt, impact, lsp]
STUDIES = [races.folding, races.memory, spilling, scaling]


def main() -> None:
    names = [part.__name__ for part in RACES + STUDIES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    parser.add_argument("--binary", type=Path, help="default: build one")
    arguments = parser.parse_args()
    if not arguments.binary:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=HERE.parent, check=True)
    binary = (arguments.binary or HERE.parent / "target/release/pqfold").resolve()
    install_peers()
    with workbench(binary, arguments.rows, arguments.repeats) as bench:
        if any(race.__name__ in arguments.only for race in RACES):
            heading("Work", "pqfold", "Peak memory", "Beside", "Ratio")
        for part in RACES + STUDIES:
            if part.__name__ in arguments.only:
                part(bench)


if __name__ == "__main__":
    main()
