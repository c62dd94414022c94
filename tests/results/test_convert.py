import csv

import pyarrow.parquet as pq
import pytest
from support import invoke, query

from secalign import Alignments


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
def test_cxservers_query_gives_our_answers_in_our_order(out, tmp_path, wiki, code):
    ours = [found.target for found in Alignments(out).lookup("Early life", "en", "fr")]
    query(
        out / "enwiki.sqlite",
        "UPDATE _wikis SET target_language = ? WHERE target_language = 'frwiki'",
        wiki,
    )
    query(out / "ruwiki.sqlite", "UPDATE _wikis SET source_language = ?", wiki)
    invoke("export", "--format", "cxserver", "--out", out, "--to", out / "cx.db", "--threshold", 0)
    assert as_cxserver_would(out / "cx.db", "en", code, "Early life") == ours
    assert len(ours) > 1
    assert as_cxserver_would(out / "cx.db", code, "en", "Климат")[0] == "Climate"
    assert len(Alignments(out).sources()) == 6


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


def test_a_database_is_not_overwritten_by_its_own_conversion(out):
    result = invoke("export", "--format", "tsv", "--out", out, "--to", out / "enwiki.sqlite")
    assert "being read" in result.stderr
    assert query(out / "enwiki.sqlite", "PRAGMA integrity_check") == [("ok",)]
