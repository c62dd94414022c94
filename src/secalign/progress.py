"""What a person sees while work runs."""

import logging
import sys
from collections.abc import Sequence
from typing import Any

log = logging.getLogger("secalign")


def progress_bar(description: str, total: int | None, unit: str) -> Any:
    """A bar on standard error. In a log file it is redrawn only twice a minute."""
    from tqdm import tqdm

    on_terminal = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        leave=False,
        mininterval=0.2 if on_terminal else 30,
        maxinterval=30,
        delay=0.5 if on_terminal else 30,
    )


def some_of(names: Sequence[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + f" and {len(names) - shown} more" * (len(names) > shown)
