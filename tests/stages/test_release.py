"""A folder of databases is a release, and a command changes only what it was asked to."""

import json
import shutil

import pytest
from support import alignments, invoke, query, run, titled_like

from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import LANGUAGES, sample_pages
from secalign.errors import SecalignError
from secalign.methods.hub import choice
from secalign.pipeline.runner import run_to
from secalign.runtime.selection import Selection

HEADER = "source_language,target_language,source,target,verdict\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.*") if path.is_file()}


def hubs(project, wiki, target):
    sql = "SELECT hub FROM hubs WHERE target_language = ?"
    return {hub[:2] for (hub,) in query(project / f"out/{wiki}wiki.sqlite", sql, f"{target}wiki")}


def months(path):
    return dict(query(path, "SELECT target_language, target_snapshot FROM targets"))


def damage_dump(project, wiki):
    [path] = project.glob(f"dumps/other/*/{wiki}/2026-11-01/xml/bzip2/*.bz2")
    path.write_bytes(path.read_bytes()[:-100])


@pytest.fixture
def correct(aligned, project):
    def export(rows, wikis="en,fr", **given):
        (project / "c.csv").write_text(HEADER + rows)
        context = aligned(corrections=project / "c.csv", **given)
        return run_to(context, Selection.parse(wikis), look_for_newer=False).notices

    return export


def corrected(project):
    sql = "SELECT source, target FROM answers WHERE corrected ORDER BY source, rank"
    return query(project / "out/enwiki.sqlite", sql)


def test_exporting_two_wikis_changes_only_the_verdicts_and_fetches_nothing(correct, project):
    before = alignments(project / "out")
    shutil.rmtree(project / "dumps")
    correct("en,fr,Cast,Acteurs,right", dumps=None)
    after = alignments(project / "out")
    changed = {row[:1] + row[2:4] for name in before for row in {*before[name]} ^ {*after[name]}}
    assert changed == {("Cast", "enwiki", "frwiki")}


def test_a_new_wiki_gets_the_folders_hubs_without_their_dumps(aligned, project, server):
    write_dump(project / "dumps", "gdwiki", "2026-11", sample_pages("es", 64))
    assert run(aligned(dumps=server.url), "gd,fr")["place"] == ["gdwiki"]
    assert hubs(project, "gd", "fr") == set(LANGUAGES)
    assert not [path for path, _ in server.requests if "enwiki" in path]


def test_hubs_that_would_have_to_be_downloaded_are_asked_for(aligned, project, server):
    before = contents(project / "out")
    shutil.rmtree(project / "work/artifacts/extract/ruwiki")
    with pytest.raises(SecalignError, match=r"rest on the hubs ruwiki.*add --hubs enwiki,frwiki"):
        run(aligned(dumps=server.url), "en,fr")
    assert not (project / "work/downloads").exists()
    assert run(aligned(), "en,fr") == {"extract": ["ruwiki"]}  # a local tree takes no download
    assert contents(project / "out") == before


def test_the_order_of_hubs_never_matters_and_named_ones_stay(aligned, project):
    assert run(aligned(hubs="ru,ar,ja,fr,es,en"), "fr,en") == {"hubs": ["hubs"]}
    run(aligned(hubs="ru", out=project / "named"), "en,fr")
    assert "hubs" not in run(aligned(out=project / "named"), "en,es,fr")
    assert query(project / "named/eswiki.sqlite", "SELECT DISTINCT hub FROM hubs") == [("ruwiki",)]


def test_corrections_are_kept_added_to_overridden_and_withdrawn(correct, aligned, project):
    correct("en,fr,Cast,Acteurs,right\nen,fr,Plot,Intrigue,right\nen,fr,Diet,,wrong")
    assert run(aligned(), "en,fr") == {}
    correct("en,fr,cast,Rôles,right\nen,fr,Plot,intrigue,wrong\nen,fr,Diet,Régime,right")
    expected = [("Cast", "Rôles"), ("Cast", "Acteurs"), ("Diet", "Régime")]
    assert corrected(project) == expected

    (project / "out/enwiki.sqlite").write_bytes(b"damaged")
    for language in LANGUAGES:
        write_dump(project / "dumps", f"{language}wiki", "2026-12", sample_pages(language, 64))
    run(aligned(), "en", ",".join(LANGUAGES))
    assert (corrected(project), months(project / "out/enwiki.sqlite")["frwiki"]) == (
        expected,
        "2026-12",
    )

    notices = correct("en,fr,Cast,Acteurs,withdrawn\nen,fr,Diet,,withdrawn\nen,fr,Dite,,withdrawn")
    assert corrected(project) == [("Cast", "Rôles")]
    assert notices == [f"{project / 'c.csv'}, line 4: nothing was left to withdraw."]


def test_a_damaged_file_of_kept_corrections_without_a_copy_is_named(correct, aligned, project):
    correct("en,fr,Cast,Acteurs,right")
    (project / "out/corrections/kept.json").write_text("{")
    (project / "out/.secalign/corrections-kept.copy").unlink()
    with pytest.raises(SecalignError, match=r"kept\.json is damaged"):
        run(aligned(), "en,fr")
    (project / "out/corrections/kept.json").unlink()
    assert run(aligned(), "en,fr") == {}
    assert corrected(project) == [("Cast", "Acteurs")]


def test_a_damaged_hub_leaves_the_databases_and_is_named(aligned, project):
    before = contents(project / "out")
    damage_dump(project, "ruwiki")
    with pytest.raises(SecalignError, match=r"The hub ruwiki failed.*left as they are"):
        run(aligned(), "en,fr,ru")
    assert contents(project / "out") == before
    run(aligned(force=True), "en,fr,ru")
    assert hubs(project, "en", "fr") == set(LANGUAGES) - {"ru"}


