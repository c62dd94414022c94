import json
import shutil

import pytest
from support import invoke, query


def diff(*arguments):
    return json.loads(invoke("diff", *arguments, "--json").stdout)


def test_changes_are_weighted_by_use(sample, out):
    path = out / "enwiki.sqlite"
    uses = dict(query(path, "SELECT title, count FROM sources"))

    def rows(title):
        return f"""source = (SELECT id FROM _sources WHERE title = '{title}')
                   AND wiki = (SELECT id FROM _wikis WHERE target_language = 'frwiki')"""

    query(path, "INSERT INTO _targets VALUES (9999, 'Autre', 2)")
    query(path, f"UPDATE _rows SET target = 9999 WHERE rank = 1 AND {rows('References')}")
    query(path, f"UPDATE _rows SET millionths = 500000 WHERE rank = 1 AND {rows('Cast')}")
    query(path, f"DELETE FROM _rows WHERE {rows('Climate')}")
    found = diff(sample / "out", path)
    assert [(c["source"], c["new_target"]) for c in found["changed"]] == [
        ("References", "Autre"),
        ("Climate", None),
    ]
    assert [found["counts"][kind] for kind in ("changed", "lost", "gained", "rose", "fell")] == [
        1,
        1,
        0,
        1,
        3,
    ]
    [(answered,)] = query(
        sample / "out/enwiki.sqlite",
        "SELECT sum(count) FROM sources JOIN alignments ON source = title WHERE rank = 1",
    )
    share = (uses["References"] + uses["Climate"]) / answered
    assert found["changed_share"] == pytest.approx(share)
    assert {pair["source_language"] for pair in found["pairs"]} == {"enwiki"}
    for limit, status in ((share + 0.001, 0), (share - 0.001, 1)):
        result = invoke("diff", sample / "out", path, "--max-changed", limit)
        assert (result.exit_code, "Autre" in result.stdout) == (status, True)
        assert len(result.stdout.splitlines()) < 40


def test_a_wiki_that_is_gone_counts_as_changed(sample, out):
    assert diff(sample / "out", out)["changed_share"] == 0
    (out / "ruwiki.sqlite").unlink()
    gone = [
        p["changed_share"]
        for p in diff(sample / "out", out)["pairs"]
        if p["source_language"] == "ruwiki"
    ]
    assert gone == [1] * 5


def test_any_two_formats(released, sample, tmp_path):
    found = diff("out", sample / "out")
    assert 0 < found["changed_share"] < 0.5 < found["pairs"][0]["new_coverage"]
    old = shutil.copy("out/enwiki.sqlite", tmp_path / "2022.db")
    for table in ("evidence", "sources", "targets"):
        query(old, f"DROP TABLE {table}")
    query(old, "PRAGMA user_version = 0")
    found = diff(old, "out")
    assert (found["changed_share"], found["counts"]["answered"] > 50) == (0, True)
    query(old, "UPDATE alignments SET target = 'Autre' WHERE source = 'References'")
    assert diff(old, "out")["changed_share"] == diff("out", old)["changed_share"] > 0
