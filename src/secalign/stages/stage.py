"""The shape of a stage, and the state of a run that its functions are given."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, Protocol, TypeVar

from secalign.errors import SecalignError
from secalign.learning.labels.label_sources import load_labels, verdicts_given
from secalign.learning.labels.translations import Labels
from secalign.learning.model import Model
from secalign.methods import METHODS
from secalign.methods.method import Method
from secalign.progress import log
from secalign.release.folder import Folder
from secalign.runtime import downloads
from secalign.runtime.context import Context
from secalign.runtime.encoder import encoder_id
from secalign.runtime.selection import HubPlan, Selection
from secalign.runtime.settings import Settings
from secalign.store.artifact import Artifact
from secalign.store.workdir import WikiRef
from secalign.wikimedia.snapshots import Dump

# Of the sample of real articles: a compressed dump's sections, and how titles grow with those.
SECTIONS_PER_BYTE, _TITLES_GROWTH, _SAMPLE_REACHES = 1e-3, 0.9, 100_000
# Past that many titles: as enwiki in 2017. Titles grow by the power that is the share used once.
_ENWIKI_TITLES, _ENWIKI_SECTIONS, _USED_ONCE = 1.6e6, 23e6, 0.865

Failures = dict[str, SecalignError]  # by the job's name
Given = ParamSpec("Given")
Result = TypeVar("Result")


class PendingError(SecalignError):
    """A job can't be named yet, since that takes the output of an earlier stage."""

    def __str__(self) -> str:
        return f"An earlier stage has not finished {self.args[0]}. See why, and run again."


