"""The second promise: what users stored with a release opens, whole."""

import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support import alignments, invoke, query, run

from secalign import Alignments, SecalignError, Translator
from secalign.compare.folder_weights import weights_in
from secalign.learning.registry import tracking, versions
from secalign.pipeline.runner import run_to
from secalign.release.folder import Folder
from secalign.release.gap_lists import read_gaps
from secalign.release.reporting import read_report
from secalign.runtime.selection import Selection

WIKIS = "en,es,fr"
OUT = "out-published"
ASKED = ("Clima", "es"), ("External links", "en")
TABLES = "matches/enwiki-frwiki", "contents/frwiki"
DOCUMENTED = ("alignments", "titles", "metadata", "targets", "sources", "evidence", "articles")


def columns(path, table):
    return [row[1] for row in query(path, f"PRAGMA table_info({table})")]


def test_a_work_directory_is_found_cached(released, bare_context):
    is_mended = query(f"{OUT}/enwiki.sqlite", "PRAGMA user_version") == [(2,)]
    computed = run(bare_context(method="published", out=Path(OUT)), WIKIS)
    assert list(computed) == ["export"] * is_mended


@pytest.mark.parametrize("lost", [(), ("score", "features", "embed")])
def test_it_exports_the_same_rows_offline_with_its_champion(released, bare_context, lost):
    for folder in ("dumps", "work/resolved", *(f"work/artifacts/{stage}" for stage in lost)):
        shutil.rmtree(folder)
    context = bare_context(method="published", dumps=None, out=Path("again"))
    done = run_to(context, Selection.parse(WIKIS), "export", look_for_newer=False)
    assert done.model.version == "secalign-published/1"
    now, then = alignments(Path("again")), alignments(Path(OUT))
    assert now.keys() == then.keys()
    for name in then:
        assert [row[:4] + row[5:] for row in now[name]] == [row[:4] + row[5:] for row in then[name]]
        assert [row[4] for row in now[name]] == pytest.approx([r[4] for r in then[name]], abs=1e-4)
    assert not Path("work/encoder.log").exists()


def test_the_documented_tables_answer_the_same_sql(released, bare_context):
    run(bare_context(method="published", out=Path("again")), WIKIS)
    for table in DOCUMENTED:
        names = columns(f"{OUT}/enwiki.sqlite", table)
        assert columns("again/enwiki.sqlite", table)[: len(names)] == names
        sql = f"SELECT {', '.join(names)} FROM {table}"
        now, then = (set(query(f"{out}/enwiki.sqlite", sql)) for out in ("again", OUT))
        if table == "metadata":
            then = {row for row in then if row[0] != "secalign_version"}
        assert now >= then != set(), table


def test_exporting_into_an_old_folder_keeps_its_other_targets(released, bare_context):
    def spanish(table):
        names = ", ".join(old_columns[table])
        sql = f"SELECT {names} FROM {table} WHERE target_language = 'eswiki'"
        return sorted(query("out/enwiki.sqlite", sql))

    tables = ("alignments", "evidence", "targets")
    [(old_method,)] = query("out/enwiki.sqlite", "SELECT DISTINCT method FROM targets")
    old_columns = {table: columns("out/enwiki.sqlite", table) for table in tables}
    before = list(map(spanish, tables))
    assert run(bare_context(method="published"), "en", "fr") == {"export": ["enwiki"]}
    assert list(map(spanish, tables)) == before
    methods = query("out/enwiki.sqlite", "SELECT target_language, method FROM targets ORDER BY 1")
    assert methods == [("eswiki", old_method), ("frwiki", "published")]


def test_a_registered_model_comes_out_of_its_registry(released, bare_context):
    for folder in ("work/artifacts/model", "work/resolved"):
        shutil.rmtree(folder)
    model = versions.usable_model(bare_context(method="published"), "champion")
    assert model.booster.feature_name() == model.method.feature_names
    listed = json.loads(invoke("models", "list", "--json").stdout)
    assert [row["aliases"] for row in listed if row["method"] == "published"] == ["champion"]
    for path in Path("work/mlartifacts").rglob("MLmodel"):
        for module in re.findall(r"loader_module: (secalign\S+)", path.read_text()):
            assert import_module(module)._load_pyfunc


def test_a_tuned_translator_keeps_to_its_direction(released):
    assert len(Translator("translator").translate(["History"], "en", "fr", beams=1)) == 1
    with pytest.raises(SecalignError, match="tuned for enwiki to frwiki"):
        Translator("translator").translate(["History"], "en", "es")


@pytest.mark.parametrize("released", ["6c1204d"], indirect=True)
def test_extract_renews_an_old_extraction_or_says_that_it_needs_the_dump(released, bare_context):
    english = Selection(["enwiki"], [])
    run_to(without := bare_context(dumps="out"), english, "extract")
    assert "so this needs the dump again" in str(without.failures["enwiki"])
    assert run_to(bare_context(), english, "extract").context.reports["extract"].computed
    assert run(bare_context(method="published"), WIKIS)["embed"] == ["enwiki"]
    assert run(bare_context(method="hub"), WIKIS)["extract"] == ["eswiki", "frwiki"]


