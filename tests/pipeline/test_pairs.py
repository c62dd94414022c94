"""`--pairs hubs`."""

import json

import pyarrow.parquet as pq
import pytest
from support import invoke, query, run

from secalign import Alignments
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
