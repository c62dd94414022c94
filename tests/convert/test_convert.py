import csv
import gzip
import json
import re
import resource
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pyarrow.parquet as pq
import pytest
from folders import folder_of
from support import command, invoke, query, run

from benchmarks.mirrors import dump_of, read_pages
from secalign import Alignments
from secalign.convert import cxserver
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.release.schema import UNTRANSLATED
from secalign.runtime import encoder
from secalign.sheets import COLUMNS, write_table
from secalign.store.vectors import PROBE
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.scanner import Scanner
from secalign.wikitext.spelling import spelling_key


def as_cxserver_would(path, source, target, title):
    sql = """SELECT target_title, frequency FROM titles
             WHERE source_language = ? AND target_language = ? AND source_title = ?
             ORDER BY frequency DESC"""
    assert "USING INDEX" in query(path, f"EXPLAIN QUERY PLAN {sql}", source, target, title)[0][3]
    rows = query(path, sql, source, target, title)
    return [found for found, frequency in rows if frequency >= 100 or frequency >= rows[0][1] / 2]


@pytest.mark.parametrize(
    ("wiki", "code"),
    [("frwiki", "fr"), ("nowiki", "nb"), ("zh_yuewiki", "yue"), ("be_x_oldwiki", "be-tarask")],
)
def test_cxservers_query_gives_our_answers_in_our_order(tmp_path, wiki, code):
    own, ours = wiki.removesuffix("wiki"), ["Jeunesse", "Enfance", "Débuts"]
    rows = [("en", own, "Early life", title, 0.9 / n) for n, title in enumerate(ours, 1)]
    out = folder_of(tmp_path, *rows, (own, "en", "Климат", "Climate", 0.9))
    invoke("export", "--format", "cxserver", "--out", out, "--to", out / "cx.db", "--threshold", 0)
    assert as_cxserver_would(out / "cx.db", "en", code, "Early life") == ours
    assert as_cxserver_would(out / "cx.db", code, "en", "Климат") == ["Climate"]
    assert len(Alignments(out).sources()) == 2


def test_parquet_and_tsv_keep_the_rows_above_the_threshold_as_text(out, hostile, tmp_path):
    expected = [
        row
        for path in sorted(out.glob("*.sqlite"))
        for row in query(path, "SELECT * FROM alignments")
        if row[4] >= 0.5
    ]
    for kind in ("parquet", "tsv"):
        invoke(
            "export", "--format", kind, "--out", out, "--to", tmp_path / kind, "--threshold", 0.5
        )
    assert [
        tuple(row.values()) for row in pq.read_table(tmp_path / "parquet").to_pylist()
    ] == expected
    with (tmp_path / "tsv").open(newline="") as file:
        cells = [row["source"] for row in csv.DictReader(file, delimiter="\t")]
    assert len(cells) == len(expected)
    assert (f"'{hostile}" if hostile.startswith("=") else hostile) in cells


@pytest.mark.parametrize("name", ["enwiki.sqlite", "manifest.json"])
def test_a_conversion_does_not_overwrite_what_it_reads(out, name):
    before = (out / name).read_bytes()
    result = invoke("export", "--format", "tsv", "--out", out, "--to", out / name)
    assert "being read" in result.stderr
    assert (out / name).read_bytes() == before


def test_converting_an_edited_database_warns_and_shows_in_the_provenance(out, tmp_path):
    query(out / "enwiki.sqlite", "UPDATE _targets SET title = 'Mine' WHERE id = 1")
    result = invoke("export", "--format", "parquet", "--out", out, "--to", tmp_path / "x")
    assert "enwiki.sqlite is damaged or edited" in result.stderr
    entries = json.loads(pq.read_schema(tmp_path / "x").metadata[b"secalign"])["databases"]
    assert [name for name, entry in entries.items() if entry.get("altered")] == ["enwiki.sqlite"]