def test_tiny_dumps_of_every_usual_hub_are_refused_in_words(context, project, monkeypatch):
    monkeypatch.setattr(choice, "PREFERRED", ("enwiki",))
    monkeypatch.setattr(choice, "SMALL_HUB", "frwiki")
    for language in ("en", "fr"):
        write_dump(project / "dumps", f"{language}wiki", "2026-11", sample_pages(language, 8))
    with pytest.raises(SecalignError, match=r"makes a good hub.*has their whole dumps"):
        run(context(), "en,fr")


def test_wikis_without_a_good_hub_are_refused_with_one_to_add(context, project):
    write_dump(project / "dumps", "gdwiki", "2026-11", titled_like("ru", shift=7))
    write_dump(project / "dumps", "extwiki", "2026-11", sample_pages("es", 64))
    with pytest.raises(SecalignError, match=r"None of .* makes a good hub.*Add --hubs enwiki"):
        run(context(), "gd,ext")
    assert not (project / "out").exists()
    assert run(context(hubs="en"), "gd,ext")["export"] == ["extwiki", "gdwiki"]


@pytest.mark.parametrize("named", [None, "de,it,en"])
def test_an_empty_or_tiny_wiki_is_never_a_hub(context, project, named):
    write_dump(project / "dumps", "dewiki", "2026-11", [SamplePage("A", "No headings", 1)])
    write_dump(project / "dumps", "itwiki", "2026-11", sample_pages("es", 3))
    run(context(hubs=named), "de,it,en")
    assert hubs(project, "it", "en") == {"en"}


def test_an_older_month_for_a_new_target_rewinds_no_count(context, project):
    def counts():
        tables = ("sources", "levels", "spellings WHERE wiki = 'enwiki'")
        return [set(query(project / "out/enwiki.sqlite", f"SELECT * FROM {t}")) for t in tables]

    run(context(hubs="en"), "en", "fr")
    before = counts()
    run(context(snapshot="2026-10"), "en", "es")
    assert months(project / "out/enwiki.sqlite") == {"frwiki": "2026-11", "eswiki": "2026-10"}
    assert counts() == before


def test_an_older_month_that_is_refused_whole_fails_and_loses_no_verdict(correct, aligned, project):
    before = months(project / "out/enwiki.sqlite")
    with pytest.raises(SecalignError, match=r"Nothing was written.*corrections were applied"):
        correct("en,fr,Cast,Acteurs,right", snapshot="2026-10")
    assert months(project / "out/enwiki.sqlite") == before
    assert corrected(project) == [("Cast", "Acteurs")]


def test_a_wiki_that_shrinks_holds_back_no_other_and_clean_keeps_its_month(aligned, project):
    for language in LANGUAGES:
        pages = sample_pages(language, 3 if language == "ru" else 66)
        write_dump(project / "dumps", f"{language}wiki", "2026-12", pages)
    russian = (project / "out/ruwiki.sqlite").read_bytes()
    run(ran := aligned(), "en,fr,ru")
    assert list(ran.failures) == ["ruwiki"] and "add --force" in str(ran.failures["ruwiki"])
    found = months(project / "out/enwiki.sqlite")
    assert (found["frwiki"], found["ruwiki"]) == ("2026-12", "2026-11")
    assert hubs(project, "en", "fr") == set(LANGUAGES)
    assert (project / "out/ruwiki.sqlite").read_bytes() == russian

    registry = [project / "work" / name for name in ("mlflow.db", "mlartifacts/1/model.txt")]
    for path in registry:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    shutil.rmtree(project / "work/tmp")  # this test's runs have ended
    assert "ruwiki/2026-11" in invoke("clean", "--workdir", project / "work").stderr
    assert all(path.exists() for path in registry)
    for path in registry:
        path.unlink()
    shutil.rmtree(project / "dumps")
    offline = aligned(dumps=None, snapshot="2026-11")
    run_to(offline, Selection.parse("ru,ja"), look_for_newer=False)
    assert not any(report.computed or report.failed for report in offline.reports.values())


def test_a_target_with_far_fewer_answers_is_kept_while_the_others_are_written(context, project):
    run(context(method="published"), "en", "fr,es")
    write_dump(project / "dumps", "frwiki", "2026-12", sample_pages("fr", 1))
    write_dump(project / "dumps", "eswiki", "2026-12", sample_pages("es", 66))
    shutil.rmtree(project / "work/artifacts/extract/frwiki")  # so only the database can tell
    run(ran := context(method="published"), "en", "fr,es")
    assert "only its other targets were written" in str(ran.failures["enwiki"])
    assert months(project / "out/enwiki.sqlite") == {"frwiki": "2026-11", "eswiki": "2026-12"}


def test_a_truncated_manifest_certifies_no_edited_database(aligned, project):
    manifest, before = project / "out/manifest.json", alignments(project / "out")
    whole = manifest.read_text()
    manifest.write_text(whole[:200])
    query(project / "out/enwiki.sqlite", "UPDATE _targets SET title = 'Mine'")
    notices = run_to(aligned(), Selection.parse(LANGUAGES)).notices
    assert "manifest.json was damaged" in notices[0] and "damaged or edited" in notices[1]
    assert alignments(project / "out") == before
    assert json.loads(manifest.read_text()).keys() == json.loads(whole).keys()

    manifest.write_text(whole[:200])
    shutil.rmtree(project / "out/.secalign")
    with pytest.raises(SecalignError, match=r"manifest\.json is damaged"):
        run(aligned(), "en,fr")
    manifest.unlink()
    assert run(aligned(force=True), "en,fr")["export"] == ["enwiki", "frwiki"]
