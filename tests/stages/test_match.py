import re
import shutil

import duckdb
import pyarrow.parquet as pq
import pytest
from support import ROOT, invoke, run

from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.errors import SecalignError
from secalign.pipeline.runner import run_to
from secalign.runtime.selection import Selection
from secalign.stages import extract, match
from secalign.store.wikitexts import Wikitexts

TEXTS = {
    "en": "Lead é\n== History ==\n[[File:Quay.jpg|thumb|A quay]] [[File:Icon.png|16px]] "
    "[[File:Both.jpg|thumb]]\n=== Climate ===\n[[File:Snow.jpg|thumb]] Words that say nothing.",
    "fr": "[[Fichier:Both.jpg]]\n== Histoire ==\nDes mots.",
}
THUMBNAIL = {"placement": "thumbnail", "wikis": 1}


@pytest.fixture
def matched(context, project):
    for language, text in TEXTS.items():
        pages = [*sample_pages(language, 64), SamplePage(f"Town {language}", text, 5000)]
        write_dump(project / "dumps", f"{language}wiki", "2026-11", pages)
    return run(context(match_from="en"), "en,fr", to=None)


def rows_of(path):
    return [row for row in pq.read_table(path).to_pylist() if row["item"] == "Q5000"]


def test_a_run_writes_both_tables_once(matched, context, project):
    assert (matched["match"], matched["contents"]) == (
        ["match enwiki-frwiki"],
        ["enwiki", "frwiki"],
    )
    history, climate = rows_of(project / "out/matches/enwiki-frwiki.parquet")
    assert (history["source_article"], history["target_article"]) == ("Town en", "Town fr")
    assert (history["target_heading"], history["state"]) == ("Histoire", "present")
    assert history["source_topic"] == history["target_topic"] is not None
    assert history["images"] == [{"name": "Quay.jpg", "caption": "A quay"} | THUMBNAIL]
    assert climate["images"] == [{"name": "Snow.jpg", "caption": None} | THUMBNAIL]
    assert TEXTS["en"].encode()[climate["source_start"] :].startswith(b"=== Climate")
    assert (climate["source_level"], climate["source_section"]) == (3, "History")
    listed = rows_of(project / "out/contents/enwiki.parquet")
    assert [(r["heading"], r["position"], r["parent"], r["topic"]) for r in listed] == [
        ("History", 1, None, history["source_topic"]),
        ("Climate", 2, 1, climate["source_topic"]),
    ]
    assert run(context(match_from="en"), "en,fr", to=None) == {}
    with pytest.raises(SecalignError, match="--match-from names eswiki"):
        run(context(match_from="es"), "en,fr", to=None)


def test_the_commands_need_no_dump_and_many_tasks_give_the_same_rows(
    matched, context, project, monkeypatch
):
    whole = pq.read_table(project / "out/matches/enwiki-frwiki.parquet")
    shutil.rmtree(project / "work/artifacts/match")
    monkeypatch.setattr(match, "ARTICLES_PER_TASK", 20)
    assert "match" in run(context(match_from="en"), "en,fr", to=None)
    shutil.rmtree(project / "dumps")
    places = (
        "--workdir",
        project / "work",
        "--out",
        project / "out",
        "--save",
        project / "t.parquet",
    )
    assert invoke("match", "--from", "en", "--to", "fr", *places).exit_code == 0
    assert pq.read_table(project / "t.parquet") == whole
    assert invoke("contents", "--wiki", "fr", *places).exit_code == 0
    assert [row["heading"] for row in rows_of(project / "t.parquet")] == ["Histoire"]


@pytest.mark.cold
def test_a_large_dumps_text_is_read_only_when_it_is_asked_for(context, project, monkeypatch):
    monkeypatch.setattr(extract, "KEPT_TEXT_BYTES", 1)
    run_to(context(), Selection(["enwiki"], []), "extract")
    assert not (project / "work/artifacts/read").exists()
    [folder] = run_to(context(), Selection(["enwiki"], []), "read").outputs
    page = next(page for page in sample_pages("en", 64) if page.text)
    assert Wikitexts(folder).article(page.item) == (page.title, page.text)


def test_the_manuals_query_suggests_images_that_wikimedias_tool_takes(
    context, project, monkeypatch
):
    def article(titles, *bodies):
        return "".join(
            f"== {t} ==\n{body}\n{'Words 1204. ' * 30}\n"
            for t, body in zip(titles.split(), bodies, strict=True)
        )

    quay, mill = "[[File:Old quay.jpg|thumb|A quay]]", "[[File:Mill.jpg|thumb|A mill]]"
    others = "[[File:Own.jpg|thumb]] [[File:Bare.jpg]]\n<gallery>\nRow.jpg|A row\n</gallery>"
    others += "\n{|\n|[[File:Cell.jpg|thumb]]\n|}"
    texts = {
        "en": article("Economy History", mill, quay + others),
        "es": article("Economía Historia", mill + "[[File:Own.jpg|thumb]]", quay),
        "fr": "=Rubrique a=\n" + article("Économie Histoire", "[[File:Flag.png|16px]]", ""),
    }
    for language, text in texts.items():
        pages = [*sample_pages(language, 64), SamplePage("Town", text, 5000)]
        write_dump(project / "dumps", f"{language}wiki", "2026-11", pages)
    run(context(match_from="en"), "en,es,fr", to=None)
    economy, history = rows_of(project / "out/matches/enwiki-frwiki.parquet")
    assert (economy["target_images"], history["target_images"]) == (1, 0)
    assert [(one["placement"], one["wikis"]) for one in history["images"]] == [
        *(("thumbnail", 2), ("thumbnail", 1), ("inline", 1), ("gallery", 1), ("table", 1))
    ]
    monkeypatch.chdir(project)
    sql = re.search(r"```sql\n(.*?)```", (ROOT / "docs/sections.md").read_text(), re.S)[1]
    [suggestion] = duckdb.sql(sql.replace("gdwiki", "frwiki")).fetchall()
    page_id = len(sample_pages("fr", 64)) + 1
    assert suggestion[:5] == (page_id, 2, "Histoire", "Old_quay.jpg", "A quay")
