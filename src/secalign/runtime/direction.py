"""One wiki's titles, to be aligned with another's."""

from dataclasses import dataclass, replace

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
    features: Artifact  # of the pair; for a method that stores none, only its key is used
    unread: tuple[Wiki, Wiki]
    wiki_inputs: tuple[Artifact, ...]  # what the two wikis are read from
    weight: float

    def __str__(self) -> str:
        return f"{self.source.wiki}-{self.target.wiki}"

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    @property
    def inputs(self) -> tuple[Artifact, ...]:
        return (*self.wiki_inputs, self.features) if self.method.pairwise else self.wiki_inputs

    def wikis(self) -> tuple[Wiki, Wiki]:
        """Fresh copies, so that what they read is freed when the caller is done."""
        return replace(self.unread[0]), replace(self.unread[1])

    def statistics(self) -> Columns:
        pairwise = self.method.pairwise
        return pairwise.table.columns(self.features.path) if pairwise else {}

    def candidates(self, source: Wiki, target: Wiki, only: Ids | None = None) -> Columns:
        return self.method.candidates(self.statistics(), source, target, only)

    def reversed(self) -> "Direction":
        return replace(self, source=self.target, target=self.source, unread=self.unread[::-1])
