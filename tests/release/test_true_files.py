"""Every file says what it is true of. What no longer is true is renewed, marked or withdrawn."""

import json
import shutil

import pytest
from support import invoke, query, run

from secalign import Alignments
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.release.folder import TOKENS, Folder
from secalign.release.gap_lists import read_gaps
from secalign.release.reporting import read_report

MATCHES, CONTENTS, GAPS = FILES = (
    "matches/enwiki-frwiki.parquet",
    "contents/frwiki.parquet",
    "gaps/enwiki-frwiki.json",
)
HEADER = "source_language,target_language,source,target,verdict,scope\n"
EVERYTHING = {"match_from": "en", "gaps_from": "en"}


@pytest.fixture
def folder(project):
    return Folder(project / "out")


def shipped(project):
    line = "--format", "cxserver", "--out", project / "out", "--to", project / "cx.db"
    assert invoke("export", *line).exit_code == 0
    return {code for (code,) in query(project / "cx.db", "SELECT target_language FROM titles")}


@pytest.fixture
def held(context, project):
    """frwiki loses two fifths of its articles."""
    run(context(snapshot="2026-10"), "en,es,fr,ru", to=None)
    write_dump(project / "dumps", "frwiki", "2026-11", sample_pages("fr", 40))
    run(context(), "en,es,fr,ru", to=None)
    assert shipped(project) == {"en", "es", "ru"}


def test_a_hold_lasts_until_no_row_of_the_broken_dump_is_left(held, context, project, folder):
    write_dump(project / "dumps", "frwiki", "2026-11", sample_pages("fr", 64))
    run(context(), "en,fr", to=None)
    assert "fr" not in shipped(project)
    assert "Its rows with eswiki, ruwiki" in read_report(folder)["frwiki"]["reasons"][-1]
    run(context(), "en,es,fr,ru", to=None)
    assert "fr" in shipped(project)


def test_a_hold_outlasts_its_report_and_a_run_that_stops_before_the_next(held, context, project):
    report = project / "out/report/report.json"
    report.write_bytes(report.read_bytes()[:900])
    assert "fr" not in shipped(project)
    shutil.rmtree(report.parent)
    assert "fr" not in shipped(project)
    write_dump(project / "dumps", "frwiki", "2026-12", sample_pages("fr", 39))
    run(context(), "en,es,fr,ru")
    assert "fr" not in shipped(project) and report.exists()
    for path in (report, Folder(project / "out").copy_of("report/report.json")):
        path.unlink()
    line = "--format", "cxserver", "--out", project / "out", "--to", project / "cx.db"
    assert "has no report" in invoke("export", *line).stderr


def test_the_report_vouches_for_no_other_model(context, folder):
    run(context(), "en,es,fr", to=None)
    run(context(method="published"), "en,fr", to=None)
    entry = read_report(folder)["frwiki"]
    assert entry["verdict"] == "check" and "shipped-published" in entry["reasons"][-1]
    run(context(method="published"), "en,es,fr", to=None)
    assert "has no report on its rows" in invoke("report", "--out", folder.path).stderr


def test_the_report_lists_no_settled_title_as_doubtful(out, tmp_path):
    stored = json.loads((path := out / "report/report.json").read_bytes())
    stored["measured"]["frwiki"][0]["doubtful"] = [
        {"source": title, "target": "A", "probability": 0.3, "uses": 1}
        for title in ("Climate", "Cast")
    ]
    Folder(out).copy_of("report/report.json").write_text(json.dumps(stored))
    path.unlink()
    (tmp_path / "c.csv").write_text(f"{HEADER}es,fr,Clima,Météo,right,topic")
    invoke("correct", tmp_path / "c.csv", "--out", out)
    assert [row["source"] for row in read_report(Folder(out))["frwiki"]["doubtful"]] == ["Cast"]


def test_the_report_is_shown_where_nothing_can_be_written(out):
    shutil.rmtree(out / ".secalign")
    (out / ".secalign").touch()  # permissions would not stop root
    shown = invoke("report", "--out", out, "--workdir", out / ".secalign/work")
    assert shown.exit_code == 0 and "frwiki" in shown.stdout


def test_a_newer_month_withdraws_tables_and_marks_lists_and_an_older_one_is_left(
    context, folder, caplog
):
    run(context(snapshot="2026-10", **EVERYTHING), "en,fr", to=None)
    assert [folder.entry(name)["snapshots"] for name in FILES] == [["2026-10"]] * 3
    assert "stale" not in caplog.text
    run(context(), "en,fr", to=None)
    assert not folder.has(MATCHES) and not folder.has(CONTENTS)
    assert folder.is_sound(f"outdated/{MATCHES}") and f"outdated/{CONTENTS}" in caplog.text
    assert "the folder has 2026-11" in read_gaps(folder, "enwiki", "frwiki").stale

    run(context(**EVERYTHING), "en,fr", to=None)
    entries = list(map(folder.entry, FILES))
    assert not folder.names("outdated/*/*") and not [one for one in entries if "stale" in one]
    run(context(snapshot="2026-10", **EVERYTHING), "en,es,fr", to=None)
    assert [folder.entry(name)["snapshots"] for name in FILES] == [["2026-11"]] * 3


def test_a_change_in_a_hub_marks_the_tables_and_empties_the_caches(context, project, folder):
    given = {"hubs": "en", "pairs": "hubs", "match_from": "es", "gaps_from": "es"}
    run(context(**given), "en,es,fr", to=None)
    (project / "c.csv").write_text(f"{HEADER}en,fr,Climate,Météo,right")
    assert "eswiki-frwiki.parquet" in " ".join(folder.manifest.files)
    assert "as stale" in invoke("correct", project / "c.csv", "--out", folder.path).stderr
    assert "stale" in folder.entry("matches/eswiki-frwiki.parquet")
    again = run(context(**given), "en,es,fr", to=None)
    assert "match eswiki-frwiki" in again["match"] and "gaps eswiki-frwiki" in again["gaps"]
    assert "stale" not in json.dumps(folder.manifest.files)


def test_a_short_list_joins_the_saved_one(context, project, folder):
    text = "==Climate==\n" + "Words that say nothing. " * 50
    for language, own in {"en": text, "fr": "Un lieu."}.items():
        towns = [SamplePage(f"Town {n}", own, 5000 + n) for n in range(5)]
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", sample_pages(language, 64) + towns
        )
    run(context(gaps_from="en"), "en,fr", to=None)
    whole = read_gaps(folder, "enwiki", "frwiki").gaps
    line = "gaps", "--from", "en", "--to", "fr", "--out", folder.path, "--workdir", project / "work"
    assert invoke(*line, "--limit", 3, "--save").exit_code == 0
    assert read_gaps(folder, "enwiki", "frwiki").gaps == whole and len(whole) >= 5


def test_damage_in_the_token_file_is_told_and_repaired(aligned, out):
    content = bytearray((out / TOKENS).read_bytes())
    content[-(2**24) : -(2**24) + 99] = bytes(99)
    (out / TOKENS).unlink()  # it is a link to the sample's
    (out / TOKENS).write_bytes(content)
    assert "is damaged" in Alignments(out).compare("==Cast==", "==Climat==", "en", "fr").warnings[0]
    assert "tokens" in run(aligned(), "en,fr", to="tokens")
    assert Folder(out).is_sound(TOKENS)
