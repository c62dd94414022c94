"""The stages, in order. Runs, plans, cleaning, the commands and the DAGs all derive from this.

It imports no stage, so that the command line's help and the parsing of DAGs stay quick.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from typing import Any


class Scope(Enum):
    """What a stage has one job for."""

    DUMP = auto()  # a wiki, before it is extracted
    WIKI = auto()
    PAIR = auto()  # two wikis, in alphabetical order
    DIRECTION = auto()  # a source and a target
    RUN = auto()


RANKER = "the ranker's inputs"  # as an input or a goal: every stage with `feeds_ranker`


@dataclass(frozen=True)
class Entry:
    name: str
    scope: Scope
    inputs: tuple[str, ...]  # the entries whose outputs it reads; keys and DAG edges follow these
    summary: str  # its command's help
    settings: str = ""  # the flags that it adds to those of the stages before it
    methods: tuple[str, ...] = ()  # the only ones that use it
    feeds_ranker: bool = False  # candidates or features are read from it
    when: str = ""  # what a run must be given to have it: labels, or a setting
    only: str = ""  # a function of its module, which says whether a job is this entry's
    one_task: bool = False  # a scheduler must not split it
    writes_results: bool = False  # into --out rather than the work directory
    called: str = ""  # its command and task, if not its name
    module: str = ""  # if not secalign.stages.<name>; two entries may share one

    @property
    def command(self) -> str:
        return self.called or self.name

    @property
    def stage(self) -> str:
        """The name of its module and of its folder of artifacts, and so a part of their keys."""
        return self.module.rpartition(".")[2] or self.name

    def is_used_by(self, method: str | None) -> bool:
        return not self.methods or not method or method in self.methods

    def load(self, name: str = "STAGE") -> Any:
        return getattr(import_module(self.module or f"secalign.stages.{self.name}"), name)


STAGES = [
    Entry(
        "download",
        Scope.DUMP,
        (),
        "Download and verify the wikis' dumps.",
        "workdir dumps dumps-other snapshot contact skip-disk-check",
        called="fetch",
    ),
    Entry(
        "extract",
        Scope.DUMP,
        ("download",),
        "Extract each wiki's sections and links.",
        "delete-dumps content-table item-table spark-master memory-gb",
    ),
    Entry(
        "read",
        Scope.WIKI,
        ("extract",),
        "Keep each wiki's wikitext, for match and gaps.",
        when="match_from",
        one_task=True,
    ),
    Entry(
        "embed",
        Scope.WIKI,
        ("extract",),
        "Embed the titles that have no vector yet.",
        "encoder max-titles method",
        one_task=True,
    ),
    Entry(
        "hubs",
        Scope.RUN,
        ("embed",),
        "Choose the hubs, and show how well each is read.",
        "hubs out",
        methods=("hub",),
    ),
    Entry(
        "place",
        Scope.WIKI,
        ("embed", "hubs"),
        "Place each wiki's titles in the hubs' space.",
        methods=("hub",),
        feeds_ranker=True,
    ),
    Entry(
        "features",
        Scope.PAIR,
        ("embed",),
        "Compute all that a model needs for each pair of wikis.",
        methods=("published",),
        feeds_ranker=True,
    ),
    Entry(
        "train",
        Scope.RUN,
        (RANKER,),
        "Train a model, and register it in MLflow.",
        "tracking-uri corrections translated",
        when="labels",
    ),
    Entry(
        "score",
        Scope.DIRECTION,
        (RANKER, "train"),
        "Rank each source title's candidates with a model.",
        "model pairs top floor",
    ),
    Entry(
        "topics",
        Scope.RUN,
        (RANKER, "score"),
        "Cluster the titles that name one subject in all wikis.",
        "out",
        methods=("hub",),
        writes_results=True,
        called="cluster",
    ),
    Entry(
        "export",
        Scope.DIRECTION,
        ("score", "topics"),
        "Write the databases, or convert them, as for cxserver.",
        "out",
        writes_results=True,
    ),
    Entry(
        "tokens",
        Scope.RUN,
        ("export",),
        "Write the token vectors with which articles are compared.",
        writes_results=True,
    ),
    Entry(
        "report",
        Scope.RUN,
        ("score", "export"),
        "Say of each wiki whether to ship, check or hold it.",
        methods=("hub",),
        writes_results=True,
    ),
    Entry(
        "match",
        Scope.DIRECTION,
        ("read", "export", "tokens"),
        "Pair the sections of all articles that two wikis share.",
        "match-from",
        when="match_from",
        only="is_asked_for",
        one_task=True,
        writes_results=True,
    ),
    Entry(
        "contents",
        Scope.WIKI,
        ("extract", "topics", "export"),
        "Write a wiki's sections with their topics, as Parquet.",
        methods=("hub",),
        when="match_from",
        only="is_aligned",
        one_task=True,
        writes_results=True,
    ),
    Entry(
        "gaps",
        Scope.DIRECTION,
        ("extract", "export", "tokens"),
        "List the sections most worth translating into a wiki.",
        "gaps-from",
        when="gaps_from",
        only="is_asked_for",
        writes_results=True,
    ),
]


def entry(name: str) -> Entry:
    for found in STAGES:
        if found.name == name:
            return found
    raise LookupError(f"{name!r} is no stage. There are: {', '.join(e.name for e in STAGES)}.")


def named(names: Iterable[str], method: str | None = None) -> list[Entry]:
    """The entries that these inputs stand for: under one method, or under any."""
    rankers = [found for found in STAGES if found.feeds_ranker]
    found = (one for name in names for one in (rankers if name == RANKER else [entry(name)]))
    return [one for one in found if one.is_used_by(method)]


def leading_to(goal: str | None, method: str | None = None) -> list[Entry]:
    """A stage with all that it depends on, in order. Without a goal, every stage."""
    wanted = set(named([goal] if goal else [found.name for found in STAGES], method))
    for found in reversed(STAGES):
        if found in wanted:
            wanted.update(named(found.inputs, method))
    return [found for found in STAGES if found in wanted]


def settings_for(goal: str | None) -> list[str]:
    return list(dict.fromkeys(flag for e in leading_to(goal) for flag in e.settings.split()))
