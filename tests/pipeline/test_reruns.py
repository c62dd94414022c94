"""A run does exactly the work that is missing."""

import shutil

import pytest
from support import WITHOUT_SPARK, alignments, command, query, run

from secalign.demo.dumps import write_dump
from secalign.demo.sample import sample_pages

EN_FR = ["enwiki-frwiki", "frwiki-enwiki"]


def test_an_unchanged_rerun_starts_neither_spark_nor_torch(context, project):
    run(context(method="published"), "en,fr,es", labels=project / "labels.tsv", to=None)
    arguments = ["run", "--wikis", "en,fr,es", "--dumps", "dumps", "--labels", "labels.tsv"]
    rerun = command(*arguments, "--method", "published", python=["-X", "importtime"], cwd=project)
    imported = {line.rpartition("|")[2].strip() for line in rerun.stderr.splitlines()}
    assert rerun.returncode == 0
    assert "secalign.pipeline.runner" in imported
    assert not imported & {"pyspark", "torch", "lightgbm", "mlflow"}
    assert "Embedding" not in rerun.stderr


@pytest.mark.cold
def test_adding_a_wiki_computes_only_its_own_work_and_its_pairs(context):
    run(context(method="published"), "en,fr")
    computed = run(context(method="published"), "en,fr,ja")
    assert computed["extract"] == computed["embed"] == ["jawiki"]
    assert computed["features"] == ["enwiki-jawiki", "frwiki-jawiki"]
    assert computed["score"] == ["enwiki-jawiki", "frwiki-jawiki", "jawiki-enwiki", "jawiki-frwiki"]


def test_a_changed_dump_redoes_what_depends_on_it_and_a_touched_one_nothing(context, project):
    run(context(method="published"), "en", "fr,es")
    for path in (project / "dumps").rglob("*.bz2"):
        path.touch()
    assert run(context(method="published"), "en", "fr,es") == {}
    write_dump(project / "dumps", "frwiki", "2026-11", sample_pages("fr", 70))
    assert run(context(method="published"), "en", "fr,es") == {
        "extract": ["frwiki"],
        "embed": ["frwiki"],
        "features": ["enwiki-frwiki"],
        "score": ["enwiki-frwiki"],
        "export": ["enwiki"],
    }


@pytest.mark.cold
def test_a_changed_setting_redoes_what_depends_on_it(context, project):
    run(context(), "en,fr")
    assert run(context(top=2), "en,fr") == {
        "score": EN_FR,
        "topics": ["topics"],
        "export": ["enwiki", "frwiki"],
    }
    assert query(project / "out/enwiki.sqlite", "SELECT max(rank) FROM alignments") == [(2,)]
    assert run(context(top=2, max_titles=5000), "en,fr") == {}
    assert list(run(context(top=2, floor=0.5), "en,fr")) == ["score", "topics", "export"]
    assert (
        query(project / "out/enwiki.sqlite", "SELECT min(probability) FROM alignments")[0][0] >= 0.5
    )
    every_title = query(project / "out/enwiki.sqlite", "SELECT title FROM sources ORDER BY 1")
    redone = run(context(max_titles=25), "en,fr")
    assert set(redone) == {"embed", "hubs", "place", "score", "topics", "export"}
    assert len(every_title) > 25  # those past the limit are the tail, and stay known
    assert (
        query(project / "out/enwiki.sqlite", "SELECT title FROM sources ORDER BY 1") == every_title
    )


@pytest.mark.cold
@pytest.mark.encodes
def test_a_new_month_embeds_only_new_titles(context, project):
    run(context(), "en,fr")
    pages = sample_pages("fr", 64)
    pages[-1] = pages[-1]._replace(text=pages[-1].text + "\n== Rayonnement ==")
    write_dump(project / "dumps", "frwiki", "2026-12", pages)
    run(context(), "en,fr")
    manifests = (project / "work/artifacts/embed/frwiki").glob("*/manifest.json")
    assert sorted('"embedded": 1\n' in path.read_text() for path in manifests) == [False, True]


def test_later_stages_need_phase_one_only(context, project, sample):
    run(context(), "en,fr")
    expected = alignments(project / "out")
    for folder in ("dumps", "out", "work/artifacts/place", "work/artifacts/score"):
        shutil.rmtree(project / folder)
    result = command("export", "--wikis", "en,fr", program=WITHOUT_SPARK, cwd=project)
    assert result.returncode == 0, result.stderr
    assert alignments(project / "out") == expected
