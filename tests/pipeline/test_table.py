"""Everything that knows of stages takes them from the one table."""

import json
import pkgutil
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import ROOT, alignments, invoke, run

from secalign import stages
from secalign.learning.labels.translations import read_labels
from secalign.learning.model import shipped_model
from secalign.learning.ranker.examples import Joiner
from secalign.methods import METHODS
from secalign.pipeline import table
from secalign.pipeline.runner import featured, run_to
from secalign.runtime.selection import Selection
from secalign.scheduled import shared_steps
from secalign.scheduled.form import draft_request
from secalign.scheduled.step import Step, resume
from secalign.stages.stage import Stage

pytestmark = pytest.mark.cold

TOY = 'Entry("census", Scope.WIKI, ("embed",), "Count.", feeds_ranker=True, module="toy.census")'
READ_DAGS = """
import json, pkgutil, sys
from secalign.pipeline.table import STAGES, Entry, Scope
STAGES[4:4] = [{lines}]
from airflow.dag_processing.dagbag import DagBag
sys.path.insert(0, "plugins")
bag = DagBag("dags")
assert not bag.import_errors, bag.import_errors
heavy = sorted(m for m in sys.modules if m in ("pyspark", "torch", "mlflow", "secalign.stages"))
tasks = {{}}
for task in (task for dag in bag.dags.values() for task in dag.tasks):
    if step := getattr(task, "step", None):
        pkgutil.resolve_name("secalign." + step)
    assert "wait_for" not in task.task_id or task.pool == "secalign_downloads"
    tasks.setdefault(task.dag_id, {{}})[task.task_id] = sorted(task.upstream_task_ids)
from secalign.cli import main
print(json.dumps({{"heavy": heavy, "tasks": tasks, "commands": list(main.commands)}}))
"""


def read_dags(tmp_path, lines=""):
    script = [sys.executable, "-c", READ_DAGS.format(lines=lines)]
    env = {"AIRFLOW_HOME": str(tmp_path), "PYTHONPATH": str(Path(table.__file__).parents[2])}
    result = subprocess.run(script, cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def test_each_stage_is_one_module_of_one_shape_after_those_that_it_needs():
    names = [entry.name for entry in table.STAGES]
    modules = {module.name for module in pkgutil.iter_modules(stages.__path__)}
    assert modules - set(names) == set(
        "stage directions released train_comparing publishing pair_choice".split()
    )
    for number, entry in enumerate(table.STAGES):
        assert isinstance(entry.load(), Stage)
        assert set(table.named(entry.inputs)) <= set(table.STAGES[:number])


def test_the_dags_parse_without_the_pipeline_and_name_only_what_exists(tmp_path):
    found = read_dags(tmp_path)
    assert found["heavy"] == []
    tasks = {name.rpartition(".")[2] for dag in found["tasks"].values() for name in dag}
    assert tasks >= {entry.command for entry in table.STAGES}
    stages_before = {
        name: {entry.name for entry in table.STAGES} & set(before)
        for name, before in found["tasks"]["secalign_align"].items()
    }
    assert stages_before["score"] == {"place", "features"}
    assert stages_before["features"] == stages_before["hubs"] == {"embed"}


def test_a_wrong_stage_name_stops_a_dag_from_parsing(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugins")
    from secalign_airflow.operator import StageOperator

    with pytest.raises(LookupError, match="'embedd' is no stage"):
        StageOperator(task_id="embed", stage="embedd", request={})


@pytest.fixture
def add_stages(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setattr(table, "STAGES", [*table.STAGES])

    def add(*lines):
        table.STAGES[4:4] = [eval(line, vars(table)) for line in lines]

    return add


def test_a_toy_stage_that_feeds_the_ranker_takes_a_module_a_line_and_its_feature(
    context, project, tmp_path, monkeypatch, add_stages
):
    run(context(out=project / "before"), "en,fr", "es")
    add_stages(TOY)
    from toy.census import FEATURE

    hub = replace(METHODS["hub"], features=(FEATURE, *METHODS["hub"].features))
    monkeypatch.setitem(METHODS, "hub", hub)
    places = ["--workdir", project / "work"]

    def planned():
        line = ["plan", "--wikis", "en,es,fr", "--dumps", project / "dumps", "--json", *places]
        return json.loads(invoke(*line).stdout)["stages"]["census"]

    def made():
        return set(project.glob("work/artifacts/census/*/*/manifest.json"))

    assert planned() == {"cached": 0, "to_do": 3, "disk_bytes": 3702, "seconds": 0}
    assert list(run(context(), "en,fr", "es")) == ["census", "score", "topics", "export"]
    assert alignments(project / "out") == alignments(project / "before")
    assert planned()["cached"] == 3
    latest, [way, _] = made(), featured(context(), Selection.parse("en,fr", "es"))
    examples = Joiner(read_labels(project / "labels.tsv")).examples(way)
    assert examples.matrix[:, 0].min() == 1
    assert examples.scored_by(shipped_model("hub"))[examples.is_right].mean() > 0

    found = read_dags(tmp_path, TOY)
    assert "census" in found["commands"]
    for dag, task in (("secalign_align", "score"), ("secalign_train", "train")):
        assert "census" in found["tasks"][dag][task] and "embed" in found["tasks"][dag]["census"]
    request = draft_request({"sources": ["en", "fr"]}, None)
    step = Step(resume(context(snapshot="2026-10"), request, {}), request, None)
    for name in ("download", "extract", "embed", "census"):
        shared_steps.stage(step, name, ["enwiki", "frwiki"])
    assert len(made()) == 5

    shutil.rmtree(project / "work/tmp")  # this test's runs have ended
    assert "census" in invoke("clean", *places).stdout
    assert made() == latest


def test_one_stage_can_appear_twice(context, project, add_stages):
    add_stages(
        'Entry("first", Scope.WIKI, ("embed",), "", only="is_english", module="toy.census")',
        'Entry("rest", Scope.WIKI, ("embed", "first"), "", only="is_not_english",'
        ' module="toy.census")',
    )
    done = run_to(context(), Selection.parse("en,fr"), "rest")
    assert [done.context.reports[name].computed for name in ("first", "rest")] == [
        ["enwiki"],
        ["frwiki"],
    ]
    inputs = done.artifact("census", "frwiki").manifest()["inputs"]
    assert inputs["first"] == [done.artifact("census", "enwiki").key]


def test_the_oldest_run_weighs_most(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugins")
    from secalign_airflow.operator import OldestRunFirst

    ids = ["backfill__2025-01-01T00:00:00+00:00", "manual__2025-01-01T00:00:09.5+00:00_a", "mine"]
    weights = [OldestRunFirst().get_weight(SimpleNamespace(run_id=run_id)) for run_id in ids]
    assert 2**31 > weights[0] > weights[1] > weights[2]
