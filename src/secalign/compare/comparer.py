"""All that comparing two wikis' articles takes from a folder of results."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Self

from secalign.compare.article import Items, Reader
from secalign.compare.article_warnings import cautions
from secalign.compare.candidates import Answering, Candidates
from secalign.compare.comparison import compare
from secalign.compare.folder_weights import weights_in
from secalign.compare.suggestions import with_guesses
from secalign.errors import SecalignError
from secalign.release.answers import Answerer
from secalign.release.database import Database
from secalign.release.folder import Folder
from secalign.release.outline_file import OutlineFile
from secalign.release.records import Comparison
from secalign.release.results import Results
from secalign.release.sqlite_file import SqliteFile
from secalign.release.title_topics import TitleTopics


class Comparer(ExitStack):
    """The target's own answers, like the folder's other files, can be done without."""

    def __init__(self, results: Results, source: str, target: str, alone: bool = False) -> None:
        """`alone` leaves out every other database than the source's."""
        super().__init__()
        forwards, backwards = self.enter_context(Answerer(results, source, alone)), None
        folder, target = results.folder, forwards.known(target)
        with suppress(SecalignError):
            other = None if alone else self.enter_context(Answerer(results, target))
            backwards = other if other and other.has(forwards.wiki) else None
        self.forwards, self._target, self.weights = forwards, target, weights_in(folder)
        self._databases = forwards.database, backwards.database if backwards else None
        self.topics = TitleTopics(forwards.topics)
        files = *self._databases, forwards.topics, backwards and backwards.topics
        self._files: list[SqliteFile] = [file for file in files if file]
        wikis = forwards.database.wiki, target
        back = _answering(backwards, wikis[0]) if backwards else None
        self.candidates = Candidates(wikis, _answering(forwards, target), back)
        self.readers = [
            Reader(wiki, self._items(folder, wiki, database), self.weights.tokens, wiki == target)
            for wiki, database in zip(wikis, self._databases, strict=True)
        ]

    def compare(self, source_text: str, target_text: str) -> Comparison:
        source, target = self.readers[0].read(source_text), self.readers[1].read(target_text)
        compared = compare(source, target, self.candidates, self.weights.networks)
        compared = with_guesses(compared, partial(self.forwards.guesses, target=self._target))
        warnings = cautions(*self._databases, self._target, source, target)
        return replace(
            compared,
            warnings=tuple(filter(None, (*warnings, self.weights.warning))),
            through_hubs=self._target not in self._databases[0].targets,
        )

    def hold(self) -> Self:
        """For comparing many articles. Nobody can edit its files in place until it is closed."""
        for file in self._files:
            file.hold()
        return self

    def _items(self, folder: Folder, wiki: str, database: Database | None) -> Items:
        with suppress(SecalignError):
            self._files.append(outlines := self.enter_context(OutlineFile(folder, wiki)))
            return outlines.items
        return database.items if database else lambda titles: {}


def _answering(answerer: Answerer, target: str) -> Answering:
    return Answering(
        partial(answerer.answers, target=target),
        answerer.method(target),
        lambda title: [r.target for r in answerer.rejected(title) if r.target_language == target],
    )