def test_chosen_wikis_compressed_and_with_their_provenance(out, tmp_path):
    chosen = ["--out", out, "--wikis", "en,ja", "--targets", "fr"]
    for kind, name in {"tsv": "x.tsv.gz", "parquet": "x.parquet", "cxserver": "x.db"}.items():
        assert invoke("export", "--format", kind, "--to", tmp_path / name, *chosen).exit_code == 0
    with gzip.open(tmp_path / "x.tsv.gz", "rt") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1:]
    assert {tuple(row[2:4]) for row in rows} == {("enwiki", "frwiki"), ("jawiki", "frwiki")}
    listed = json.loads((out / "manifest.json").read_bytes())["databases"]
    [(in_cxserver,)] = query(tmp_path / "x.db", "SELECT * FROM secalign_provenance")
    for text in (in_cxserver, pq.read_schema(tmp_path / "x.parquet").metadata[b"secalign"]):
        assert json.loads(text)["databases"] == {
            n: listed[n] for n in ("enwiki.sqlite", "jawiki.sqlite")
        }
    absent = invoke(
        "export", "--format", "tsv", "--to", tmp_path / "y", "--out", out, "--wikis", "en,de"
    )
    assert "nothing for dewiki" in absent.stderr


def test_only_safe_answers_lead_and_later_ones_come_with_them():
    def row(source, rank, probability, corrected=False):
        doubts = UNTRANSLATED if (source, rank) == ("copy", 1) else 0
        title = f"{source}{rank}"
        return source, title, "enwiki", "frwiki", probability, rank, corrected, doubts

    rows = [row("sure", 1, 0.9), row("sure", 2, 0.7), row("weak", 1, 0.7), row("copy", 1, 0.95)]
    rows += [row("copy", 2, 0.9), row("mended", 1, 1, True), row("mended", 2, 0.99)]
    kept = cxserver.safe_rows(rows, 0.8)
    assert [one[1] for one in kept] == ["sure1", "sure2", "mended1"]


def test_one_articles_decoration_is_never_the_first_offer():
    decorated = "[[File:Run.svg|30px]] Athlétisme"
    assert cxserver._usual("Athlétisme", [decorated]) == "Athlétisme"
    assert (
        cxserver._usual("Voir aussi", [decorated, "Voir&nbsp;aussi", "Voir Aussi"]) == "Voir Aussi"
    )


def test_every_typed_spelling_is_exported_and_the_usual_one_first(context, project):
    typed = [
        "Liens\xa0externes",
        "Liens&nbsp;externes",
        "''Liens externes''",
        "Liens externes <!-- x -->",
        "LIENS EXTERNES",
    ]
    rendered = "Liens&#160;externes", "<i>Liens externes</i>"
    for language, titles in {"fr": typed, "en": ["[[External links]]"]}.items():
        odd = [
            SamplePage(f"Odd {n}", f"Lead\n== {title} ==\nText") for n, title in enumerate(titles)
        ]
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", sample_pages(language, 64) + odd
        )
    run(context(), "en", "fr", to=None)
    invoke("export", "--format", "cxserver", "--out", project / "out", "--to", project / "cx.db")
    for source in ("External links", "External Links", "[[External links]]"):
        usual, *others = as_cxserver_would(project / "cx.db", "en", "fr", source)
        assert (usual, sorted(others)) == ("Liens externes", sorted([*typed, *rendered]))


@pytest.mark.parametrize("wiki", ["ganwiki", "frwiki"])
def test_cxserver_offers_no_real_article_a_title_that_it_has(
    shared, bare_context, tmp_path, monkeypatch, wiki
):
    """Any title may be offered, so corrections make each the answer to an invented one."""
    pages = [page for page in read_pages(dump_of(shared / "mirror", wiki)) if page.text]
    scanner, heading = Scanner(bundled_site(wiki)), re.compile(r"(?m)^==([^=].*?)==[ \t]*$")
    articles = [
        {
            raw.strip(): found[0].title
            for raw in heading.findall(re.sub(r"(?s)<!--[^>]*?\n.*?-->", "", page.text))
            if (found := scanner.sections(f"=={raw}==".encode()))
        }
        for page in pages
    ]
    titles = {
        spelling_key(title, wiki): title for article in articles for title in article.values()
    }
    names = {key: f"Title {number}" for number, key in enumerate(titles)}
    quarters = [list(names.values())[n::4] for n in range(4)]
    write_dump(
        tmp_path / "dumps",
        "enwiki",
        "2026-11",
        [
            SamplePage(f"A{n}", "\n".join(f"=={t}==" for t in some), n + 1)
            for n, some in enumerate(quarters)
        ],
    )
    write_dump(
        tmp_path / "dumps",
        wiki,
        "2026-11",
        [page._replace(text="\n".join(re.findall(r"(?m)^=.*", page.text))) for page in pages],
    )
    with (tmp_path / "right.tsv").open("w") as file:
        write_table(
            file,
            [[*COLUMNS, "verdict"], *(["en", wiki, names[k], titles[k], "right"] for k in titles)],
        )
    monkeypatch.setattr(
        encoder,
        "fill",
        lambda _, store, new: store.add([*new, PROBE], np.ones((len(new) + 1, 768))),
    )
    monkeypatch.setattr("secalign.stages.score.check_encoder", lambda *_: None)
    run(bare_context(method="published", corrections=tmp_path / "right.tsv"), "en", wiki)
    invoke("export", "--format", "cxserver", "--out", tmp_path / "out", "--to", tmp_path / "cx.db")
    offered = defaultdict(list)
    for source, target in query(
        tmp_path / "cx.db", "SELECT source_title, target_title FROM titles"
    ):
        offered[source].append(target)
    assert sum(len(found) > 1 for found in offered.values()) > 3
    for article in articles:
        for title in article.values():
            assert not article.keys().isdisjoint(offered[names[spelling_key(title, wiki)]]), title


