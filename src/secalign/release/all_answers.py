"""All of a pair's answers at once, by the rules that answer one title."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from secalign.arrays import is_among, take
from secalign.digests import fingerprint
from secalign.release import through_hubs
from secalign.release.answers import Answerer, rows_of
from secalign.release.database import as_alignment
from secalign.release.records import Alignment
from secalign.release.schema import CONFIDENT, DOUBTS, UNTRANSLATED
from secalign.release.verdicts import Ruling
from secalign.wikitext.spelling import spelling_key

_NAMES = pa.schema(
    {"topic": pa.int64(), "title": pa.string(), "level": pa.int8(), "sureness": pa.float64()}
)

# Source, target, both wikis, probability, rank, whether it is corrected, and its bits of `doubts`.
Row = tuple[str, str, str, str, float, int, bool, int]


class AllAnswers:
    """For one source wiki. What other source wikis need as well is kept in `scratch`."""

    def __init__(self, answerer: Answerer, scratch: Path) -> None:
        self._answerer, self._database, self._scratch = answerer, answerer.database, scratch

    def into(self, target: str, least: float) -> Iterator[Row]:
        """A title's rows come together, by rank. A stored pair's are those of its table."""
        judged: dict[str, list[Ruling]] = defaultdict(list)
        for one in self._answerer.rulings("target_language = ?", target):
            judged[one.source].append(one)
        if target not in self._database.targets:
            yield from self._indirect(target, least, judged)
        elif self._database.keeps_models_rows or not self._answerer.topics:
            for r in self._database.rows(target, least):
                yield r[0], r[1], r[2], r[3], r[4], r[5], bool(r[7]), r[8]
        else:  # its release left verdicts on topics to a later export
            for title, rows in groupby(self._database.rows(target, 0), itemgetter(0)):
                own = list(map(as_alignment, rows))
                laid = self._answerer.completed(
                    title, target, own, None, None, judged.pop(title, [])
                )
                yield from _as_rows(laid, least)
            for title, rulings in judged.items():
                laid = self._answerer.completed(title, target, [], None, None, rulings)
                yield from _as_rows(laid, least)

    def _indirect(
        self, target: str, least: float, judged: dict[str, list[Ruling]]
    ) -> Iterator[Row]:
        """Only the few titles to which a topic or a verdict may add are finished one by one."""
        answerer, first = self._answerer, self._firsts
        found = through_hubs.answers(first, self._onwards(target), answerer.weights)
        places, topic = self._places
        names = self._names(target)
        is_special = is_among(topic, names["topic"].to_numpy())
        is_special[found["source"][found["probability"] > CONFIDENT]] = False
        is_special[[self._ids[title] for title in judged if title in self._ids]] = True
        plain = take(found, ~is_special[found["source"]] & (found["probability"] >= least))
        yield from zip(
            first.titles[plain["source"]].tolist(),
            plain["target"].tolist(),
            repeat(answerer.wiki),
            repeat(target),
            plain["probability"].tolist(),
            plain["rank"].tolist(),
            repeat(False),
            plain["doubts"].tolist(),
        )
        special, by_source = take(found, is_special[found["source"]]), defaultdict(list)
        for source, row in zip(special["source"].tolist(), rows_of(special), strict=True):
            by_source[source].append(row)
        wanted = names.filter(np.isin(names["topic"].to_numpy(), topic[is_special]))
        name_of = {row[0]: row[1:] for row in zip(*wanted.to_pydict().values(), strict=True)}
        for source in np.flatnonzero(is_special).tolist():
            title, place = first.titles[source], places[source]
            own, name = (
                answerer.as_indirect(title, target, by_source[source]),
                place and name_of.get(place[0]),
            )
            laid = answerer.completed(title, target, own, place, name, judged.get(title, ()))
            yield from _as_rows(laid, least)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {
            title: n for n, title in enumerate(self._database.column("SELECT title FROM sources"))
        }

    @cached_property
    def _firsts(self) -> through_hubs.Firsts:
        hubs = self._database.hubs
        rows = (row for hub in hubs for row in self._database.rows(hub, through_hubs.LEAST))
        return through_hubs.firsts(rows, self._ids)

    @cached_property
    def _places(self) -> tuple[list[tuple[int, float] | None], np.ndarray]:
        """Each title's topic with its sureness; and the topics alone."""
        topics, wiki = self._answerer.topics, self._answerer.wiki
        sql = "SELECT folded, topic, sureness FROM titles WHERE wiki = ?"
        members = {row[0]: (row[1], row[2]) for row in topics.query(sql, wiki)} if topics else {}
        places = [members.get(spelling_key(title, wiki)) for title in self._ids]
        return places, np.array([place[0] if place else 0 for place in places], np.int64)

    def _onwards(self, target: str) -> pa.RecordBatch:
        hubs = self._answerer.indirect[target]
        rows = (
            row for hub in hubs for row in self._answerer.hub(hub).rows(target, through_hubs.LEAST)
        )
        return self._kept(fingerprint([target, hubs]), lambda: through_hubs.onwards(rows))

    def _names(self, target: str) -> pa.RecordBatch:
        def read() -> pa.RecordBatch:
            sql = """SELECT n.topic, n.title, n.level, n.sureness FROM names AS n WHERE wiki = ?1
                     AND topic IN (SELECT topic FROM titles WHERE wiki = ?1
                                   UNION SELECT topic FROM corrections WHERE target_language = ?1)
                     ORDER BY 1"""
            topics = self._answerer.topics
            rows: Sequence[Any] = list(topics.query(sql, target)) if topics else []
            return pa.record_batch(list(zip(*rows, strict=True)) or [()] * 4, _NAMES)

        return self._kept(target, read)

    def _kept(self, name: str, make: Callable[[], pa.RecordBatch]) -> pa.RecordBatch:
        if not (path := self._scratch / name).exists():
            with pa.ipc.new_file(path, (made := make()).schema) as writer:
                writer.write_batch(made)
        return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)


def _as_rows(answers: list[Alignment], least: float) -> Iterator[Row]:
    for one in answers:
        if one.probability >= least:
            titles = one.source, one.target, one.source_language, one.target_language
            doubts = UNTRANSLATED * (DOUBTS["untranslated"] in one.doubts)
            yield *titles, one.probability, one.rank, one.corrected, doubts
