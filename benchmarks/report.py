"""What the benchmarks share: tables that they keep up to date in the docs, and comparing runs."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from tabulate import tabulate

from secalign.digests import fingerprint


class Report:
    def __init__(self, page: Path) -> None:
        self.page = page
        self.tables: dict[str, str] = {}

    def table(self, name: str, rows: list[dict[str, Any]]) -> None:
        """Prints the table, and puts it between the page's `<!-- name -->` and `<!-- end -->`."""
        table = self.tables[name] = tabulate(rows, "keys", "github", disable_numparse=True)
        print(f"\n{name}\n{table}", flush=True)
        block = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        self.page.write_text(block.sub(lambda m: f"{m[1]}{table}\n{m[2]}", self.page.read_text()))


def rows_by_database(out: Path) -> dict[str, str]:
    found = {}
    for path in sorted(out.glob("*.sqlite")):
        with closing(sqlite3.connect(path)) as db:
            found[path.name] = fingerprint(sorted(db.execute("SELECT * FROM alignments")))
    return found
