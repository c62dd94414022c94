"""Larger mirrors made of a real one's text. They are for timing: their pairing means nothing."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.mirrors import dump_of, read_pages, wikis_of
from secalign.demo.dumps import SamplePage, write_dump
from secalign.wikimedia.wikis import wikis_in

MONTH = "2026-11"

_SIZE_FILE = "xml-bytes"
_HEADING = re.compile(r"(?m)^== *([^=\n]+?) *== *$")
_ARTICLES_PER_TEXT = 3  # one in full, and two stubs
_STUB_CHARACTERS = 600
_LIST_EVERY, _LIST_SECTIONS = 2000, 200


@contextmanager
def lbzip2(path: Path) -> Iterator[Any]:
    """One bzip2 stream, as in a content file export, but made on every core."""
    size = 0

    def writelines(chunks: Iterable[bytes]) -> None:
        nonlocal size
        size += sum(map(process.stdin.write, chunks))

    with (
        path.open("wb") as file,
        subprocess.Popen(["lbzip2"], stdin=subprocess.PIPE, stdout=file) as process,
    ):
        yield SimpleNamespace(writelines=writelines)
    if process.returncode:
        raise OSError(f"lbzip2 could not write {path}")
    path.with_name(_SIZE_FILE).write_text(str(size))


def generate(real: Path, root: Path, scale: int, wikis: int) -> None:
    """As much text as `scale` times the real mirror's, spread over this many wikis."""
    if (root / "complete").exists():
        return
    donors = wikis_of(real)
    names = (donors + [wiki for wiki in wikis_in("default") if wiki not in donors])[:wikis]
    shares = [names[at :: len(donors)] for at in range(len(donors))]
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(_write_wikis, real, root, scale), donors, shares))
    (root / "complete").touch()


def _write_wikis(real: Path, root: Path, scale: int, donor: str, wikis: Sequence[str]) -> None:
    pages = read_pages(dump_of(real, donor))
    for wiki in wikis:
        chance = np.random.default_rng(list(wiki.encode()))
        write_dump(root, wiki, MONTH, _pages(pages, scale / len(wikis), chance), False, lbzip2)


def xml_bytes(root: Path, wiki: str) -> int:
    return int(Path(dump_of(root, wiki).pages[0].location).with_name(_SIZE_FILE).read_text())


def _pages(
    real: Sequence[SamplePage], scale: float, chance: np.random.Generator
) -> Iterator[SamplePage]:
    texts = [page.text for page in real if page.text and not page.redirect]
    uses = Counter(title for text in texts for title in _HEADING.findall(text))
    everywhere, titles = uses.most_common(1)[0][0], list(uses)

    def varied(heading: re.Match[str]) -> str:
        """Rare titles get numbered variants, so that the tail grows with the wiki."""
        number = min(chance.zipf(1.6), 10**6) if uses[heading[1]] <= 2 else 1
        return heading[0] if number == 1 else f"== {heading[1]} v{number} =="

    # The real pages stay, without their text, as the targets of links.
    yield from (page._replace(text="") for page in real if chance.random() < scale)
    count = round(_ARTICLES_PER_TEXT * scale * len(texts))
    # Low numbers are subjects that nearly every wiki has.
    popularity = 1 / np.arange(1, 4 * count + 1)
    items = 1 + chance.choice(len(popularity), count, False, popularity / popularity.sum())
    for number, item in enumerate(items.tolist()):
        text = texts[number // _ARTICLES_PER_TEXT % len(texts)]
        if item % _LIST_EVERY == 0:
            listed = chance.choice(len(titles), _LIST_SECTIONS)
            text = "".join(f"== {titles[at]} ==\n* {text[:40]!r}\n" for at in listed)
        elif number % _ARTICLES_PER_TEXT:
            text = text[:_STUB_CHARACTERS].partition("<")[0]
        if everywhere not in text and chance.random() < 0.9:
            text += f"\n== {everywhere} ==\n"
        yield SamplePage(f"Subject {item}", _HEADING.sub(varied, text), item)
