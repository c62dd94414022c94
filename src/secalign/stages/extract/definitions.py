"""Read the headings that wait for the wiki's templates, once every part has been scanned."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from secalign.stages.extract.scan import PIECES, TEMPLATES
from secalign.wikitext.links import Site
from secalign.wikitext.scanner import TEMPLATE_LINE, Scanner
from secalign.wikitext.templates import called_names

_WRITES_A_HEADING = r"(?im)^=.*=\s*$|<h[1-6][\s>]"
_NESTING = 6


class HeadingReader:
    def __init__(self, site: Site, parts: Sequence[Path]) -> None:
        self._writers = _heading_writers(parts)
        used = set(self._writers)
        for part in parts:
            pieces = PIECES.read(part, "level", "heading", "waits")
            waiting = pieces.filter(pc.field("waits") & (pc.field("level") != TEMPLATE_LINE))
            used.update(*map(called_names, waiting["heading"].unique().to_pylist()))
        self._scanner = Scanner(site, _definitions(parts, used))
        self._read = lru_cache(maxsize=2**16)(self._read_one)

    def read(self, part: Path, dropped: Counter[str]) -> tuple[np.ndarray, pa.Array]:
        """Each piece's level and title. A line that wrote no heading keeps TEMPLATE_LINE."""
        pieces = PIECES.read(part, "level", "heading", "waits")
        levels, waits = pieces["level"].to_numpy().copy(), pieces["waits"].to_numpy()
        waits = waits & ((levels != TEMPLATE_LINE) | bool(self._writers))
        markups = pieces["heading"].filter(waits).to_pylist()
        found = list(map(self._read, levels[waits].tolist(), markups))
        levels[waits] = [level for level, _, _ in found]
        dropped.update(reason for _, _, reason in found if reason)
        titles = pa.array([title for _, title, _ in found], pa.string())
        return levels, pc.replace_with_mask(pieces["heading"].combine_chunks(), waits, titles)

    def _read_one(self, level: int, markup: str) -> tuple[int, str, str]:
        if level != TEMPLATE_LINE:
            return level, *self._scanner.read_title(markup.encode())
        if called_names(markup) & self._writers and (
            piece := self._scanner.written_heading(markup)
        ):
            return piece.level, *self._scanner.read_title(piece.markup)
        return TEMPLATE_LINE, "", ""


def _heading_writers(parts: Sequence[Path]) -> set[str]:
    writes = pc.match_substring_regex(pc.field("text"), _WRITES_A_HEADING)
    names = {row["name"] for row in _rows(parts, writes)}
    return names | {row["name"] for row in _rows(parts, _among("redirect", names))}


def _definitions(parts: Sequence[Path], names: set[str]) -> dict[str, str]:
    """Of these templates, and of those that they call or redirect to. Others are never held."""
    rows: dict[str, dict[str, str]] = {}
    for _ in range(_NESTING):
        found = _rows(parts, _among("name", names)) if names else []
        rows |= {row["name"]: row for row in found}
        names = {n for row in found for n in (row["redirect"], *called_names(row["text"])) if n}
        names -= rows.keys()
    targets = {name: rows.get(row["redirect"] or name) for name, row in rows.items()}
    return {name: row["text"] for name, row in targets.items() if row and not row["redirect"]}


def _among(column: str, names: set[str]) -> pc.Expression:
    return pc.field(column).isin(pa.array(sorted(names), pa.string()))


def _rows(parts: Sequence[Path], condition: pc.Expression) -> list[dict[str, str]]:
    return [row for part in parts for row in TEMPLATES.read(part).filter(condition).to_pylist()]
