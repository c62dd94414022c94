"""`--pairs hubs`."""

import json
from dataclasses import astuple

import pyarrow.parquet as pq
import pytest
from support import invoke, query, run

from secalign import Alignments
from secalign.demo.dumps import write_dump
from secalign.demo.sample import sample_pages
from secalign.errors import SecalignError


@pytest.fixture
def few(context, project):
    done = run(context(hubs="en", pairs="hubs"), "en,es,fr")
    assert done["score"] == ["enwiki-eswiki", "enwiki-frwiki", "eswiki-enwiki", "frwiki-enwiki"]
    return project / "out"


def test_other_pairs_are_answered_through_the_hub_and_say_so(few, context, project):
    assert query(few / "frwiki.sqlite", "SELECT target_language FROM targets") == [("enwiki",)]
    with Alignments(few) as alignments:
        assert alignments.targets("fr") == ["enwiki", "eswiki"]
        firsts = [one for one in alignments.lookup("climat", "fr") if one.rank == 1]
        assert [(one.target, one.through_hubs) for one in firsts] == [
            ("Climate", False),
            ("Clima", True),
        ]
        compared = alignments.compare("==Histoire==\n==Climat==", "==Historia==", "fr", "es")
    assert compared.through_hubs
    assert [(s.target, s.suggestion) for s in compared.sections] == [
        ("Historia", None),
        (None, "Clima"),
    ]
    assert (
        "Clima  (" in invoke("lookup", "Climat", "--from", "fr", "--to", "es", "--out", few).stdout
    )
    invoke("export", "--format", "parquet", "--out", few, "--to", project / "all.parquet")
    rows = pq.read_table(project / "all.parquet").to_pylist()
    indirect = {(r["source_language"], r["target_language"]) for r in rows if r["through_hubs"]}
    assert indirect == {("eswiki", "frwiki"), ("frwiki", "eswiki")}
    assert (
        "gaps frwiki-eswiki"
        in run(context(hubs="en", pairs="hubs", gaps_from="fr"), "en,es,fr", to=None)["gaps"]
    )


def test_a_pair_is_added_later_without_redoing_anything(few, context):
    assert run(context(), "fr", "es") == {"score": ["frwiki-eswiki"], "export": ["frwiki"]}
    assert not Alignments(few).lookup("Climat", "fr", "es")[0].through_hubs


def test_a_verdict_on_a_pair_has_that_pair_stored(few, context, project):
    said = "source_language,target_language,source,target,verdict\nfr,es,Climat,Tiempo,right"
    (project / "said.csv").write_text(said)
    run(context(pairs="hubs", corrections=project / "said.csv"), "en,es,fr")
    assert Alignments(few).lookup("Climat", "fr", "es")[0].target == "Tiempo"


def test_plan_shows_both_costs_and_the_published_method_is_refused(context, project):
    places = "--dumps", project / "dumps", "--workdir", project / "new", "--out", project / "out"
    shown = json.loads(
        invoke("plan", "--wikis", "en,es,fr", "--hubs", "en", "--json", *places).stdout
    )
    every, few = shown["pairs"]["all"], shown["pairs"]["hubs"]
    assert (every["directions"], few["directions"]) == (6, 4)
    assert few["disk_bytes"] < every["disk_bytes"]
    with pytest.raises(SecalignError, match="has no hubs"):
        context(method="published", pairs="hubs")


def stored(out, wiki="frwiki"):
    return dict(
        query(out / f"{wiki}.sqlite", "SELECT target_language, source_snapshot FROM targets")
    )


def test_the_folder_keeps_to_its_choice_and_renews_the_pairs_that_were_asked_for(context, project):
    out = project / "out"
    run(context(hubs="en", pairs="hubs", snapshot="2026-10"), "en,es,fr,ru")
    run(context(snapshot="2026-10"), "fr", "es")
    run(context(), "en,es,fr,ru")
    assert stored(out) == {"enwiki": "2026-11", "eswiki": "2026-11"}
    assert stored(out, "eswiki") == {"enwiki": "2026-11"}