@pytest.mark.parametrize("released", ["6c1204d", "f1e89c6"], indirect=True)
def test_what_was_stored_with_the_extended_method_stays_whole(released, bare_context):
    listed = json.loads(invoke("models", "list", "--json").stdout)
    [version] = [row for row in listed if row["method"] == "extended"]
    assert version["aliases"] == "champion" and version["open_p_at_1"] > 0.5
    [folder] = Path("work/artifacts/train/extended").iterdir()
    refused = invoke("export", "--wikis", WIKIS, "--model", folder).stderr
    assert "was removed" in refused and "newer" not in refused

    shutil.rmtree("work/tmp", ignore_errors=True)
    assert invoke("clean").exit_code == 0
    assert Path(folder, "model.txt").exists()
    left = [path.read_text() for path in Path("work/artifacts/features").rglob("manifest.json")]
    assert left and not [text for text in left if '"extended"' in text]
    assert (
        len(list(Path("work/artifacts/score/enwiki/frwiki").iterdir()))
        == 1 + Path("out-hub").exists()
    )
    assert Alignments("out").explain("Economy", "en", "fr")[0].alignment.target == "Économie"
    with tracking.connect(bare_context().settings) as client:
        import mlflow

        source = client.get_model_version_download_uri("secalign-extended", "1")
        assert mlflow.lightgbm.load_model(source).num_trees() > 0


@pytest.mark.parametrize("released", ["f1e89c6"], indirect=True)
def test_a_hub_folder_keeps_its_hubs_corrections_gaps_and_other_targets(released, bare_context):
    def stored(table, where="1"):
        names = ", ".join(old_columns[table])
        return set(query("out-hub/enwiki.sqlite", f"SELECT {names} FROM {table} WHERE {where}"))

    whole = ("hubs", "corrections", "sources", "levels", "articles")
    by_target = ("answers", "evidence", "via", "targets")
    old_columns = {t: columns("out-hub/enwiki.sqlite", t) for t in (*whole, *by_target)}
    wanted = [*zip(whole), *((table, "target_language = 'eswiki'") for table in by_target)]
    before = [stored(*one) for one in wanted]
    assert run(bare_context(out="out-hub"), "en", "fr").keys() == {
        "hubs",
        "place",
        "score",
        "topics",
        "export",
    }
    assert [stored(*one) for one in wanted] == before and all(before)
    first = Alignments("out-hub").lookup("External links", "en", "fr")[0]
    assert (first.target, first.corrected) == ("Sur la Toile", True)
    assert stored("targets", "model_version != 'secalign-hub/1'") == set()
    assert read_gaps(Folder(Path("out-hub")), "enwiki", "frwiki").snapshots["enwiki"] == "2026-11"


@pytest.mark.parametrize("released", ["f1e89c6"], indirect=True)
def test_a_hub_model_of_format_1_still_scores(released, bare_context, caplog):
    shutil.rmtree("work/artifacts/model")
    done = run_to(bare_context(out="again"), Selection.parse(WIKIS), "export")
    assert (done.model.version, done.model.card["format"]) == ("secalign-hub/1", 1)
    assert "is of an earlier release" in caplog.text
    sql = """SELECT source, target, probability FROM alignments
             WHERE rank = 1 AND target_language = 'eswiki'
             AND source != 'Diet'"""  # which was corrected in the released folder
    now, then = (sorted(query(f"{out}/enwiki.sqlite", sql)) for out in ("again", "out-hub"))
    assert [row[:2] for row in now] == [row[:2] for row in then]
    assert [row[2] for row in now] == pytest.approx([row[2] for row in then], abs=0.05)


@pytest.mark.parametrize("released", ["4ef4d35"], indirect=True)
def test_topics_verdicts_lists_and_tables_open_and_outlast_a_run(released, bare_context):
    def stored():
        with Alignments("out-hub") as folder:
            [topic] = folder.topics("Clima", "es")
            firsts = [folder.lookup(*asked, "fr")[0] for asked in ASKED]
            covered = folder.coverage("Q2", "en").articles
        tables = (pq.read_table(f"out-hub/{name}.parquet").num_rows for name in TABLES)
        assert all(tables) and covered
        assert read_gaps(Folder(Path("out-hub")), "all", "frwiki").snapshots["frwiki"] == "2026-11"
        verdicts = {
            wiki: one["verdict"] for wiki, one in read_report(Folder(Path("out-hub"))).items()
        }
        return topic.id, [(one.target, one.corrected) for one in firsts], verdicts

    before = stored()
    assert before[1] == [("Le temps", True), ("Sur la Toile", True)]
    assert run(bare_context(out="out-hub"), WIKIS).keys().isdisjoint(["extract", "embed"])
    assert stored() == before
    assert weights_in(Folder(Path("out"))).tokens.directions.shape[0] == 8


@pytest.mark.parametrize("released", ["f1e89c6", "4ef4d35"], indirect=True)
def test_a_withdrawal_restores_the_suggestions_of_a_saved_list(released):
    folder = Folder(Path("out-hub"))
    pair = "enwiki", "frwiki"
    gap = next(one for one in read_gaps(folder, *pair).gaps if one.suggestion and not one.corrected)
    for verdict, expected in (("wrong", None), ("withdrawn", gap.suggestion)):
        header = "source_language,target_language,source,target,verdict"
        Path("c.csv").write_text(f"{header}\nen,fr,{gap.section},,{verdict}")
        invoke("correct", "c.csv", "--out", folder.path)
        rows = read_gaps(folder, *pair).gaps
        assert {
            one.suggestion for one in rows if (one.item, one.section) == (gap.item, gap.section)
        } == {expected}


@pytest.mark.parametrize("released", ["4ef4d35"], indirect=True)
def test_text_that_was_kept_without_page_ids_says_how_to_get_them(released):
    line = "match", "--from", "en", "--to", "fr", "--out", "out-hub", "--save", "m.parquet"
    told = invoke(*line).stderr
    folders = re.findall(r"without page ids. For those, delete (\S+) and", told)
    assert len(folders) == 2
    for folder in folders:
        shutil.rmtree(folder)
    invoke(*line, "--dumps", "dumps")
    assert all(pq.read_table("m.parquet")["target_page_id"].to_pylist())
