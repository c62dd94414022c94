"""The pairs to tune on, and the human labels that are kept apart to test on."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from secalign.api import Alignments
from secalign.digests import fingerprint
from secalign.errors import SecalignError
from secalign.learning.labels.translations import Labels
from secalign.release.results import Results
from secalign.release.schema import CONFIDENT
from secalign.wikitext.spelling import fold

MIN_PAIRS, MAX_MINED = 10, 50_000


@dataclass(frozen=True)
class Corpus:
    source: str
    target: str
    mined: list[tuple[str, str]]
    human: list[tuple[str, str]]
    test: dict[str, list[str]]  # each source title's translations

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return self.mined + self.human


def build_corpus(out: Path, source: str, target: str, labels: Labels | None) -> Corpus:
    """Half of the labelled sources are tested on, and no spelling of them is in any pair."""
    rows = sorted(labels.translations) if labels else []
    forwards = [(a, b) for *wikis, a, b in rows if wikis == [source, target]]
    backwards = [(b, a) for *wikis, a, b in rows if wikis == [target, source]]
    if labels and not forwards:
        raise SecalignError(
            f"{labels.origin} has no labels from {source} to {target}. Give others, or none."
        )
    spelled: dict[str, str] = {}
    test = defaultdict(list)
    for title, answer in forwards:
        if int(fingerprint(fold(title)), 16) % 2:
            test[spelled.setdefault(fold(title), title)].append(answer)
    human = sorted({pair for pair in forwards + backwards if fold(pair[0]) not in spelled})
    taken = spelled.keys() | {fold(title) for title, _ in human}
    mined = [pair for pair in _confident(out, source, target) if fold(pair[0]) not in taken]
    if len(mined) + len(human) < MIN_PAIRS:
        raise SecalignError(
            f"{out} and the labels give {len(mined) + len(human)} pairs from {source} to {target}, "
            f"and tuning needs {MIN_PAIRS}. Add labels, or choose larger wikis."
        )
    return Corpus(source, target, mined, human, dict(test))


def _confident(out: Path, source: str, target: str) -> list[tuple[str, str]]:
    with Alignments(out) as alignments:
        alignments.lookup("", source, target)  # names the nearest wikis if these are absent
    with Results(out) as results, results.database(source) as database:
        sql = """SELECT source, target FROM shown
                 WHERE target_language = ? AND rank = 1 AND probability > ?
                 ORDER BY probability DESC, source LIMIT ?"""
        return [tuple(row) for row in database.query(sql, target, CONFIDENT, MAX_MINED)]
