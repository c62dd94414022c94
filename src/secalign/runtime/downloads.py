"""Find each wiki's dump, and bring verified files to this machine."""

from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from secalign.digests import file_digest, fingerprint
from secalign.errors import DumpError, SecalignError
from secalign.progress import progress_bar
from secalign.runtime.context import Context
from secalign.store.disk import folder_bytes
from secalign.wikimedia.mirror import is_url
from secalign.wikimedia.snapshots import Dump, DumpFile, find_dump

_SIGNATURES = {".bz2": b"BZh", ".gz": b"\x1f\x8b"}

Item = TypeVar("Item")
Result = TypeVar("Result")


def find_dumps(context: Context, wikis: Sequence[str]) -> list[Dump]:
    """Reads listings only. Files of a local tree are also verified, since they can be edited."""
    settings = context.settings
    if settings.content_table:
        if not settings.snapshot or not settings.item_table:
            raise SecalignError("--content-table needs --item-table and --snapshot. Add them.")
        return [Dump(wiki=wiki, snapshot=settings.snapshot, pages=[], items=None) for wiki in wikis]
    mirror = context.mirror

    def find(wiki: str) -> Dump:
        dump = find_dump(mirror, wiki, settings.snapshot, with_items=not settings.item_table)
        pages = [_verified_in_place(context, file) for file in dump.pages]
        items = dump.items and _verified_in_place(context, dump.items)
        return dump.model_copy(update={"pages": pages, "items": items})

    with context.stage("find") as report:
        results = _each(context, "find", find, wikis)
        for wiki, result in zip(wikis, results, strict=True):
            if isinstance(result, SecalignError):
                report.failed[wiki] = result
            else:
                report.computed.append(wiki)
    return [result for result in results if isinstance(result, Dump)]


def download_dumps(context: Context, dumps: Sequence[Dump]) -> dict[str, SecalignError]:
    """Brings the files that are not here yet. Returns the failures, by wiki."""
    wanted = [(dump, file) for dump in dumps for file in dump.files if is_url(file.location)]

    def fetch(item: tuple[Dump, DumpFile]) -> Path:
        return download_file(context, item[1], local_path(context, *item))

    results = zip(wanted, _each(context, "download", fetch, wanted), strict=True)
    return {dump.wiki: found for (dump, _), found in results if isinstance(found, SecalignError)}


def is_downloaded(context: Context, dump: Dump) -> bool:
    remote = (file for file in dump.files if is_url(file.location))
    return all(_is_intact(context, file, local_path(context, dump, file)) for file in remote)


def _is_intact(context: Context, file: DumpFile, path: Path) -> bool:
    return path.exists() and not fault_of(file, path, context.workdir.digest)


def dump_bytes(context: Context, dump: Dump) -> int:
    return sum(_size(context, file) for file in dump.files)


def bytes_to_download(context: Context, dump: Dump) -> int:
    remote = sum(_size(context, file) for file in dump.files if is_url(file.location))
    present = folder_bytes(context.workdir.downloads / dump.wiki / dump.snapshot)
    return max(remote - present, 0)


def delete_download(context: Context, dump: Dump) -> None:
    """Only what secalign downloaded: a local tree is never touched."""
    for file in dump.files:
        if is_url(file.location):
            local_path(context, dump, file).unlink(missing_ok=True)


def _size(context: Context, file: DumpFile) -> int:
    """0 if neither the listing nor the server says."""
    if not is_url(file.location):
        return Path(file.location).stat().st_size
    if file.location not in context.sizes:
        context.sizes[file.location] = file.size or context.client.size(file.location) or 0
    return context.sizes[file.location]


def local_path(context: Context, dump: Dump, file: DumpFile) -> Path:
    if not is_url(file.location):
        return Path(file.location)
    return context.workdir.downloads / dump.wiki / dump.snapshot / file.name


def download_file(context: Context, file: DumpFile, path: Path) -> Path:
    if not is_url(file.location):
        return Path(file.location)
    with context.workdir.lock(f"download-{fingerprint(str(path))}"):
        if not _is_intact(context, file, path):
            context.client.download(file.location, path, partial(fault_of, file))
    return path


def _verified_in_place(context: Context, file: DumpFile) -> DumpFile:
    if is_url(file.location):
        return file
    path = Path(file.location)
    if not path.is_file():
        raise DumpError(f"{path} is listed as part of the dump, but is missing. Copy it there.")
    if fault := fault_of(file, path, context.workdir.digest):
        raise DumpError(f"{path} has {fault}. Copy or download it again.")
    return file.model_copy(update={"digest": context.workdir.digest(path, file.algorithm)})


def fault_of(
    file: DumpFile, path: Path, digest: Callable[[Path, str], str] = file_digest
) -> str | None:
    signature = _SIGNATURES.get(Path(file.name).suffix)
    with path.open("rb") as opened:
        start = opened.read(64)
    if signature and not start.startswith(signature):
        is_html = start.lstrip().startswith(b"<")
        return f"{'an HTML page' if is_html else 'other content'} in place of compressed data"
    if file.size is not None and path.stat().st_size != file.size:
        return f"{path.stat().st_size:,} bytes instead of the listed {file.size:,}"
    if file.digest and digest(path, file.algorithm) != file.digest:
        return f"a {file.algorithm} checksum that differs from the listed one"
    return None


def _each(
    context: Context, description: str, work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result | SecalignError]:
    def attempt(item: Item) -> Result | SecalignError:
        try:
            return work(item)
        except SecalignError as error:
            return error

    results = []
    # Unlike an executor's threads, a ThreadPool's don't hold up the exit after Ctrl-C.
    with (
        ThreadPool(context.settings.connections) as pool,
        progress_bar(description, len(items), " items") as bar,
    ):
        for result in pool.imap(attempt, items):
            results.append(result)
            bar.update()
    return results
