"""Everything that knows of stages takes them from the one table."""

import json
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import ROOT, invoke, run

from secalign import stages
from secalign.pipeline import table
from secalign.pipeline.scheduled import common
from secalign.pipeline.scheduled.form import draft_request
from secalign.pipeline.scheduled.step import Step, resume
from secalign.stages.stage import Stage

TOY = 'Entry("census", Scope.WIKI, ("extract",), "Count shared titles.", package="toy")'
READ_DAGS = """
import json, pkgutil, sys
from secalign.pipeline.table import STAGES, Entry, Scope
STAGES[2:2] = [{lines}]
from airflow.dag_processing.dagbag import DagBag
sys.path.insert(0, "plugins")
bag = DagBag("dags")
assert not bag.import_errors, bag.import_errors
heavy = sorted(m for m in sys.modules if m in ("pyspark", "torch", "mlflow", "secalign.stages"))
tasks = {{}}
for task in (task for dag in bag.dags.values() for task in dag.tasks):
    if step := getattr(task, "step", None):
        pkgutil.resolve_name("secalign.pipeline.scheduled." + step)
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
    assert modules - set(names) == {"stage", "directions", "release"}
    for number, entry in enumerate(table.STAGES):
        assert isinstance(entry.load(), Stage)
        assert set(entry.after) <= set(names[:number])


def test_the_dags_parse_without_the_pipeline_and_name_only_what_exists(tmp_path):
    found = read_dags(tmp_path)
    assert found["heavy"] == []
    tasks = {name.rpartition(".")[2] for dag in found["tasks"].values() for name in dag}
    assert tasks >= {entry.command for entry in table.STAGES}


def test_a_wrong_stage_name_stops_a_dag_from_parsing(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugins")
    from secalign_airflow.operator import StageOperator

    with pytest.raises(LookupError, match="'embedd' is no stage"):
        StageOperator(task_id="embed", stage="embedd", request={})


def test_a_toy_stage_takes_one_module_and_one_line(context, project, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setattr(table, "STAGES", [*table.STAGES])
    table.STAGES.insert(2, eval(TOY, vars(table)))
    places = ["--workdir", project / "work"]

    def planned():
        line = ["plan", "--wikis", "en,fr", "--dumps", project / "dumps", "--json", *places]
        return json.loads(invoke(*line).stdout)["stages"]["census"]

    def made():
        return list(project.glob("work/artifacts/census/*/*/manifest.json"))

    assert planned() == {"cached": 0, "to_do": 2, "disk_bytes": 2468, "seconds": 0}
    assert run(context(), "en,fr")["census"] == ["enwiki", "frwiki"]
    assert planned()["cached"] == 2
    latest = made()
    assert all(json.loads(path.read_bytes())["counts"]["shared"] >= 3 for path in latest)

    found = read_dags(tmp_path, TOY)
    assert "census" in found["commands"]
    assert "census" in found["tasks"]["secalign_align"]["embed"]
    request = draft_request({"sources": ["en", "fr"]}, None)
    step = Step(resume(context(snapshot="2026-10"), request, {}), request, None)
    for name in ("download", "extract", "census"):
        common.stage(step, name, ["enwiki", "frwiki"])
    assert len(made()) == 4

    shutil.rmtree(project / "work/tmp")  # this test's runs have ended
    assert "census" in invoke("clean", *places).stdout
    assert set(made()) == set(latest)


def test_the_oldest_run_weighs_most(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugins")
    from secalign_airflow.operator import OldestRunFirst

    ids = ["backfill__2025-01-01T00:00:00+00:00", "manual__2025-01-01T00:00:09.5+00:00_a", "mine"]
    weights = [OldestRunFirst().get_weight(SimpleNamespace(run_id=run_id)) for run_id in ids]
    assert 2**31 > weights[0] > weights[1] > weights[2]
