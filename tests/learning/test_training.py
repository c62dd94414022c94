import json
import os
import shutil

import pytest
from support import invoke, query, run

from secalign.errors import SecalignError
from secalign.learning.model import Model, shipped_model
from secalign.learning.registry import tracking, versions
from secalign.methods import METHODS
from secalign.pipeline.runner import featured, run_to
from secalign.runtime.selection import Selection

WIKIS = "en,es,fr"


def test_training_is_recorded_registered_used_and_then_evaluated(context, project):
    import mlflow

    trained = context(method="published")
    run(trained, WIKIS, labels=project / "labels.tsv")
    version = "SELECT value FROM metadata WHERE key = 'model_version'"
    assert query(project / "out/enwiki.sqlite", version) == [("secalign-published/1",)]
    with tracking.connect(trained.settings) as client:
        logged = client.get_run(client.get_model_version("secalign-published", "1").run_id)
        files = {file.path for file in client.list_artifacts(logged.info.run_id)}
    assert {"importance_gain.png", "importance_split.png", "pairs.json", "pairs.png"} <= files
    assert {"labels_fingerprint", "features_fingerprint", "encoder"} <= set(logged.data.params)
    assert logged.data.metrics["reachable_p_at_5"] > 0.9
    assert "MLFLOW_TRACKING_URI" not in os.environ
    flavoured = mlflow.pyfunc.load_model("models:/secalign-published/1")
    assert flavoured.metadata.signature.inputs.input_names() == METHODS["published"].feature_names
    assert not [
        path
        for path in (project / "work/mlartifacts").rglob("*")
        if path.suffix in (".pkl", ".skops")
    ]

    options = ["--wikis", WIKIS, "--dumps", project / "dumps", "--workdir", project / "work"]
    options += ["--model", "1", "--method", "published"]
    refused = invoke("evaluate", *options, "--labels", project / "labels.tsv")
    assert "leaves nothing to test" in refused.stderr
    result = json.loads(invoke("evaluate", *options, "--json").stdout)
    assert result["scores"]["enwiki-eswiki"]["published_2022_p_at_5"] == 0.970
    assert result["scores"]["all"]["open"]["sources"] > 30
    assert "P@5 in 2022" in invoke("evaluate", *options).stdout
    with tracking.connect(trained.settings) as client:
        evaluations = client.search_runs([logged.info.experiment_id], "tags.kind = 'evaluation'")
    assert (
        evaluations[0].data.metrics["open_p_at_1"]
        == result["scores"]["all"]["open"]["p_at_1"]["value"]
    )

    assert versions.resolve_model(trained, None).version.startswith("shipped")
    with tracking.connect(trained.settings) as client:
        client.set_registered_model_alias("secalign-published", "champion", "1")
    assert versions.resolve_model(trained, None).version == "secalign-published/1"


def test_too_few_labels_are_refused_with_the_reasons(context, project):
    lines = ["source_language,target_language,source,target", "en,fr,History,Histoire"]
    lines += ["en,fr,Nonsense,Histoire", "en,fr,Plot,Absent", "de,fr,Leben,Vie"]
    (project / "few.csv").write_text("\n".join(lines))
    with pytest.raises(SecalignError, match=r"few\.csv has 1 source.*3 labels matched nothing"):
        run(context(method="published"), "en,fr", labels=project / "few.csv")


@pytest.mark.parametrize("method", METHODS)
def test_a_shipped_model_matches_its_method(method):
    model = shipped_model(method)
    assert model.booster.feature_name() == METHODS[method].ranking_names
    assert set(model.all_features) == set(METHODS[method].feature_names)
    assert model.card["encoder"] == "sentence-transformers/LaBSE"


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("model.json", '"format": 1', '"format": 3', "newer secalign"),
        ("model.txt", "link_sum link_mean", "link_mean link_sum", "damaged"),
        ("model.json", "{", "", "not a model"),
    ],
)
def test_an_unusable_model_is_refused(tmp_path, name, old, new, cause):
    shutil.copytree(shipped_model("published").folder, tmp_path / "model")
    path = tmp_path / "model" / name
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(SecalignError, match=cause):
        Model(tmp_path / "model", "x").card  # noqa: B018


