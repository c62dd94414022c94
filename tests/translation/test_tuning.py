import json

import pytest
from release.pin import write_untuned_translator
from support import invoke

from secalign import SecalignError, Translator
from secalign.learning.labels.translations import Labels, read_labels
from secalign.learning.registry import tracking
from secalign.pipeline.runner import run_to
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.scheduled.step import Step
from secalign.translation import scheduled_tuning
from secalign.translation.corpus import build_corpus
from secalign.translation.quality import measure
from secalign.wikitext.spelling import fold


def test_no_spelling_of_a_tested_source_is_taught(sample):
    labels = read_labels(sample / "labels.tsv")
    labels.add([(a, b, title.upper(), answer) for a, b, title, answer in labels.translations])
    corpus = build_corpus(sample / "out", "enwiki", "frwiki", labels)
    tested = set(map(fold, corpus.test))
    assert len(tested) == len(corpus.test) > 0
    assert corpus.mined and corpus.human
    assert not tested & {fold(title) for title, _ in corpus.pairs}
    unfiltered = build_corpus(sample / "out", "enwiki", "frwiki", None)
    assert tested & {fold(title) for title, _ in unfiltered.pairs}
    with pytest.raises(SecalignError, match="no labels from enwiki to frwiki"):
        build_corpus(sample / "out", "enwiki", "frwiki", Labels("empty.tsv"))


def test_any_reference_counts():
    references = [["Vie", "Biographie"], ["Histoire"], ["Climat"], ["Prix"]]
    scores = measure([["Biographie"], ["Passé", "Histoire"], ["climat"], []], references, "frwiki")
    assert (scores["exact_at_1"], scores["exact_at_5"]) == (25, 50)
    perfect = measure([answers[-1:] for answers in references], references, "frwiki")
    assert set(perfect.values()) == {100}
    assert 0 < scores["chrf"] < 100


def test_tuning_learns_is_registered_and_keeps_to_its_direction(sample, tmp_path):
    arguments = ["tune", "--from", "en", "--to", "fr", "--translator", "google-t5/t5-small"]
    arguments += ["--labels", sample / "labels.tsv", "--out", sample / "out", "--epochs", 4]
    arguments += ["--workdir", tmp_path]
    card = json.loads(invoke(*arguments, "--json").stdout)
    assert card["losses"][-1] < card["losses"][0]
    again = invoke(*arguments)
    assert "1 cached" in again.stderr
    for system in ("copy the source", "untuned, greedy", "\ntuned, 5 beams"):
        assert system in again.stdout
    with tracking.connect(load_settings(workdir=tmp_path)) as client:
        [version] = client.search_model_versions("name = 'secalign-translator-enwiki-frwiki'")
        metrics = client.get_run(version.run_id).data.metrics
    assert metrics["tuned_greedy/chrf"] == card["scores"]["tuned, greedy"]["chrf"]
    registered = Translator(version.source.removeprefix("file://"))
    assert registered.translate(["Economy"], "en", "fr")[0][0].target == "Économie"
    with pytest.raises(SecalignError, match="tuned for enwiki to frwiki"):
        registered.translate(["Economy"], "en", "de")


def test_the_dags_optional_step_tunes_a_translator(context, project):
    write_untuned_translator(project / "untuned")
    run = run_to(context(), Selection.parse("en,es,fr"), "place")
    run.labels_origin = str(project / "labels.tsv")
    form = {"translator": str(project / "untuned"), "translate_from": "en", "translate_to": "fr"}
    scheduled_tuning.tune(step := Step(run, form, project))
    assert step.note == "Translator secalign-translator-enwiki-frwiki/1"
    assert (run.outputs[-1] / "model.safetensors").exists() and not (project / "out").exists()
