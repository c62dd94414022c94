"""The extractions that stages read beside a folder, which may come from any earlier run."""

from secalign.errors import NotFoundError
from secalign.stages import extract
from secalign.store.workdir import WikiRef, Workdir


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
