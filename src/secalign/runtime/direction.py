"""One wiki's titles, to be aligned with another's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from secalign.arrays import Columns
from secalign.methods import METHODS
from secalign.methods.method import Ids, Method
from secalign.store.artifact import Artifact
from secalign.store.wiki import Wiki
from secalign.store.workdir import WikiRef


@dataclass(frozen=True)
class Direction:
    """Everything needed to load one direction's candidates, small enough to send to a worker."""

    method_name: str
    source: WikiRef
    target: WikiRef
    key: str  # stands for all of `inputs`
    unread: tuple[Wiki, Wiki]
    inputs: tuple[Artifact, ...]  # what its candidates and features are read from
    artifacts: Mapping[str, Path]  # those of them that are of the pair, by stage
    weight: float

    def __str__(self) -> str:
        return f"{self.source.wiki}-{self.target.wiki}"

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    def wikis(self) -> tuple[Wiki, Wiki]:
        """Fresh copies, so that what they read is freed when the caller is done."""
        return replace(self.unread[0]), replace(self.unread[1])

    def statistics(self, *wikis: Wiki) -> Columns:
        """Of the pair, read or computed. `wikis` are its two, if the caller has them open."""
        if table := self.method.pairwise.table:
            return table.columns(self.artifacts["features"])
        return self.method.statistics(*sorted(wikis or self.wikis(), key=lambda wiki: wiki.name))

    def candidates(self, source: Wiki, target: Wiki, only: Ids | None = None) -> Columns:
        return self.method.candidates(self.statistics(source, target), source, target, only)

    def in_order(self) -> "Direction":
        """The direction of its pair in which the source is the first wiki."""
        return self if self.source < self.target else self.reversed()

    def reversed(self) -> "Direction":
        return replace(self, source=self.target, target=self.source, unread=self.unread[::-1])
