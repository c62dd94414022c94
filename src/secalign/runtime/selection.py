"""The wikis that a run aligns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from secalign.errors import SecalignError
from secalign.release.gap_lists import ALL
from secalign.runtime.settings import Settings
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

    def directions(self, among: Collection[str]) -> list[tuple[str, str]]:
        sources, targets = (
            [w for w in side if w in among] for side in (self.sources, self.targets)
        )
        return [(source, target) for source in sources for target in targets if source != target]

    def with_hubs(self, hubs: Sequence[str], among: Collection[str]) -> list[tuple[str, str]]:
        """The directions from each source to each hub, and from each hub to each target."""
        ways = Selection(self.sources, [*hubs]), Selection([*hubs], self.targets)
        return list(dict.fromkeys(way for some in ways for way in some.directions(among)))


@dataclass(frozen=True)
class HubPlan:
    """Settled when a run begins, since the folder that it follows may change meanwhile."""

    wikis: list[str] = field(default_factory=list)  # that may be hubs, the best first
    are_named: bool = False  # by a user, in this run or for this folder
    borrowed: list[list[str]] = field(default_factory=list)  # extractions that the run only reads
    relied_on: list[str] = field(default_factory=list)  # by rows that the run would replace
    pairs: str = "all"  # if --pairs is not given
    in_full: list[list[str]] = field(default_factory=list)  # directions to store all the same


def require_among_sources(settings: Settings, selection: Selection) -> None:
    for flag, asked in {"gaps-from": settings.gaps_from, "match-from": settings.match_from}.items():
        if others := sorted({*(asked or "").split(",")} - {"", ALL, *selection.sources}):
            raise SecalignError(f"--{flag} names {', '.join(others)}. Add that to --wikis.")
