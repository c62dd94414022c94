"""A verdict holds everywhere at once, and can always be taken back."""

import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import alignments, command, invoke, query, run

from benchmarks.mirrors import read_pages
from secalign import Alignments
from secalign.demo.dumps import write_dump
from secalign.release import database_writer
from secalign.release.folder import TOPICS, Folder
from secalign.release.reporting import read_report
from secalign.release.verdict_log import KEPT
from secalign.runtime.downloads import find_dumps

HEADER = "source_language,target_language,source,target,verdict,scope,time\n"
CLIMATE = {"en": "Climate", "es": "Clima", "ru": "Климат"}
TABLES = "answers evidence via targets sources corrections".split()


@pytest.fixture
def correct(tmp_path):
    def apply(*rows, out=tmp_path / "out", status=0):
        (tmp_path / "c.csv").write_text(HEADER + "\n".join(rows))
        result = invoke("correct", tmp_path / "c.csv", "--out", out)
        assert result.exit_code == status, result.stderr
        return result.stderr

    return apply


def firsts(out, target="fr"):
    """Of Climate from three wikis, on which lookup and SQL agree."""
    sql = "SELECT target FROM alignments WHERE source = ? AND target_language = ? AND rank = 1"
    with Alignments(out) as folder:
        found = {folder.lookup(title, wiki, target)[0].target for wiki, title in CLIMATE.items()}
    for wiki, title in CLIMATE.items():
        assert query(out / f"{wiki}wiki.sqlite", sql, title, f"{target}wiki")[0][0] in found
    return found


def tables(out):
    found = {
        (p.name, t): query(p, f"SELECT * FROM {t}") for p in out.glob("*.sqlite") for t in TABLES
    }
    return found | {
        t: query(out / TOPICS, f"SELECT * FROM {t}") for t in ("titles", "names", "topics")
    }


def test_it_needs_no_extra_and_no_work_directory(out, tmp_path):
    (tmp_path / "c.csv").write_text(f"{HEADER}en,fr,Climate,Météo,right,topic")
    script = "from secalign.cli import *; main(standalone_mode=False); print(*sys.modules)"
    done = command("correct", "c.csv", program=("-c", script), cwd=tmp_path)
    assert "Databases that changed: 6" in done.stdout
    extras = "pyspark torch mlflow lightgbm pydantic_settings scipy tqdm psutil pandas".split()
    assert set(extras).isdisjoint(done.stdout.split())
    assert not (tmp_path / "work").exists() and firsts(out) == {"Météo"}


def test_withdrawing_everything_restores_every_table(out, correct):
    before, report = tables(out), read_report(Folder(out))
    rows = ["en,fr,Climate,Météo,{},topic", "es,ja,Economía,経済,{},topic", "en,ru,Cast,,{}"]
    rows += ["en,fr,Early life,Enfance,{}", "en,fr,Economy,Histoire,{},meaning"]
    correct(*map(str.format, rows, ["right", "wrong", "wrong", "right", "right"]))
    assert sum(before[key] != rows for key, rows in tables(out).items()) > 20
    correct(*(row.format("withdrawn") for row in rows))
    assert (tables(out), read_report(Folder(out))) == (before, report)


def test_a_topics_name_is_gone_everywhere_after_an_export_of_two_wikis(
    out, correct, aligned, project
):
    correct("en,fr,Climate,Météo,right,topic")
    (project / "c.csv").write_text(f"{HEADER}en,fr,Climate,Météo,withdrawn,topic")
    run(aligned(corrections=project / "c.csv"), "en,fr")
    assert firsts(out) == {"Climat"}


def test_a_topic_is_withdrawn_by_any_of_its_titles_and_a_typo_is_reported(out, correct):
    correct("en,fr,Climate,Météo,right,topic")
    for typo in ("Climate,Métoé", "Cilmate,Météo"):
        assert "line 2: nothing was left to withdraw" in correct(f"en,fr,{typo},withdrawn,topic")
    assert firsts(out) == {"Météo"}
    assert "withdraw" not in correct("ru,fr,Климат,météo,withdrawn,topic")
    assert firsts(out) == {"Climat"}


def test_rows_that_disagree_about_a_topic_are_refused_or_settled_by_their_times(out, correct):
    rows = "en,fr,Climate,Météo,right,topic,", "es,fr,Clima,Météo,wrong,topic,"
    assert "lines 2 and 3 disagree" in correct(*rows, status=1)
    assert not (out / KEPT).exists()
    correct(f"{rows[0]}2026-11-02", f"{rows[1]}2026-11-01")
    assert firsts(out) == {"Météo"}
    assert "line 2: a newer verdict stands" in correct(f"{rows[1]}2026-11-01 12:00")
    assert firsts(out) == {"Météo"}
    correct(rows[1])
    assert firsts(out) == {"Climat"}


