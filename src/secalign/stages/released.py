"""What stages read from a folder of results, which may come from any earlier run."""

from collections.abc import Iterable
from pathlib import Path

from secalign.compare.token_file import TOKENS
from secalign.database.reader import locate_databases
from secalign.database.topic_file import TOPICS
from secalign.errors import NotFoundError
from secalign.stages import extract
from secalign.store.workdir import WikiRef, Workdir


def digests(workdir: Workdir, out: Path, wikis: Iterable[str]) -> list[str]:
    """Of all that comparing these wikis' articles depends on."""
    databases = locate_databases(out, {})
    paths = [*(databases[wiki] for wiki in wikis if wiki in databases), out / TOPICS, out / TOKENS]
    return [workdir.digest(path.resolve()) for path in paths if path.is_file()]


def outlined(workdir: Workdir, wiki: str, month: str | None) -> WikiRef | None:
    """The latest extraction that has sizes of prose."""
    return workdir.latest_extraction(wiki, month, range(extract.VERSION, 2, -1))


def require_outlined(workdir: Workdir, wiki: str, month: str | None) -> WikiRef:
    if ref := outlined(workdir, wiki, month):
        return ref
    which = " ".join(filter(None, (wiki, month)))
    raise NotFoundError(
        f"{workdir.root} has no extraction of {which} by this release. "
        f"Check --workdir, or run `secalign extract --wikis {wiki}`."
    )
