import json
import shutil

import pytest
from support import invoke, query, run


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
    query(path, f"UPDATE _rows SET probability = 0.5 WHERE rank = 1 AND {rows('Cast')}")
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
    worst = found["pairs"][0]
    assert worst["target_language"] == "frwiki"
    assert worst["drift_share"] > 4 * share
    for limit, status in ((worst["drift_share"] + 0.001, 0), (worst["drift_share"] - 0.001, 1)):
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


def test_any_two_formats(released, sample):
    found = diff("out", sample / "out")
    assert 0 < found["changed_share"] < 0.5 < max(pair["new_coverage"] for pair in found["pairs"])


@pytest.mark.parametrize("released", ["6c1204d"], indirect=True)
def test_a_file_in_the_form_of_2022(released, tmp_path):
    old = shutil.copy("out/enwiki.sqlite", tmp_path / "2022.db")
    for table in ("evidence", "sources", "targets"):
        query(old, f"DROP TABLE {table}")
    query(old, "PRAGMA user_version = 0")
    found = diff(old, "out")
    assert (found["changed_share"], found["counts"]["answered"] > 50) == (0, True)
    query(old, "UPDATE alignments SET target = 'Autre' WHERE source = 'References'")
    assert diff(old, "out")["changed_share"] == diff("out", old)["changed_share"] > 0


def test_one_broken_pair_fails_the_gate_and_heads_the_list(sample, out):
    spanish = "(SELECT id FROM _wikis WHERE target_language = 'eswiki')"
    query(out / "ruwiki.sqlite", f"DELETE FROM _rows WHERE wiki = {spanish} AND source < 3")
    assert diff(sample / "out", out)["changed_share"] < 0.05
    gated = invoke("diff", sample / "out", out, "--max-changed", 0.05)
    assert (gated.exit_code, "% in ruwiki-eswiki;" in gated.stderr) == (1, True)
    assert gated.stdout.partition("Pairs (7 of 30)")[2].splitlines()[2].startswith("ru→es")
    assert "Pairs (30 of 30)" in invoke("diff", sample / "out", out, "--all").stdout


def test_corrections_are_no_drift_but_losing_them_is(sample, aligned, project):
    (project / "c.csv").write_text(
        "source_language,target_language,source,target,verdict\n"
        "en,fr,References,Sources,right\nen,fr,See also,,wrong"
    )
    run(aligned(corrections=project / "c.csv"), "en,fr")
    found = diff(sample / "out", project / "out")
    assert (found["drift_share"], found["counts"]["corrected"]) == (0, 2)
    assert [change["corrected"] for change in found["changed"]] == [True, True]
    assert invoke("diff", sample / "out", project / "out", "--max-changed", 0).exit_code == 0
    assert invoke("diff", project / "out", sample / "out", "--max-changed", 0.05).exit_code == 1
