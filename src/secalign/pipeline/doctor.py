"""Check this machine, and every assumption about the mirror, before a first long run."""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from multiprocessing import TimeoutError as LateError
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple

from secalign.errors import DumpError, NotFoundError, SecalignError, TransientError
from secalign.learning.registry import versions
from secalign.runtime import downloads, encoder, machine, spark
from secalign.runtime.context import Context
from secalign.store.disk import format_bytes, free_bytes
from secalign.wikimedia import cx
from secalign.wikimedia.http import Client
from secalign.wikimedia.mirror import WIKIMEDIA, Mirror, is_url
from secalign.wikimedia.pages import read_articles, read_site
from secalign.wikimedia.snapshots import Dump, DumpFile, find_dump
from secalign.wikimedia.sql import read_items
from secalign.wikimedia.wikis import wikis_in

OK, WARNING, FAILED = "ok", "warning", "FAILED"
SECONDS = 50
_LEAST_DISK, _SAMPLE_BYTES = 5 * 10**9, 2**22
_GZIP = b"\x1f\x8b"
_SMALL_WIKI = "adywiki"
_LIGHTGBM = "import lightgbm"
_IMPORTS = "import torch, sentence_transformers; torch.cpu.get_capabilities()"


class Finding(NamedTuple):
    check: str
    state: str
    message: str


class _AdviceError(SecalignError):
    """A run can do without, but it is worth knowing."""


def examine(context: Context, wiki: str | None) -> Iterator[Finding]:
    """The mirror is asked one thing at a time, while the machine is checked."""
    mirror = _MirrorChecks(context, wiki)
    local = {
        "Java": _java,
        "memory": _memory,
        "disk": _disk,
        "encoder": _encoder,
        "LightGBM": _lightgbm,
        "registry": _registry,
    }
    remote = {
        "contact": mirror.contact,
        "listing": mirror.listing,
        "checksums": mirror.checksums,
        "Range": mirror.ranges,
        "pages": mirror.pages,
        "items": mirror.items,
        "CX": mirror.corpora,
    }
    deadline = time.monotonic() + SECONDS
    with ThreadPool(len(local)) as here, ThreadPool(1) as there:
        pending = {name: here.apply_async(partial(check, context)) for name, check in local.items()}
        pending |= {name: there.apply_async(check) for name, check in remote.items()}
        for name, result in pending.items():
            yield _finding(name, partial(result.get, max(deadline - time.monotonic(), 0)))


def _finding(name: str, outcome: Callable[[], str]) -> Finding:
    try:
        return Finding(name, OK, outcome())
    except _AdviceError as advice:
        return Finding(name, WARNING, str(advice))
    except DumpError as error:  # its own remedy is for a download
        return Finding(
            name, FAILED, f"{str(error).rpartition('. ')[0] or error}. Try another --dumps."
        )
    except SecalignError as error:
        return Finding(name, FAILED, str(error))
    except OSError as error:
        return Finding(name, FAILED, str(spark.system_fault(error)))
    except LateError:
        return Finding(name, FAILED, f"No answer in {SECONDS} s. Check the network and the load.")


def _java(context: Context) -> str:
    spark.check_java()
    return "17 or newer"


def _memory(context: Context) -> str:
    total, least = machine.memory_gb(), spark.DRIVER_GB + spark.WORKER_GB
    if total < least:
        raise SecalignError(f"{total:.1f} GB, but a run needs {least}. Use a larger machine.")
    return f"{total:.0f} GB, for {spark.local_workers(context.settings)} workers"


def _disk(context: Context) -> str:
    free = {path: free_bytes(path) for path in (context.settings.workdir, context.settings.out)}
    there = next(filter(Path.exists, (context.settings.out, *context.settings.out.parents)))
    if not there.is_dir() or not os.access(there, os.W_OK):
        raise SecalignError(f"{there} is no folder that can be written. Choose another --out.")
    told = "; ".join(f"{format_bytes(count)} free for {path}" for path, count in free.items())
    if min(free.values()) < _LEAST_DISK:
        raise SecalignError(f"{told}. Make room, or choose another --workdir or --out.")
    return f"{told}. `secalign plan` tells what a run needs"


def _encoder(context: Context) -> str:
    from huggingface_hub import hf_hub_url

    name = context.settings.encoder
    if cause := _failure_of(_IMPORTS):
        raise SecalignError(f"{cause}. Install the pipeline extra, with constraints.txt.")
    folder = Path(name).expanduser()
    runs = "and will run in {} on {}".format(*encoder.arithmetic(context.settings))
    if folder.is_dir() and not any((folder / n).exists() for n in ("modules.json", "config.json")):
        raise SecalignError(f"{folder} holds no model. Give --encoder a saved one, or a name.")
    if folder.is_dir() or encoder.downloaded_revision(name):
        return f"{name} is on this machine, {runs}"
    try:
        Client(tries=1, timeout=10).read(hf_hub_url(name, "modules.json"))
    except (SecalignError, ValueError) as error:
        raise SecalignError(
            f"{name} is not on this machine, and can't be downloaded. Check --encoder and the "
            "way to Hugging Face, or give a folder that holds it."
        ) from error
    return f"{name} can be downloaded, {runs}"


