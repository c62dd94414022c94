"""Titles past --max-titles, on invented wikis."""

import json

import pytest
from support import invoke, query, run

from secalign import Alignments
from secalign.convert.conversions import convert
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.methods.hub import co_occurrences, neighbours, untranslated
from secalign.release.schema import IN_TAIL
from secalign.runtime import encoder
from secalign.stages import score

LIMIT = 25
# By item: the rare titles of its English and of its French article.
RARE = {
    5000: (["Domestic policy", "Foreign policy"], ["Politique intérieure", "Politique étrangère"]),
    5001: (["2017 season"], ["Saison 2018"]),
    5002: (["Only once"], ["Rubrique a"]),
    5003: (["Never embedded"], None),
}


@pytest.fixture
def limited(context, project):
    for side, (language, first) in enumerate((("en", "History"), ("fr", "Histoire"))):
        pages = [
            SamplePage(
                f"Rare {item}", "".join(f"== {t} ==\nText.\n" for t in (first, *both[side])), item
            )
            for item, both in RARE.items()
            if both[side]
        ]
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", sample_pages(language, 64) + pages
        )
    return lambda **given: context(**{"max_titles": LIMIT} | given)


def test_a_rare_title_is_answered_only_where_its_article_has_a_translation(limited, project):
    run(limited(), "en,fr,es", to=None)
    with Alignments(project / "out") as found:
        for titles in zip(*RARE[5000], strict=True):
            for (asked, answer), way in ((titles, ("en", "fr")), (titles[::-1], ("fr", "en"))):
                [first, *_] = found.explain(asked, *way)
                assert (first.alignment.target, first.co_occurrences) == (answer, 1)
                assert first.alignment.probability > 0.6
        assert not found.lookup("Foreign policy", "en", "es")
        assert not any(
            one.target == "Saison 2018" for one in found.lookup("2017 season", "en", "fr")
        )
        assert all(one.probability < 0.6 for one in found.lookup("Only once", "en", "fr"))
    told = invoke("lookup", "Never embedded", "--from", "en", "--out", project / "out").stderr
    assert "enwiki uses it once, but no counterpart was found" in told
    report = json.loads((project / "out/report/report.json").read_bytes())["wikis"]
    assert 0.95 < report["enwiki"]["took_part"] < 1


def test_the_limit_changes_no_title_that_is_known(limited, project):
    def known(name, **given):
        run(limited(out=project / name, **given), "en,fr")
        return query(project / name / "enwiki.sqlite", "SELECT * FROM sources ORDER BY 1")

    assert known("few", max_titles=10) == known("more")


@pytest.mark.encodes
def test_a_title_is_embedded_once_a_wiki_with_its_article_joins(limited, project):
    def has_vector():
        sql = "SELECT 1 FROM vectors WHERE title = 'Never embedded'"
        return bool(query(encoder.store_path(limited()), sql))

    run(limited(hubs="fr"), "en,fr")
    assert not has_vector()
    sibling = SamplePage("Rara", "== Historia ==", 5003)
    write_dump(project / "dumps", "eswiki", "2026-11", [*sample_pages("es", 64), sibling])
    assert "enwiki-frwiki" not in run(limited(hubs="fr"), "en,fr,es")["score"]
    assert has_vector()


def test_batches_and_the_cap_on_shared_articles_cost_no_rare_answer(limited, project, monkeypatch):
    def firsts(name):
        run(limited(workdir=project / name, out=project / name / "out"), "en,fr")
        return query(project / name / "out/enwiki.sqlite", "SELECT * FROM alignments ORDER BY 1, 6")

    for name in ("whole", "split", "capped"):
        (project / name).mkdir()
        (project / name / "vectors").symlink_to(project / "work/vectors")
    whole = firsts("whole")
    monkeypatch.setattr(score, "_PAIRS_AT_ONCE", 50)
    assert firsts("split") == whole
    monkeypatch.setattr(untranslated, "_TITLES_AT_ONCE", 30)
    monkeypatch.setattr(co_occurrences, "_CELLS_AT_ONCE", 200)
    monkeypatch.setattr(neighbours, "MAX_SHARED_ARTICLES", 30)
    [answer] = [row for row in firsts("capped") if row[0] == "Foreign policy" and row[5] == 1]
    assert answer[1] == "Politique étrangère" and answer[4] > 0.6


def test_cxserver_finds_an_unsure_one_present_but_never_suggests_it(limited, project):
    run(limited(), "en,fr", to=None)
    rare = f"doubts & {IN_TAIL} AND source = (SELECT id FROM _sources WHERE title = ?)"
    for title, chance in (("Domestic policy", 0.99), ("Foreign policy", 0.7)):
        sql = f"UPDATE _rows SET probability = ? WHERE rank = 1 AND {rare}"
        query(project / "out/enwiki.sqlite", sql, chance, title)
    (project / "out/manifest.json").unlink()
    convert(project / "out", "cxserver", project / "cx.db", None, with_held=True)
    sql = "SELECT target_title FROM titles WHERE source_title = ? ORDER BY frequency DESC"
    assert query(project / "cx.db", sql, "Domestic policy") == [("Politique intérieure",)]
    assert query(project / "cx.db", sql, "Foreign policy") == [
        ("Foreign policy",),
        ("Politique étrangère",),
    ]


def test_published_takes_every_title(context, project):
    run(context(method="published"), "en,es,fr")
    assert run(context(method="published", max_titles=5), "en,es,fr") == {}


def test_evaluate_gives_precision_by_use_and_counts_what_was_never_asked(limited, project):
    lines = ["en,fr,Domestic policy,Politique intérieure", "en,fr,Never embedded,Rubrique a"]
    (project / "rare.csv").write_text(
        "\n".join(["source_language,target_language,source,target", *lines])
    )
    line = ["evaluate", "--wikis", "en,fr", "--labels", project / "rare.csv", "--max-titles", LIMIT]
    line += ["--workdir", project / "work", "--dumps", project / "dumps"]
    [once] = json.loads(invoke(*line, "--json").stdout)["by_use"]
    assert (once["uses"], once["sources"], once["never_asked"]) == ("1", 2, 1)
    assert once["p_at_1"]["value"] == 0.5
    assert "never asked" in invoke(*line).stdout