def test_an_old_file_given_again_brings_nothing_back(out, correct):
    old = "en,fr,Climate,Météo,right,topic,2026-11-01T10:00:00.000Z"
    correct(old)
    correct("en,fr,Climate,Météo,withdrawn,topic")
    assert correct(old) == "" and firsts(out) == {"Climat"}


@pytest.mark.parametrize(
    "time",
    ["2026-11-23T14:05:00Z", "2026-11-23 15:05+01:00", "23.11.2026 14:05", "11/23/26 2:05 PM"],
)
def test_times_as_spreadsheets_write_them(out, correct, time):
    correct(f"en,fr,Climate,Météo,right,,{time}")
    assert "2026-11-23T14:05:00.000Z" in (out / KEPT).read_text()


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        ("03/11/2026", "more than one day"),
        ("14:05", "more than one day"),
        ("soon", "is no time"),
        (f"{datetime.now(UTC) + timedelta(days=9):%Y-%m-%d}", "still to come"),
    ],
)
def test_a_time_that_is_unclear_is_refused(out, correct, time, cause):
    said = correct(f"en,fr,Climate,Météo,right,,{time}", status=1)
    assert "line 2" in said and cause in said


@pytest.mark.parametrize("typed", ["Climât", "== Climât ==", "[[Climât]]", "'''Climât'''"])
def test_a_name_is_as_typed_but_without_markup(out, correct, typed):
    correct(f"en,fr,Climate,{typed},right,topic")
    assert firsts(out) == {"Climât"}


def test_a_titles_meaning_does_not_name_its_topic(out, correct):
    correct("en,fr,Climate,Temps du pays,right,meaning")
    with Alignments(out) as folder:
        assert folder.lookup("Temps du pays", "fr", "es")[0].target == "Clima"
        assert folder.topics("Temps du pays", "fr")[0].names["frwiki"] == "Climat"
        assert firsts(out) == {"Climat"}
        correct("en,fr,Economy,Temps du pays,right,meaning")
        assert [one.target for one in folder.lookup("Temps du pays", "fr", "es")] == ["Economía"]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("{")])
def test_a_speakers_hold_outlasts_the_loss_of_the_log(out, correct, harm):
    sample = read_report(Folder(out))["frwiki"]["sample"][:20]
    correct(*(f"en,fr,{row['source']},{row['target']},wrong" for row in sample))
    whole = (out / KEPT).read_bytes()
    harm(out / KEPT)
    assert "restored from its copy" in correct()
    assert (out / KEPT).read_bytes() == whole
    assert read_report(Folder(out))["frwiki"]["verdict"] == "hold"


def test_a_correction_that_was_stopped_is_not_converted_but_completed(
    out, correct, monkeypatch, tmp_path
):
    follow = database_writer.follow_log
    with monkeypatch.context() as patch:
        patch.setattr(
            database_writer,
            "follow_log",
            lambda f, wiki, *rest: (wiki < "es" and follow(f, wiki, *rest)) or sys.exit(1),
        )
        correct("en,fr,Climate,Météo,right,topic", status=1)
    line = "export", "--format", "tsv", "--out", out, "--to", tmp_path / "rows.tsv"
    assert "lacks some of the folder's verdicts" in invoke(*line).stderr
    correct()
    assert invoke(*line).exit_code == 0 and firsts(out) == {"Météo"}


def test_a_damaged_database_is_named_and_holds_back_no_other(out, correct):
    query(out / "jawiki.sqlite", "UPDATE _targets SET title = 'Mine'")
    assert "jawiki.sqlite is damaged" in correct("en,fr,Climate,Météo,right,topic", status=1)
    assert firsts(out) == {"Météo"} and Folder(out).is_altered("jawiki.sqlite")


def test_each_releases_folder_takes_a_correction_and_a_new_month(released, correct, bare_context):
    for out in filter(Path.exists, map(Path, ("out", "out-published", "out-hub"))):
        before = alignments(out)
        correct("en,fr,History,Le passé,right", out=out)
        assert Alignments(out).lookup("History", "en", "fr")[0].target == "Le passé"
        correct("en,fr,History,Le passé,withdrawn", out=out)
        for name, rows in alignments(out).items():
            assert rows == [(*r[:4], pytest.approx(r[4], abs=1e-6), r[5]) for r in before[name]]
    correct("en,fr,History,Le passé,right", out=out)
    shutil.rmtree("work/resolved", ignore_errors=True)
    for wiki in ("enwiki", "eswiki", "frwiki"):
        [dump] = find_dumps(bare_context(), [wiki])
        write_dump(Path("dumps"), wiki, "2026-12", list(read_pages(dump)))
    run(ran := bare_context(out=out, method=out.name.removeprefix("out-")), "en,es,fr")
    assert not ran.failures and Folder(out).entry("enwiki.sqlite")["snapshots"] == ["2026-12"]
    assert Alignments(out).lookup("History", "en", "fr")[0].target == "Le passé"


