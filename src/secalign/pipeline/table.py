"""The stages, in order. Runs, plans, cleaning, the commands and the DAGs all derive from this.

It imports no stage, so that the command line's help and the parsing of DAGs stay quick.
"""

from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from secalign.stages.stage import Stage


class Scope(Enum):
    """What a stage has one job for."""

    DUMP = auto()  # a wiki, before it is extracted
    WIKI = auto()
    PAIR = auto()  # two wikis, in alphabetical order
    DIRECTION = auto()  # a source and a target
    RUN = auto()


@dataclass(frozen=True)
class Entry:
    name: str  # also of its folder of artifacts, and so a part of their keys
    scope: Scope
    after: tuple[str, ...]
    summary: str  # its command's help
    settings: str = ""  # the flags that it adds to those of the stages before it
    methods: tuple[str, ...] = ()  # the only ones that use it
    needs_labels: bool = False
    one_task: bool = False  # a scheduler must not split it
    writes_results: bool = False  # into --out rather than the work directory
    called: str = ""  # its command and task, if not its name
    package: str = "secalign.stages"

    @property
    def command(self) -> str:
        return self.called or self.name

    def is_used_by(self, method: str) -> bool:
        return not self.methods or method in self.methods

    def load(self) -> "Stage":
        return import_module(f"{self.package}.{self.name}").STAGE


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
        "embed",
        Scope.WIKI,
        ("extract",),
        "Embed the titles that have no vector yet.",
        "encoder max-titles method",
        one_task=True,
    ),
    Entry(
        "profiles",
        Scope.WIKI,
        ("extract",),
        "Profile each title's links and spelling, for the extended method.",
        methods=("extended",),
    ),
    Entry(
        "hubs",
        Scope.RUN,
        ("embed",),
        "Choose the hubs, and show how well the encoder serves each.",
        "hubs out",
        methods=("hub",),
    ),
    Entry(
        "place",
        Scope.WIKI,
        ("hubs",),
        "Place each wiki's titles in the hubs' space.",
        methods=("hub",),
    ),
    Entry(
        "features",
        Scope.PAIR,
        ("embed", "profiles", "place"),
        "Compute all that a model needs for each pair of wikis.",
        "pool-titles",
        methods=("published", "extended"),
    ),
    Entry(
        "train",
        Scope.RUN,
        ("features",),
        "Train a model, cross-validate it, and register it in MLflow.",
        "tracking-uri corrections",
        needs_labels=True,
    ),
    Entry(
        "score",
        Scope.DIRECTION,
        ("features", "train"),
        "Rank each source title's candidates with a model.",
        "model top floor out",
    ),
    Entry(
        "export",
        Scope.DIRECTION,
        ("score",),
        "Write the databases of --wikis, or convert those in --out to another format.",
        "out",
        writes_results=True,
    ),
]


def entry(name: str) -> Entry:
    for found in STAGES:
        if found.name == name:
            return found
    raise LookupError(f"{name!r} is no stage. There are: {', '.join(e.name for e in STAGES)}.")


def leading_to(goal: str | None) -> list[Entry]:
    """A stage with all that it depends on, in order. Without a goal, every stage."""
    wanted = {entry(goal).name} if goal else {found.name for found in STAGES}
    for found in reversed(STAGES):
        if found.name in wanted:
            wanted.update(found.after)
    return [found for found in STAGES if found.name in wanted]


def settings_for(goal: str | None) -> list[str]:
    return list(dict.fromkeys(flag for e in leading_to(goal) for flag in e.settings.split()))
