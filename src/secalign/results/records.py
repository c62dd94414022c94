"""What a lookup returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Alignment:
    source: str  # the title that was matched, which may differ from the one asked for
    target: str
    source_language: str
    target_language: str
    probability: float
    rank: int
    level: int | None = None  # of the heading at which the target wiki usually puts its title
    pattern: str | None = None  # the known title, if the answer is that one's with other numbers


@dataclass(frozen=True)
class GeneratedTitle:
    """Written by a translation model. The target wiki may never have used it."""

    source: str
    target: str
    source_language: str
    target_language: str
    score: float  # a length-normalised log-probability, not comparable with `probability`
    rank: int
    generated: bool = True


@dataclass(frozen=True)
class Example:
    item: str  # like Q42
    title: str | None  # in the source wiki


@dataclass(frozen=True)
class HubTitle:
    wiki: str
    title: str


@dataclass(frozen=True)
class Evidence:
    alignment: Alignment
    co_occurrences: int  # how often the two sections stand in articles on the same subject
    examples: tuple[Example, ...]
    link_overlap: float  # mean Jaccard index over those occasions
    similarity: float  # cosine of the titles' vectors
    drivers: dict[str, float]  # the log-odds that each kind of evidence adds to the score
    via: tuple[HubTitle, ...] = ()  # hub titles that both titles match


@dataclass(frozen=True)
class SectionMatch:
    """A section of the source article: `target` if the other article has it, else `suggestion`."""

    source: str
    target: str | None
    suggestion: str | None
    probability: float | None  # None if the two titles are simply the same, or nothing is known
    generated: bool = False  # whether a translator wrote the suggestion
    pattern: str | None = None  # as in `Alignment`


@dataclass(frozen=True)
class Comparison:
    sections: tuple[SectionMatch, ...]
    only_in_target: tuple[str, ...]

    @property
    def missing(self) -> tuple[SectionMatch, ...]:
        return tuple(section for section in self.sections if section.target is None)