def test_the_import_into_mariadb_keeps_every_string(out, tmp_path, mariadb):
    query(
        out / "enwiki.sqlite",
        "UPDATE _targets SET title = title || ?",
        " \\'); DROP TABLE t; -- 𠀀\xa0",
    )
    for kind, name in {"cxserver": "cx.db", "cxserver-mysql": "cx.sql"}.items():
        invoke("export", "--format", kind, "--out", out, "--to", tmp_path / name)
    release = (tmp_path / "cx.sql").read_text()
    cxservers_own = """CREATE TABLE titles(source_language TEXT, target_language TEXT,
                       source_title TEXT, target_title TEXT, frequency INTEGER) CHARSET utf8mb4;
                       INSERT INTO titles VALUES ('en', 'fr', 'A', 'B', 1);"""

    mariadb.run(f"{cxservers_own} {release} {mariadb.documented_view} {release}")
    rows = mariadb.run("SELECT * FROM titles").split("\n")[:-1]
    rows.remove("en\tfr\tA\tB\t1")
    wrong_case = mariadb.run("SELECT * FROM secalign_titles WHERE source_title = 'climate'")
    assert sorted(rows) == sorted(
        "\t".join(map(str, row)) for row in query(tmp_path / "cx.db", "SELECT * FROM titles")
    )
    assert wrong_case == ""


@pytest.mark.parametrize("kind", ["cxserver", "parquet", "tsv"])
def test_a_full_disk_is_blamed_on_the_disk(out, tmp_path, kind):
    def starve():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_000, 5_000))

    line = ["export", "--format", kind, "--out", out, "--to", tmp_path / "to/rows"]
    said = command(*line, preexec_fn=starve).stderr
    assert "to/rows can't be written" in said and "Check the disk" in said
    assert "Traceback" not in said and "damaged" not in said
    assert list((tmp_path / "to").iterdir()) == []


@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_a_killed_conversion_leaves_nothing_for_good(out, tmp_path, how):
    line = ["export", "--format", "tsv", "--out", str(out), "--to", str(tmp_path / "to/rows")]
    script = f"""import os, signal
from secalign.cli import main
from secalign.convert import file_formats
file_formats.write_table = lambda *_: os.kill(os.getpid(), signal.{how})
main({line})"""
    assert subprocess.run([sys.executable, "-c", script]).returncode != 0
    assert len(list((tmp_path / "to").iterdir())) == (how == "SIGKILL")
    invoke(*line)
    assert [path.name for path in (tmp_path / "to").iterdir()] == ["rows"]


@pytest.mark.parametrize("kind", ["cxserver", "cxserver-mysql", "parquet", "tsv"])
def test_a_conversion_without_rows_fails_and_writes_nothing(out, tmp_path, kind):
    query(out / "enwiki.sqlite", "UPDATE _rows SET probability = min(probability, 0.9)")
    (earlier := tmp_path / "converted").write_text("last month's")
    line = "--format", kind, "--out", out, "--to", earlier, "--wikis", "en", "--threshold", 0.95
    result = invoke("export", *line)
    assert result.exit_code == 1 and "was not written" in result.stderr
    assert earlier.read_text() == "last month's"