def test_the_hub_method_trains_is_tested_against_cx_and_becomes_champion(context, project):
    run(context(), WIKIS, labels=project / "labels.tsv")
    options = ["--wikis", WIKIS, "--dumps", project / "dumps", "--workdir", project / "work"]
    result = json.loads(invoke("evaluate", *options, "--model", 1, "--json").stdout)
    assert (result["method"], result["left_out"] > 0) == ("hub", True)
    assert result["scores"]["all"]["open"]["p_at_5"]["value"] > 0.9
    assert "secalign-hub/1 promoted" in invoke("models", "promote", 1, *options).stdout
    assert "shipped-hub" in invoke("models", "compare", 1, "shipped", *options).stdout
    assert_mlflow_gives_the_exported_probability(context, project)

    (project / "labels.tsv").unlink()
    retrained = invoke("models", "retrain", "champion", *options[2:])
    assert "Model secalign-hub/1, cross-validated" in retrained.stdout  # the same data, so cached


def assert_mlflow_gives_the_exported_probability(context, project):
    import mlflow
    import pandas as pd

    with tracking.connect(context().settings) as client:
        loaded = mlflow.pyfunc.load_model(
            client.get_model_version_download_uri("secalign-hub", "1")
        )
        logged = client.get_run(client.get_model_version("secalign-hub", "1").run_id)
    assert logged.data.params["placing.dimensions"] == "128"
    way = next(
        way for way in featured(context(), Selection.parse(WIKIS)) if str(way) == "enwiki-frwiki"
    )
    source, target = way.wikis()
    rows = way.candidates(source, target)
    frame = pd.DataFrame(way.method.matrix(rows, source, target), columns=way.method.feature_names)
    predicted = loaded.predict(frame.assign(source=rows["source"].astype("int64")))
    titles = zip(
        source.titles["title"][rows["source"]], target.titles["title"][rows["target"]], strict=True
    )
    by_titles = dict(zip(titles, predicted, strict=True))
    sql = "SELECT source, target, probability FROM alignments WHERE target_language = 'frwiki'"
    exported = [row for row in query(project / "out/enwiki.sqlite", sql) if row[:2] in by_titles]
    assert len(exported) > 40
    assert [by_titles[row[:2]] for row in exported] == pytest.approx(
        [row[2] for row in exported], abs=1e-5
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_model_survives_gits_change_of_line_ends(tmp_path, method):
    shipped = shipped_model(method)
    for path in shipped.folder.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    cloned = Model(tmp_path, "")
    assert cloned.card == shipped.card  # reading the card verifies the checksum
    assert cloned.booster.model_to_string() == shipped.booster.model_to_string()


def test_what_was_deleted_in_mlflow_is_registered_anew(context, project):
    def train():
        done = run_to(context(method="published"), Selection.parse(WIKIS), "train", labels)
        with tracking.connect(done.settings) as client:
            version = client.get_model_version("secalign-published", done.model.version[-1])
            return int(version.version), client.get_run(version.run_id).info

    labels, settings = str(project / "labels.tsv"), context().settings
    assert train()[0] == train()[0] == 1
    with tracking.connect(settings) as client:
        client.delete_model_version("secalign-published", "1")
    number, logged = train()
    assert number == 2
    with tracking.connect(settings) as client:
        client.delete_experiment(logged.experiment_id)
    options = ["--wikis", WIKIS, "--dumps", project / "dumps", "--workdir", project / "work"]
    assert invoke("evaluate", *options, "--model", 2, "--method", "published").exit_code == 0
    assert train()[1].lifecycle_stage == "active"


def test_new_weights_for_comparing_leave_the_scores_as_they_are(context, project):
    shipped_model("hub").copy_to(folder := project / "refitted")
    card = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(card | {"comparing": "another digest"}))
    assert "score" not in run(context(model=str(folder)), "en,fr")
    (folder / "model.json").write_text(json.dumps(card | {"calibration": [2, 0]}))
    assert "score" in run(context(model=str(folder)), "en,fr")
