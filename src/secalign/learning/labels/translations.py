"""Known translations of section titles, and the files that hold them."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from secalign.errors import SecalignError
from secalign.release.verdicts import MEANING, RIGHT, Verdict, plain
from secalign.sheets import COLUMNS, read_sheet
from secalign.wikitext.spelling import fold

_VERDICTS = dict.fromkeys(("1", "1.0", "true", "yes", "right"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "wrong"), False
)

Translation = tuple[str, str, str, str]  # in the order of COLUMNS
Answers = dict[str, set[str]]  # a folded source title's folded translations


@dataclass
class Labels:
    origin: str
    from_cx: bool = False
    answers: dict[tuple[str, str], Answers] = field(default_factory=dict)
    translations: set[Translation] = field(default_factory=set)  # as they were spelled
    unscored: set[tuple[str, str, str]] = field(default_factory=set)  # wikis, folded source
    skipped: Counter[str] = field(default_factory=Counter)

    def with_corrections(self, verdicts: Iterable[Verdict]) -> "Labels":
        """They are learned from, but their sources are never scored."""
        for one in verdicts:
            source, answers = fold(one.source), self.answers.get(one[:2], {})
            self.unscored.add((*one[:2], source))
            if one.verdict == RIGHT:
                self.add(
                    [(*one[:3], plain(one.target, one.target_language))] * (one.scope != MEANING)
                )
            elif source in answers:
                answers[source].discard(fold(one.target))
                if not one.target or not answers[source]:
                    del answers[source]
        return self

    def standing(self) -> list[Translation]:
        """As they were spelled, without those that a correction took away."""
        return [
            row
            for row in self.translations
            if fold(row[3]) in self.answers[row[:2]].get(fold(row[2]), ())
        ]

    def add(self, translations: Iterable[Translation]) -> "Labels":
        for source_wiki, target_wiki, source, target in translations:
            answers = self.answers.setdefault((source_wiki, target_wiki), defaultdict(set))
            answers[fold(source)].add(fold(target))
            self.translations.add((source_wiki, target_wiki, source, target))
        return self


def read_labels(path: Path) -> Labels:
    labels = Labels(path.name)
    for number, source_wiki, target_wiki, row in read_sheet(path):
        column = next((name for name in ("is_translation", "verdict") if name in row), "")
        verdict = _VERDICTS.get(row.get(column, "1").lower())
        if verdict is None:
            raise SecalignError(
                f"{path}, line {number}: {column} is {row[column]!r}; write 1 or 0."
            )
        if verdict and row["source"] and row["target"]:
            labels.add([(source_wiki, target_wiki, row["source"], row["target"])])
        else:
            labels.skipped["a title is empty" if verdict else "marked as no translation"] += 1
    if not labels.answers:
        raise SecalignError(f"{path} has no translations below its header. Add some.")
    return labels


def write_labels(path: Path, translations: Iterable[Translation]) -> int:
    rows = sorted(set(translations))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([COLUMNS, *rows])
    return len(rows)
