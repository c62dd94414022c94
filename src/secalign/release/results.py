"""Open the files of a folder, or one database, for reading. Threads may share it."""

import difflib
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from secalign.digests import file_identity
from secalign.errors import NotFoundError, SecalignError
from secalign.release.database import Database
from secalign.release.folder import TOPICS, Folder
from secalign.release.sqlite_file import SqliteFile
from secalign.release.topic_file import TopicFile
from secalign.wikimedia.wikis import database_name

File = TypeVar("File", bound=SqliteFile)


class Results:
    """It notices when a file is replaced."""

    def __init__(self, location: Path) -> None:
        self.location, self.is_one_file = location, location.is_file()
        self.folder = Folder(location.parent if self.is_one_file else location)
        self._idle: dict[tuple[Path, str], list[SqliteFile]] = defaultdict(list)
        self._wikis_by_file: dict[Path, tuple[object, list[str]]] = {}
        self._lock = threading.RLock()  # never held during a query

    def files(self) -> dict[str, Path]:
        """By source wiki. One not named for a wiki is opened, once, to see what it holds."""
        found = [*self.location.glob("*.sqlite*"), *self.location.glob("*.db")]
        paths = [self.location] if self.is_one_file else sorted(found)
        named = {p.stem: p for p in paths if p.name == f"{database_name(p.stem)}.sqlite"}
        others: dict[str, Path] = {}
        refusals = []
        for path in (path for path in paths if path not in named.values()):
            try:
                if self._wikis_by_file.get(path, [None])[0] != file_identity(path):
                    with Database(path) as database:
                        self._wikis_by_file[path] = database.identity, database.source_wikis()
                others |= dict.fromkeys(self._wikis_by_file[path][1], path)
            except SecalignError as refusal:  # such as an export for cxserver
                refusals.append(refusal)
        if not named and not others:
            cause = f"{self.location} holds no databases yet. Align some wikis, or check --out."
            raise next(iter(refusals), NotFoundError(cause))
        return others | named

    def database(self, source: str) -> AbstractContextManager[Database]:
        wiki = database_name(source) or ""
        if not (path := self.location / f"{wiki}.sqlite").is_file():
            files = self.files()
            path = files[known_wiki(source, sorted(files), self.location)]
        return self._borrowed(path, wiki, partial(Database, path, wiki))

    def fingerprint(self, wikis: Iterable[str]) -> str:
        """Of all that these wikis' answers rest on, under whatever names their files have."""
        files = self.files()
        return self.folder.fingerprint(files[wiki].name for wiki in wikis if wiki in files)

    @property
    def has_topics(self) -> bool:
        return not self.is_one_file and self.folder.has(TOPICS)

    def topics(self) -> AbstractContextManager[TopicFile]:
        if not self.has_topics:
            raise NotFoundError(
                f"{self.location} holds no topics. Name a whole folder, and export into it again "
                "with the hub method."
            )
        return self._borrowed(path := self.location / TOPICS, "", partial(TopicFile, path))

    @contextmanager
    def _borrowed(self, path: Path, wiki: str, open_anew: Callable[[], File]) -> Iterator[File]:
        """A connection that no other thread is using, so that long work holds up no lookup."""
        file = self._idle_one(path, wiki) or open_anew()
        try:
            yield file  # type: ignore[misc]
        finally:
            with self._lock:
                self._idle[path, wiki].append(file)

    def _idle_one(self, path: Path, wiki: str) -> SqliteFile | None:
        with self._lock:
            while idle := self._idle[path, wiki]:
                file = idle.pop()
                with suppress(FileNotFoundError):
                    if file_identity(path) == file.identity:
                        return file
                file.close()
        return None

    def close(self) -> None:
        with self._lock:
            while self._idle:
                for file in self._idle.popitem()[1]:
                    file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def known_wiki(name: str, wikis: Collection[str], location: Path) -> str:
    if (wiki := database_name(name)) in wikis:
        return str(wiki)
    near = difflib.get_close_matches(wiki or f"{name.lower()}wiki", wikis, n=8, cutoff=0)
    raise NotFoundError(
        f"{location.name} has nothing for {wiki or repr(name[:40])}. "
        f"Nearest that it has: {', '.join(near)}."
    )
