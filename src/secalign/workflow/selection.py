"""The wikis that a run aligns."""

from collections.abc import Sequence
from dataclasses import dataclass

from secalign.errors import SecalignError
from secalign.stages import features
from secalign.stages.context import Context
from secalign.stages.features import Direction
from secalign.store.workdir import WikiRef
from secalign.wikimedia.wikis import parse_wikis


@dataclass(frozen=True)
class Selection:
    sources: list[str]
    targets: list[str]

    @classmethod
    def parse(
        cls, sources: str | Sequence[str], targets: str | Sequence[str] | None = None
    ) -> "Selection":
        selection = cls(parse_wikis(sources), parse_wikis(targets or sources))
        if len(selection.wikis) < 2 or not selection.sources or not selection.targets:
            raise SecalignError("Aligning takes two wikis. Name them like --wikis en,fr.")
        return selection

    @property
    def wikis(self) -> list[str]:
        return list(dict.fromkeys(self.sources + self.targets))

    def directions(self, context: Context, refs: Sequence[WikiRef]) -> list[Direction]:
        sources, targets = set(self.sources), set(self.targets)
        return features.directions(
            context, [r for r in refs if r.wiki in sources], [r for r in refs if r.wiki in targets]
        )
