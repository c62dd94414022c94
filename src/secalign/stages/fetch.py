"""Find each wiki's dump, and bring verified files to this machine."""

from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TypeVar

from secalign.errors import DumpError, SecalignError
from secalign.progress import progress_bar
from secalign.stages.context import Context
from secalign.store.artifact import file_digest, fingerprint
from secalign.store.disk import folder_bytes, require_space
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
        return _with_files(dump, [_verified_in_place(context, file) for file in dump.files])

    with context.stage("find") as report:
        results = _each(context, "find", find, wikis)
        report.record(wikis, results)
    return [result for result in results if isinstance(result, Dump)]


def download_dumps(context: Context, dumps: Sequence[Dump]) -> list[Dump]:
    """The same dumps, with every location a file on this machine."""
    wanted = [(dump, file) for dump in dumps for file in dump.files]
    if not any(is_url(file.location) for _, file in wanted):
        return list(dumps)
    require_space(
        context.settings,
        {context.workdir.root: sum(bytes_to_download(context, dump) for dump in dumps)},
    )
    with context.stage("download") as report:
        present = {file for dump, file in wanted if download_path(context, dump, file).exists()}
        fetch = partial(_download_dump_file, context)
        results = dict(
            zip((f for _, f in wanted), _each(context, "download", fetch, wanted), strict=True)
        )
        local = []
        for dump in dumps:
            files = [results[file] for file in dump.files]
            if errors := [file for file in files if isinstance(file, SecalignError)]:
                report.failed[dump.wiki] = errors[0]
                continue
            (report.cached if present >= set(dump.files) else report.computed).append(dump.wiki)
            local.append(_with_files(dump, [f for f in files if isinstance(f, DumpFile)]))
    return local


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
            download_path(context, dump, file).unlink(missing_ok=True)


def _size(context: Context, file: DumpFile) -> int:
    """0 if neither the listing nor the server says."""
    if not is_url(file.location):
        return Path(file.location).stat().st_size
    if file.location not in context.sizes:
        context.sizes[file.location] = file.size or context.client.size(file.location) or 0
    return context.sizes[file.location]


def download_path(context: Context, dump: Dump, file: DumpFile) -> Path:
    return context.workdir.downloads / dump.wiki / dump.snapshot / file.name


def download_file(context: Context, file: DumpFile, path: Path) -> Path:
    if not is_url(file.location):
        return Path(file.location)
    with context.workdir.lock(f"download-{fingerprint(str(path))}"):
        if not path.exists() or _fault(file, path, context.workdir.digest):
            context.client.download(file.location, path, lambda new: _fault(file, new, file_digest))
    return path


def _download_dump_file(context: Context, wanted: tuple[Dump, DumpFile]) -> DumpFile:
    dump, file = wanted
    path = download_file(context, file, download_path(context, dump, file))
    return file.model_copy(update={"location": str(path)})


def _verified_in_place(context: Context, file: DumpFile) -> DumpFile:
    if is_url(file.location):
        return file
    path = Path(file.location)
    if not path.is_file():
        raise DumpError(f"{path} is listed as part of the dump, but is missing. Copy it there.")
    if fault := _fault(file, path, context.workdir.digest):
        raise DumpError(f"{path} has {fault}. Copy or download it again.")
    return file.model_copy(update={"digest": context.workdir.digest(path, file.algorithm)})


def _fault(file: DumpFile, path: Path, digest: Callable[[Path, str], str]) -> str | None:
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


def _with_files(dump: Dump, files: list[DumpFile]) -> Dump:
    pages, items = files[: len(dump.pages)], files[len(dump.pages) :]
    return dump.model_copy(update={"pages": pages, "items": next(iter(items), None)})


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