@pytest.mark.parametrize("released", ["f1e89c6", "4ef4d35"], indirect=True)
def test_rows_that_a_release_overwrote_come_back_with_the_export_that_is_named(
    released, correct, bare_context
):
    out = Path("out-hub")
    said = correct("en,fr,Cast,Distribution,withdrawn", "en,fr,External links,,withdrawn", out=out)
    assert "secalign export --wikis enwiki --targets frwiki" in said
    sql = (
        "SELECT target FROM alignments WHERE source = ? AND target_language = 'frwiki' AND rank = 1"
    )
    assert query(out / "enwiki.sqlite", sql, "External links") == [("Liens externes",)]
    run(bare_context(out=out), "en", "fr")
    assert query(out / "enwiki.sqlite", sql, "Cast") == [("Distribution",)]
    assert Alignments(out).lookup("Diet", "en", "es") == []


@pytest.mark.parametrize("released", ["4ef4d35"], indirect=True)
def test_a_verdict_that_a_release_left_to_a_later_export_holds_at_once(released, tmp_path):
    path = Path("out-hub/eswiki.sqlite")
    query(path, "DELETE FROM corrections")
    query(path, "DELETE FROM _rows WHERE corrected")
    assert Alignments("out-hub").lookup("Clima", "es", "fr")[0].target == "Le temps"
    invoke("export", "--format", "tsv", "--out", "out-hub", "--to", "rows.tsv", "--wikis", "es")
    assert "Clima\tLe temps\teswiki\tfrwiki\t1.0\t1" in Path("rows.tsv").read_text()


def topic_names(out, title):
    with Alignments(out) as folder:
        return folder.topics(title, "en")[0].names["frwiki"]


def test_a_verdict_stays_with_the_topic_that_its_title_had_then(out, correct):
    correct("en,es,Climate,Tiempo,right,topic")
    correct("es,fr,Tiempo,Météo,right,topic")
    correct("en,es,Economy,Tiempo,right,meaning")
    assert (topic_names(out, "Climate"), topic_names(out, "Economy")) == ("Météo", "Économie")
    correct("es,fr,Tiempo,Météo,withdrawn,topic")
    assert topic_names(out, "Climate") == "Climat"


def test_a_title_that_a_speaker_moved_names_its_new_topic(out, correct):
    correct("en,es,Climate,Economía,right,topic")
    correct("es,fr,Economía,Météo,right,topic")
    assert (topic_names(out, "Climate"), topic_names(out, "Economy")) == ("Météo", "Économie")
    correct("en,es,History,Historia,wrong,topic")
    assert "'Historia' has no topic" in correct("es,fr,Historia,Passé,right,topic")


def test_a_row_without_a_time_takes_its_title_back_and_says_when_it_was_overruled(out, correct):
    row = "en,es,Climate,Clima,right,topic"
    for one in (row, "en,es,Economy,Clima,right,meaning", row):
        correct(one)
    assert Alignments(out).topics("Clima", "es")[0].names["enwiki"] == "Climate"
    correct("en,es,Climate,Clima,withdrawn,topic")
    assert "line 2: this was given before and overruled" in correct(row)
    assert "overruled" not in correct(row)


@pytest.mark.parametrize(
    "rows",
    [
        ["en,es,Climate,Obras,right,meaning", "en,es,Economy,Obras,right,meaning"],
        [f"en,es,Climate,Obras,{said},,2026-11-01 14:05" for said in ("right", "withdrawn")],
    ],
)
def test_two_meanings_or_a_withdrawal_at_the_same_time_are_refused(out, correct, rows):
    assert "lines 2 and 3 disagree" in correct(*rows, status=1)


def test_rows_on_topics_that_match_nothing_are_named(out, correct):
    said = correct("en,es,Climate,Cilma,wrong,topic", "en,de,Climate,Klima,right,topic")
    assert "line 2 matched nothing" in said and "line 3 is kept until dewiki" in said


def test_a_log_that_was_changed_is_restored_from_its_copy(out, correct):
    correct("en,fr,Climate,Météo,right,topic")
    (out / KEPT).write_text((out / KEPT).read_text().replace("Météo", "Métro"))
    assert "restored from its copy" in correct("en,fr,Cast,Acteurs,right")
    assert firsts(out) == {"Météo"}


def test_without_the_topics_their_verdicts_are_not_undone(out, correct, aligned):
    correct("en,fr,Climate,Météo,right,topic")
    (out / TOPICS).unlink()
    assert "topics.sqlite" in correct("en,fr,Cast,Acteurs,right", status=1)
    assert firsts(out) == {"Météo"}
    run(aligned(), "en,es,fr,ru,ja,ar")
    assert firsts(out) == {"Météo"}