class Output(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def is_ready(self) -> Callable[[], bool]: ...


class InFolder(NamedTuple):
    """An output that only the folder can vouch for."""

    folder: Folder
    name: str
    is_ready: Callable[[], bool]

    @property
    def path(self) -> Path:
        return self.folder.path / self.name


class Job(NamedTuple):
    name: str
    output: Output
    make: Callable[[], Any] | None = None  # what a Spark worker calls
    weight: float = 1  # its rough cost, beside the stage's other jobs
    is_left: bool = False  # as it is, which is neither this run's result nor a failure

    def made(self) -> Path:
        if self.make and not self.output.is_ready():
            self.make()
        return self.output.path


class Cost(NamedTuple):
    core_seconds: float = 0
    disk_bytes: float = 0
    waiting_seconds: float = 0  # which more cores don't shorten
    task_seconds: float = 0  # of its longest task, if that is much of the whole

    @classmethod
    def of_all(cls, costs: Sequence["Cost"]) -> "Cost":
        """Of jobs that run side by side."""
        summed = cls(*map(sum, zip(*costs, strict=True)))
        return summed._replace(task_seconds=max((one.task_seconds for one in costs), default=0))

    def seconds(self, workers: int) -> float:
        return max(self.core_seconds / workers, self.task_seconds) + self.waiting_seconds


class Size(NamedTuple):
    sections: int
    titles: int  # those that are searched
    dump_bytes: int = 0  # if it is still to be extracted
    tail: int = 0  # the other titles

    @classmethod
    def of(cls, sections: int, titles: int, settings: Settings, dump_bytes: int = 0) -> "Size":
        limit = (METHODS[settings.method].reads_outlines and settings.max_titles) or titles
        return cls(sections, min(titles, limit), dump_bytes, max(titles - limit, 0))

    @classmethod
    def of_dump(cls, compressed_bytes: int, settings: Settings) -> "Size":
        sections = int(compressed_bytes * SECTIONS_PER_BYTE)
        as_enwiki = _ENWIKI_TITLES * (sections / _ENWIKI_SECTIONS) ** _USED_ONCE
        titles = min(sections**_TITLES_GROWTH, max(as_enwiki, _SAMPLE_REACHES))
        return cls.of(sections, int(titles), settings, compressed_bytes)


class Recipe(NamedTuple):
    """What an artifact's key covers, beside the inputs that the table of stages declares."""

    version: int
    settings: dict[str, Any] | None = None
    name: str = ""  # if not that of its wikis
    # Released keys state some inputs in forms of their own: that form, and the stages in it.
    inputs: Any = None
    covers: tuple[str, ...] = ()


class Graph(Protocol):
    def has(self, run: "Run", stage: str) -> bool:
        """Whether the run's method uses it."""

    def hubs(self, run: "Run") -> list[str]:
        """Those that were chosen, or until then the candidates."""

    def artifact(self, run: "Run", stage: str, *wikis: str) -> Artifact: ...

    def ranker_inputs(self, run: "Run", *wikis: str) -> dict[str, Artifact]:
        """By stage: those of one wiki, or those of a pair."""


@dataclass(frozen=True)
class Publishing:
    """What a scheduled run asks of the stages that write results."""

    month: Folder | None = None  # which gets them first
    live: Folder | None = None  # if this run's folder only keeps a month of that one
    diffs: Path | None = None  # a folder for each replaced database's difference
    max_changed: float | None = None  # past which a file is held back
    is_one_part: bool = False  # of a run's export, whose other parts may have written something


@dataclass
class Run:
    context: Context
    selection: Selection
    graph: Graph
    dumps: dict[str, Dump] = field(default_factory=dict)  # found, and extracted or not
    refs: dict[str, WikiRef] = field(default_factory=dict)  # extracted
    labels_origin: str | None = None  # to train on
    test_labels_origin: str | None = None  # to keep out of training
    model: Model | None = None
    fetch_only: bool = False  # whether the dumps are wanted for their own sake
    renews: bool = False  # whether an earlier release's extraction is to be replaced
    hub_plan: HubPlan = field(default_factory=HubPlan)
    held: set[str] = field(default_factory=set)  # wikis that only serve as hubs in this run
    notices: list[str] = field(default_factory=list)
    outputs: list[Path] = field(default_factory=list)  # of the latest stage
    publishing: Publishing = field(default_factory=Publishing)
    published: list[tuple[Folder, str]] = field(default_factory=list)  # other files than databases
    mlflow_path: str | None = None  # of what the run has logged
    memo: dict[Any, Any] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.context.settings

    @property
    def folder(self) -> Folder:
        return Folder(self.settings.out)

    @property
    def pairs(self) -> str:
        return self.settings.pairs or self.hub_plan.pairs

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def needs_outlines(self) -> bool:
        return self.renews or self.method.reads_outlines

    @cached_property
    def encoder(self) -> str:
        return encoder_id(self.context)

    @cached_property
    def labels(self) -> Labels:
        labels = load_labels(self.context, self.labels_origin or "", self.selection.wikis)
        return labels.with_corrections(verdicts_given(self.context))

    @property
    def wanted_wikis(self) -> list[str]:
        return list(dict.fromkeys(self.selection.wikis + self.hub_plan.wikis))

    @property
    def directions(self) -> list[tuple[str, str]]:
        """Those that are scored."""
        if self.pairs == "all":
            return self.served_directions
        with_hubs = self.selection.with_hubs(self.graph.hubs(self), set(self.wikis) - self.held)
        in_full = set(map(tuple, self.hub_plan.in_full))
        return list(
            dict.fromkeys([*with_hubs, *filter(in_full.__contains__, self.served_directions)])
        )

    @property
    def served_directions(self) -> list[tuple[str, str]]:
        """Those that are answered, if only through hubs."""
        return self.selection.directions(set(self.wikis) - self.held)

    def note_published(self, *names: str) -> None:
        self.published += [(self.folder, name) for name in names]

    def notify(self, message: str) -> None:
        self.notices.append(message)
        log.warning("%s", message)

    @property
    def wikis(self) -> list[str]:
        """Those that have not dropped out."""
        return [wiki for wiki in self.wanted_wikis if wiki in self.refs or wiki in self.dumps]

    def artifact(self, stage: str, *wikis: str) -> Artifact:
        return self.graph.artifact(self, stage, *wikis)

    def ref(self, wiki: str) -> WikiRef:
        if wiki not in self.refs:
            raise PendingError(wiki)
        return self.refs[wiki]

    def extraction(self, wiki: str) -> Artifact:
        return self.context.workdir.extraction(self.ref(wiki))

    def size(self, wiki: str) -> Size:
        """A limit on titles that doesn't bite must not change any fingerprint."""
        return _size(self, wiki, wiki in self.refs)

    def require_model(self) -> Model:
        if self.model is None:
            raise PendingError("the model")
        return self.model


def once_per_run(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """For functions of a run and hashable values, which 41,820 directions would each call."""

    @wraps(function)
    def remembered(run: Run, *values: Any) -> Result:
        if (key := (function, *values)) not in run.memo:
            run.memo[key] = function(run, *values)  # type: ignore[arg-type, call-arg]
        return run.memo[key]

    return remembered  # type: ignore[return-value]


@once_per_run
def _size(run: Run, wiki: str, is_extracted: bool) -> Size:
    if not is_extracted:
        return Size.of_dump(downloads.dump_bytes(run.context, run.dumps[wiki]), run.settings)
    counts = run.extraction(wiki).manifest()["counts"]
    return Size.of(counts["sections"], counts["titles"], run.settings)


def on_spark(run: Run, jobs: Sequence[Job]) -> Failures:
    made = [(job.name, (job.make, job.weight)) for job in jobs if job.make]
    results = run.context.engine.run([task for _, task in made])
    pairs = zip(made, results, strict=True)
    return {name: result for (name, _), result in pairs if isinstance(result, SecalignError)}


@dataclass(frozen=True)
class Stage:
    """The first five take the run and the wikis of one job: none, one or two, by its scope."""

    job: Callable[..., Job]
    cost: Callable[..., Cost]
    recipe: Callable[..., Recipe] | None = None  # from which `run.artifact` names its output
    artifact: Callable[..., Artifact] | None = None  # or else that output itself
    reads: Callable[..., Sequence[str]] = lambda run, *wikis: wikis  # whose inputs a job needs
    build: Callable[[Run, Sequence[Job]], Failures] = on_spark  # the jobs that aren't ready
    conclude: Callable[[Run], None] = lambda run: None  # tells the run what later stages need
    describe: Callable[[Run], Iterable[str]] = lambda run: ()  # what its command prints