def test_a_pair_that_is_no_longer_renewed_is_dropped(context, project, caplog):
    run(context(hubs="en", snapshot="2026-10"), "en,es,fr")
    run(context(pairs="hubs", snapshot="2026-10"), "en,es,fr")
    assert stored(project / "out").keys() == {"enwiki", "eswiki"}
    run(context(), "en,es,fr")
    assert stored(project / "out") == {"enwiki": "2026-11"} and "frwiki-eswiki" in caplog.text
    assert Alignments(project / "out").lookup("Climat", "fr", "es")[0].through_hubs


def test_a_conversion_gives_every_title_what_lookup_gives(context, project):
    run(context(hubs="en,ru,ja", pairs="hubs"), "en,es,fr,ru,ja")
    said = "fr,es,Climat,Clima,wrong\nen,es,Economy,Dinero,right,topic\nfr,es,Distribution,,wrong"
    (project / "c.csv").write_text(
        f"source_language,target_language,source,target,verdict,scope\n{said}"
    )
    invoke("correct", project / "c.csv", "--out", (out := project / "out"))
    line = "--out", out, "--to", project / "rows", "--wikis", "fr", "--targets", "es"
    invoke("export", "--format", "parquet", *line)
    rows = [tuple(row.values()) for row in pq.read_table(project / "rows").to_pylist()]
    with Alignments(out) as folder:
        titles = query(out / "frwiki.sqlite", "SELECT title FROM sources")
        found = [one for (title,) in titles for one in folder.lookup(title, "fr", "es")]
    assert len(rows) > 30 and ("Économie", "Dinero") in [row[:2] for row in rows]
    assert sorted(rows) == sorted((*astuple(one)[:6], one.corrected, True) for one in found)


def test_an_untranslated_title_is_not_shipped_through_the_hubs(context, project):
    pages = [p._replace(text=p.text.replace("Климат", "Climate")) for p in sample_pages("ru", 64)]
    write_dump(project / "dumps", "ruwiki", "2026-11", pages)
    run(context(hubs="en,es", pairs="hubs"), "en,es,fr,ru", to=None)
    assert "untranslated" in Alignments(project / "out").lookup("Climat", "fr", "ru")[0].doubts[0]
    invoke("export", "--format", "cxserver", "--out", project / "out", "--to", project / "cx.db")
    sql = "SELECT target_title FROM titles WHERE source_language = 'fr' AND target_language = 'ru'"
    offered = query(project / "cx.db", sql)
    assert ("Экономика",) in offered and ("Climate",) not in offered


@pytest.mark.parametrize("name", ["topics/topics.sqlite", "enwiki.sqlite"])
@pytest.mark.parametrize("content", [None, b"damaged"])
def test_a_conversion_refuses_to_do_without_the_topics_or_a_hub(few, project, name, content):
    (few / name).unlink()
    if content:
        (few / name).write_bytes(content)
    result = invoke(
        "export", "--format", "tsv", "--out", few, "--to", project / "x", "--wikis", "fr"
    )
    assert result.exit_code == 1 and name in result.stderr and not (project / "x").exists()


def stored_targets(path):
    return [wiki for (wiki,) in query(path, "SELECT target_language FROM targets ORDER BY 1")]


def test_a_pair_that_is_taken_back_goes_in_the_same_month(few, context):
    run(context(), "es,fr")
    run(context(pairs="hubs"), "es,fr")
    assert stored_targets(few / "frwiki.sqlite") == ["enwiki"]


def test_a_pair_goes_even_if_its_wikis_are_renewed_by_different_runs(context, project, caplog):
    run(context(hubs="en", snapshot="2026-10"), "en,es,fr")
    run(context(pairs="hubs"), "en,es")
    assert stored_targets(project / "out/eswiki.sqlite") == ["enwiki"]
    assert Alignments(project / "out").lookup("Clima", "es", "fr")[0].through_hubs
    assert "no longer rates" not in caplog.text


def test_a_missing_hub_is_still_refused_after_a_correction(few, project):
    (few / "enwiki.sqlite").unlink()
    (project / "c.csv").write_text(
        "source_language,target_language,source,target,verdict\nfr,en,Climat,Sky,wrong"
    )
    invoke("correct", project / "c.csv", "--out", few)
    result = invoke("export", "--format", "tsv", "--out", few, "--to", project / "all.tsv")
    assert "enwiki.sqlite is missing" in result.stderr
