"""Evidence that a near title is another thing, on invented wikis."""

import gzip
import json
import random
import re
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pytest
from support import invoke, query, run

from benchmarks.accuracy.growth import grown
from secalign import Alignments
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.untranslated import by_titles
from secalign.methods.hub.usage import side_by_side
from secalign.pipeline.runner import featured, run_to
from secalign.runtime.selection import Selection
from secalign.store.tables import DICTIONARY, HEADINGS, VOCABULARY
from secalign.store.vocabulary import choose_vocabulary
from secalign.store.wiki import Embedding

PROSE = "Words that say nothing at all. " * 20
CONTRASTS = {
    "en": ["Domestic policy", "Foreign policy"],
    "fr": ["Politique intérieure", "Politique étrangère"],
    "es": ["Política exterior"],
}


def write(project, language, *more):
    write_dump(
        project / "dumps", f"{language}wiki", "2026-11", [*sample_pages(language, 64), *more]
    )


def states(titles, with_years=False):
    """With years, as in real articles, sections on one subject share some."""
    years = {title: 1900 + at for own in CONTRASTS.values() for at, title in enumerate(own[::-1])}
    text = "".join(f"== {title} ==\n{PROSE}{f' {years[title]}' * with_years}\n" for title in titles)
    return [SamplePage(f"State {n}", text, 500 + n) for n in range(5)]


@pytest.mark.parametrize("with_years", [True, False])
def test_a_title_that_belongs_to_another_is_doubted_and_says_so(context, project, with_years):
    for language, titles in CONTRASTS.items():
        write(project, language, *states(titles, with_years))
    run(context(floor=0), "en,es,fr")
    with Alignments(project / "out") as found:
        [near_miss] = [
            e
            for e in found.explain("Domestic policy", "en", "es")
            if "exterior" in e.alignment.target
        ]
        assert (
            near_miss.alignment.probability
            < 0.6
            < found.lookup("Foreign policy", "en", "es")[0].probability
        )
        assert found.explain("Foreign policy", "en", "es")[0].doubts == ()
    assert near_miss.doubts[0] == "this title belongs to “Foreign policy”"
    asked = "Domestic policy", "--from", "en", "--to", "es", "--out", project / "out"
    assert "doubted: “Foreign policy” stands beside yours" in invoke("explain", *asked).stdout
    run(context(), "en", "fr")  # the other target's rows are carried over
    assert (
        Alignments(project / "out").explain("Domestic policy", "en", "es")[0].doubts
        == near_miss.doubts
    )


def test_the_dictionary_follows_redirects_and_leaves_out_disambiguations(context, project):
    pages = [
        SamplePage("Climate", item=71),
        SamplePage("Cast", item=72),
        SamplePage("Past", item=73),
    ]
    pages += [SamplePage("History", redirect="Past"), SamplePage("Plot (film)", item=74)]
    write_dump(project / "dumps", "enwiki", "2026-11", [*pages, *sample_pages("en", 64)])
    [props] = project.glob("dumps/enwiki/20261101/*page_props.sql.gz")
    marked = (
        gzip.decompress(props.read_bytes())
        + b"INSERT INTO `page_props` VALUES (2,'disambiguation','',NULL);\n"
    )
    props.write_bytes(gzip.compress(marked))
    files = {props.name: {"size": props.stat().st_size}}
    props.with_name("dumpstatus.json").write_text(
        json.dumps({"jobs": {"pagepropstable": {"status": "done", "files": files}}})
    )
    folder = run_to(context(), Selection(["enwiki"], []), "extract").extraction("enwiki").path
    named, titles = DICTIONARY.columns(folder), HEADINGS.columns(folder, "title")["title"]
    assert dict(zip(titles[named["main_spelling"]], named["item"], strict=True)) == {
        "Climate": 71,
        "History": 73,
    }


def test_a_page_title_is_offered_apart_where_the_wiki_has_no_heading(context, project):
    write(
        project,
        "en",
        *states(CONTRASTS["en"]),
        SamplePage("Domestic policy", item=80),
        SamplePage("Climate", item=81),
    )
    write(
        project,
        "es",
        SamplePage("Política interior (Estado)", item=80),
        SamplePage("Clima", item=81),
    )
    run(context(), "en,es,fr")
    with Alignments(project / "out") as found:
        [page] = found.page_titles("domestic policy", "en")
        assert (page.target, page.target_language, page.item) == (
            "Política interior",
            "eswiki",
            "Q80",
        )
        assert found.page_titles("Climate", "en") == []
    assert not query(
        project / "out/enwiki.sqlite", "SELECT * FROM alignments WHERE target = ?", page.target
    )
    said = invoke(
        "lookup", "Domestic policy", "--from", "en", "--to", "es", "--out", project / "out"
    )
    assert page.target in said.stderr and page.target not in said.stdout

    (project / "c.csv").write_text(
        "source_language,target_language,source,target,verdict\nen,es,Domestic policy,,wrong"
    )
    run(context(corrections=project / "c.csv"), "en,es,fr")
    assert Alignments(project / "out").page_titles("Domestic policy", "en") == []