def _lightgbm(context: Context) -> str:
    if cause := _failure_of(_LIGHTGBM):
        raise SecalignError(
            f"{cause[:200]}. It needs OpenMP: brew install libomp, or apt install libgomp1."
        )
    return "it loads"


def _failure_of(script: str) -> str | None:
    """In a process of its own, since torch and LightGBM can crash together."""
    tried = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    lines = tried.stderr.strip().splitlines() or ["killed"]
    errors = (line for line in reversed(lines) if not line.startswith(" "))
    return next(errors, lines[-1]) if tried.returncode else None


def _registry(context: Context) -> str:
    model = versions.resolve_model(context, context.settings.model)
    model.check_features()
    return f"runs will use the model {model.version}"


class _MirrorChecks:
    def __init__(self, context: Context, wiki: str | None) -> None:
        self._context, self._wiki = context, wiki
        self._client = Client(context.settings.contact, tries=1, timeout=10)
        self._dump: Dump | None = None

    @cached_property
    def _mirror(self) -> Mirror:
        settings = self._context.settings
        return Mirror(settings.dumps or WIKIMEDIA, self._client, settings.dumps_other)

    @property
    def dump(self) -> Dump:
        if self._dump is None:
            raise _AdviceError("Not checked, since the listing failed.")
        return self._dump

    def contact(self) -> str:
        settings = self._context.settings
        if not settings.contact and is_url(settings.dumps or WIKIMEDIA):
            raise _AdviceError("Wikimedia may block a client without one. Set --contact.")
        return settings.contact or "a local tree needs none"

    def listing(self) -> str:
        wiki = self._wiki
        if not wiki:
            listed = self._mirror.names("") if self._context.settings.dumps else []
            by_size = [_SMALL_WIKI, *wikis_in("small"), *wikis_in("medium"), *wikis_in("large")]
            wiki = next(filter(listed.__contains__, by_size), _SMALL_WIKI)
        settings = self._context.settings
        self._dump = find_dump(
            self._mirror, wiki, settings.snapshot, with_items=not settings.item_table
        )
        names = ", ".join(file.name for file in self._dump.files[-2:])
        return f"{wiki} is complete for {self._dump.snapshot}: {names}"

    def checksums(self) -> str:
        if unlisted := [file.name for file in self.dump.files if not file.digest]:
            raise _AdviceError(f"None is listed for {unlisted[0]}. Prefer a mirror that has them.")
        copies = {file: self._start_of(file) for file in (self.dump.pages[0], self.dump.files[-1])}
        whole = {file: path for file, path in copies.items() if path.stat().st_size < _SAMPLE_BYTES}
        for file, path in whole.items():
            if fault := downloads.fault_of(file, path):
                raise SecalignError(f"{file.location} has {fault}. Try another --dumps.")
        if not whole:
            raise _AdviceError(
                "They are listed, but the files are too large to try. Change --wiki."
            )
        return f"right for {' and '.join(file.name for file in whole)}"

    def ranges(self) -> str:
        file = self.dump.pages[0]
        if not is_url(file.location):
            return "a local tree needs none"
        if self._client.read_range(file.location, 10, 20) != (
            206,
            self._start_of(file).read_bytes()[10:30],
        ):
            raise _AdviceError(
                "The server ignores it, so a broken download starts over. Prefer another --dumps."
            )
        return "downloads can resume"

    def pages(self) -> str:
        path = self._start_of(self.dump.pages[0])
        read_site(path, self.dump.wiki)
        first = list(islice(read_articles(path, 0, _SAMPLE_BYTES, Counter()), 3))
        if not first:
            raise SecalignError(
                f"{path.name} starts with no article. Try another --wiki or --dumps."
            )
        return f"read {', '.join(page.title for page in first)}"

    def items(self) -> str:
        if table := self._context.settings.item_table:
            return f"they come from {table}, which only a run reads"
        path = self._start_of(self.dump.files[-1])
        if not (first := list(islice(read_items(path), 3))):
            raise SecalignError(f"{path.name} names no Wikidata item. Use --item-table instead.")
        return f"read {', '.join(f'Q{item}' for _, item in first)}"

    def corpora(self) -> str:
        try:
            found = cx.find_corpora(self._mirror, wikis_in("all"), wikis_in("all"))
            for corpus in found[:1]:
                if not self._start_of(corpus).read_bytes().startswith(_GZIP):
                    raise SecalignError(f"{corpus.location} is not gzip. Try another --dumps.")
        except SecalignError as error:
            raise _AdviceError(f"{error} Only testing a model needs them.") from error
        return f"{len(found)} corpora of {', '.join({corpus.name[:8] for corpus in found})}"

    def _start_of(self, file: DumpFile) -> Path:
        path = self._context.scratch / file.name
        if not path.exists() and is_url(file.location):
            try:
                path.write_bytes(self._client.read_range(file.location, 0, _SAMPLE_BYTES)[1])
            except (NotFoundError, TransientError) as error:
                raise SecalignError(
                    f"{error} It is listed, so try later, or another --dumps."
                ) from error
        elif not path.exists():
            with Path(file.location).open("rb") as source:
                path.write_bytes(source.read(_SAMPLE_BYTES))
        return path
