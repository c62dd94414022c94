from itertools import groupby

import pytest
from support import alignments, query, run

from secalign.convert.conversions import COLUMNS
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.errors import SecalignError
from secalign.runtime.settings import Settings


def test_the_public_layout(sample):
    path = sample / "out/enwiki.sqlite"
    assert [row[1] for row in query(path, "PRAGMA table_info(alignments)")] == list(COLUMNS)
    assert list(map(type, query(path, "SELECT * FROM alignments")[0])) == [str] * 4 + [float, int]
    assert query(path, "PRAGMA user_version") == [(3,)]
    metadata = dict(query(path, "SELECT * FROM metadata"))
    assert metadata["snapshot"] == "2026-11"
    assert metadata["model_version"].startswith(f"shipped-{metadata['method']}-")
    assert "CC BY-SA" in metadata["licence"]
    lookup = """SELECT target_title FROM titles
                WHERE source_title = ? AND target_language = ? AND rank = 1"""
    assert query(path, lookup, "Early life", "eswiki") == [("Primeros años",)]
    for table in ("alignments", "evidence"):
        for more in ("", "AND target_language = 'eswiki'"):
            steps = query(
                path, f"EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE source = 'A' {more}"
            )
            assert {step[3].split()[1] for step in steps if step[3].startswith("SCAN")} <= {"w"}


def test_ranks_count_from_one_by_falling_probability(sample):
    sql = "SELECT source, target_language, rank, probability FROM alignments ORDER BY 1, 2, 3"
    rows = query(sample / "out/jawiki.sqlite", sql)
    assert len(rows) > 100
    assert max(row[2] for row in rows) > 1
    for _, group in groupby(rows, key=lambda row: row[:2]):
        _, _, ranks, probabilities = zip(*group, strict=True)
        assert ranks == (1, 2, 3, 4, 5)[: len(ranks)]
        assert list(probabilities) == sorted(probabilities, reverse=True)
        assert Settings().floor <= probabilities[-1] <= probabilities[0] <= 1


def test_adding_a_target_keeps_the_others(context, project):
    for target in ("fr", "ru", "es"):
        run(context(hubs="en,fr"), "en", target)
    run(context(hubs="en,fr", out=project / "together"), "en", "fr,ru,es")
    for table in "answers evidence via hubs levels targets sources articles metadata".split():
        added, together = (
            query(project / f"{out}/enwiki.sqlite", f"SELECT * FROM {table}")
            for out in ("out", "together")
        )
        assert set(added) == set(together) != set()


def test_an_older_month_replaces_a_newer_one_only_by_force(context, project):
    snapshot = "SELECT value FROM metadata WHERE key = 'snapshot'"
    run(context(), "en", "fr")
    with pytest.raises(SecalignError, match="Nothing was written"):
        run(context(snapshot="2026-10"), "en", "fr")
    assert query(project / "out/enwiki.sqlite", snapshot) == [("2026-11",)]
    run(context(snapshot="2026-10", force=True), "en", "fr")
    assert query(project / "out/enwiki.sqlite", snapshot) == [("2026-10",)]


def test_a_much_smaller_export_needs_a_go_ahead(context, project):
    run(context(), "en", "fr")
    before = alignments(project / "out")
    write_dump(project / "dumps", "enwiki", "2026-12", sample_pages("en", 1))
    with pytest.raises(SecalignError, match="No pair"):
        run(refused := context(), "en", "fr")
    assert "--force" in str(refused.failures["enwiki"])
    assert alignments(project / "out") == before
    run(context(force=True), "en", "fr")
    assert alignments(project / "out") != before


@pytest.mark.parametrize("method", ["published", "hub"])
def test_a_wiki_without_headings_and_a_pair_without_shared_articles(context, project, method):
    write_dump(project / "dumps", "gdwiki", "2026-11", [SamplePage("A", "No headings", 1)])
    write_dump(project / "dumps", "cywiki", "2026-11", [SamplePage("A", "==Histoire==", 7777)])
    run(ran := context(method=method), "en,gd,cy")
    assert not ran.failures
    sources = dict(
        query(project / "out/cywiki.sqlite", "SELECT target_language, sources FROM targets")
    )
    assert sources == {"gdwiki": 0, "enwiki": int(method != "published")}
    assert query(project / "out/gdwiki.sqlite", "SELECT * FROM alignments") == []


def test_a_file_that_is_not_ours_is_left_alone(context, project):
    (project / "out").mkdir()
    (project / "out/enwiki.sqlite").write_text("my notes")
    run(ran := context(), "en,fr")
    assert "Move it away" in str(ran.failures["enwiki"])
    assert (project / "out/enwiki.sqlite").read_text() == "my notes"
    assert (project / "out/frwiki.sqlite").exists()
