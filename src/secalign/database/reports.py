"""The report that a folder keeps on its own quality."""

import json
from pathlib import Path
from typing import Any

from secalign.errors import NotFoundError, SecalignError

REPORT, PAGE, FORMAT_VERSION = "report/report.json", "report/report.html", 1
SHIP, CHECK, HOLD = "ship", "check", "hold"

Entry = dict[str, Any]  # docs/report.md describes it


def read_report(folder: Path) -> dict[str, Entry]:
    """By wiki."""
    path = folder / REPORT
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise SecalignError(f"{path} was made by a newer secalign. Upgrade to read it.")
        return {wiki: entry for wiki, entry in stored["wikis"].items() if entry["verdict"]}
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(
            f"{folder} has no report. The next run or export with the hub method writes it."
        ) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SecalignError(f"{path} is damaged. Export again to write it anew.") from error