def test_sections_and_company_are_measured_by_title(context, project):
    lists = SamplePage(
        "Lists", "== Rubrique a ==\n" + "* [[Topic 1]]\n" * 9 + "== Rubrique b ==\n", 600
    )
    write(project, "fr", *states(CONTRASTS["fr"]), lists)
    wiki, _ = featured(context(), Selection.parse("fr", "en"))[0].wikis()
    ids = {title: number for number, title in enumerate(wiki.titles["title"])}
    inner, outer, listed, empty = (ids[t] for t in (*CONTRASTS["fr"], "Rubrique a", "Rubrique b"))
    assert wiki.placement["prose"][[inner, listed, empty]] == pytest.approx(
        [1, 0, np.nan], abs=0.1, nan_ok=True
    )
    assert wiki.placement["closing"][[inner, listed, empty]].tolist() == [0, 1, 0]
    shares = side_by_side(wiki.placement, np.array([inner] * 3), np.array([outer, listed, inner]))
    assert shares.tolist() == [1, 0, 0]


def test_a_hubs_title_is_foreign_only_where_it_is_spelled_unlike_the_wikis_own():
    def hub(*titles):
        return SimpleNamespace(titles={"title": titles}, commonness=np.full(len(titles), 0.5))

    hubs = [hub("Legacy", "Legal life", "Literacy"), hub("Табиғат", "Тариф")]
    found = by_titles(["Тарихы", "Legacy", "Табиғат", "Тарихы мен табиғаты", "Табиғаты"], hubs)
    assert found["foreign"].tolist() == [0, 0.5, 0.5, 0, 0]
    assert found["foreign_spelling"][1] > 1.5 > found["foreign_spelling"][2]
    assert found["strangeness"].argmax() == 1


@pytest.mark.parametrize("times", [10, 100])
def test_growth_without_evidence_keeps_the_confident_answers(context, project, times):
    def confident(out):
        run(context(out=project / out), "en", "es,fr")
        sql = "SELECT source, target_language, target FROM alignments WHERE probability > 0.6"
        return set(query(project / out / "enwiki.sqlite", sql))

    rare = [
        SamplePage(f"Rare {t}", f"== {t} ==\n{PROSE}", 700 + n)
        for n, t in enumerate(CONTRASTS["en"])
    ]
    write(project, "en", *rare)
    before = confident("before")
    write_dump(
        project / "dumps", "enwiki", "2026-11", grown([*sample_pages("en", 64), *rare], times)
    )
    assert len(before) > 60 and len(before ^ confident("after")) <= 0.15 * len(before)


def test_a_long_tail_has_the_same_titles_and_traits_at_any_size(bare_context, tmp_path):
    draw = random.Random(0)
    pages = [
        SamplePage(
            f"A{n}",
            "\n".join(f"{s}T{int(9000 ** draw.random())}{s}" for s in ("==", "==", "===")),
            1 + n,
        )
        for n in range(600)
    ]

    def traits(times):
        write_dump(tmp_path / "dumps", "enwiki", "2026-11", grown(pages, times))
        folder = (
            run_to(bare_context(), Selection(["enwiki"], []), "extract").extraction("enwiki").path
        )
        VOCABULARY.write(tmp_path, choose_vocabulary(folder))
        wiki = PlacedWiki("enwiki", folder, Embedding(tmp_path, tmp_path / "unread"), 10**5)
        unplaced = (
            "foreign foreign_spelling foreign_words closing support words length prose".split()
        )
        wiki.placement = dict.fromkeys(unplaced, np.ones(wiki.main_count))
        return wiki.titles["title"].tolist(), wiki.traits

    (titles, small), (same_titles, large) = traits(1), traits(10)
    every = set(chain(*(re.findall(r"T\d+", page.text) for page in pages)))
    assert titles == same_titles and len(titles) < len(every)
    assert (small["repeated"] == 0).mean() > 0.5
    for name, column in small.items():
        assert large[name] == pytest.approx(column, abs=1e-5), name
