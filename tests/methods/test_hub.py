"""The hub method, on invented wikis whose answers are plain."""

import re

import numpy as np
import pytest
from support import alignments, query, run, titled_like

from secalign import Alignments
from secalign.arrays import unit
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages, translations
from secalign.learning.labels.translations import Labels
from secalign.learning.model import shipped_model
from secalign.learning.ranker import boosting, pseudo_labels
from secalign.learning.ranker.examples import Joiner, Query
from secalign.methods.hub import HUB, co_occurrences, search, siblings
from secalign.methods.hub.augmentation import unreadable
from secalign.methods.hub.spreading import spread
from secalign.pipeline.runner import featured
from secalign.runtime.selection import Selection

LABELS = Labels("invented").add(translations(True)).add(translations(False))


@pytest.fixture
def direction(context):
    return featured(context(), Selection.parse("en", "ru,fr"))[0]


def first(project, title, source, target):
    with Alignments(project / "out") as found:
        return next(iter(found.lookup(title, source, target)), None)


def test_structure_alone_aligns_a_script_that_the_encoder_cannot_read(direction):
    english, russian = direction.wikis()
    blind = unreadable(russian)
    examples = Joiner(LABELS).join(HUB, HUB.statistics(english, blind), english, blind)
    ranks = examples.answer_ranks(examples.scored_by(shipped_model("hub")))
    assert blind.placement["encoder_fit"] < 0.2 < 0.6 < russian.placement["encoder_fit"]
    assert np.mean(ranks == 1) > 0.7  # the sample's rare titles have too few siblings


def test_the_wikis_own_title_beats_a_stray_and_a_false_friend(context, project):
    """French "Distribution" is a film's cast, and English "Distribution" a bird's range."""
    pages = sample_pages("fr", 64)
    at = next(n for n, page in enumerate(pages) if "== Voir aussi ==" in page.text)
    pages[at] = pages[at]._replace(text=pages[at].text.replace("Voir aussi", "See also"))
    write_dump(project / "dumps", "frwiki", "2026-11", pages)
    run(context(), "en,es,fr,ru")
    expected = {
        ("See also", "en", "fr"): "Voir aussi",
        ("Distribution", "en", "fr"): "Répartition",
        ("Distribution", "fr", "en"): "Cast",
    }
    assert {asked: first(project, *asked).target for asked in expected} == expected


def test_a_title_without_a_counterpart_gets_no_confident_answer(context, project):
    climate = re.compile(r"^=+ Climat =+$.*?(?=^=|\Z)", re.MULTILINE | re.DOTALL)
    pages = [page._replace(text=climate.sub("", page.text)) for page in sample_pages("fr", 64)]
    write_dump(project / "dumps", "frwiki", "2026-11", pages)
    run(context(), "en,es,fr")
    answer = first(project, "Climate", "en", "fr")
    assert answer is None or answer.probability < 0.6
    assert first(project, "Climate", "en", "es").probability > 0.6


def test_subheadings_and_numbers(context, project):
    extra = {
        "en": ["===Climate===", "==1944==", "==2018 season==\n==2017 season==", "===Only once==="],
        "fr": ["===Climat===", "==1945==", "==Saison 2018==\n==Saison 2017=="],
    }
    for language, headings in extra.items():
        pages = [
            page._replace(text=page.text.replace(f"== {headings[0][3:-3]} ==", headings[0]))
            for page in sample_pages(language, 64)
        ]
        pages += [
            SamplePage(f"Club {n}", "\n1999\n".join(headings[1 : 4 - bool(n)]), 500 + n)
            for n in range(4)
        ]
        write_dump(project / "dumps", f"{language}wiki", "2026-11", pages)
    run(context(floor=0), "en,fr")
    climate, database = first(project, "Climate", "en", "fr"), project / "out/enwiki.sqlite"
    assert (climate.target, climate.level) == ("Climat", 3)
    levels = dict(query(database, "SELECT * FROM levels"))
    assert (levels["Climate"], levels["Economy"], "Only once" in levels) == (3, 2, False)
    assert query(database, "SELECT * FROM alignments WHERE source = '1944'") == []
    later = first(project, "2019 season", "en", "fr")
    assert (later.source, later.target) == ("2019 season", "Saison 2019")
    assert later.pattern in ("2017 season", "2018 season")
    with Alignments(project / "out") as found:
        assert found.explain("2019 season", "en", "fr")[0].co_occurrences == 4
        assert found.compare("==2019 season==", "", "en", "fr").missing[0].pattern == later.pattern


def test_adding_a_wiki_that_is_no_hub_redoes_no_pair(context, project):
    run(context(), "en,fr")
    before = alignments(project / "out")["enwiki.sqlite"]
    write_dump(project / "dumps", "gdwiki", "2026-11", sample_pages("es", 64))
    computed = run(context(), "en,fr,gd")
    assert (computed["place"], "hubs" in computed) == (["gdwiki"], False)
    assert all("gdwiki" in name for name in computed["score"])
    assert set(before) < set(alignments(project / "out")["enwiki.sqlite"])


def test_named_hubs_are_fetched_shown_and_survive_a_failure(context, project, caplog):
    run(ran := context(hubs="en,de,ru"), "es,fr")
    assert list(ran.failures) == ["dewiki"]
    assert "The hub dewiki failed" in caplog.text
    database = project / "out/eswiki.sqlite"
    assert query(database, "SELECT * FROM hubs") == [("frwiki", "enwiki"), ("frwiki", "ruwiki")]
    assert sorted(path.name for path in project.glob("out/*.sqlite")) == [
        "eswiki.sqlite",
        "frwiki.sqlite",
    ]
    with Alignments(project / "out") as found:
        via = found.explain("Clima", "es", "fr")[0].via
    assert {(hub.wiki, hub.title) for hub in via} == {("enwiki", "Climate"), ("ruwiki", "Климат")}


def test_a_wiki_that_the_encoder_misreads_is_turned_down_as_a_hub(context, project):
    write_dump(project / "dumps", "dewiki", "2026-11", titled_like("ru", shift=7))
    run(context(), "en,fr,de")
    assert query(
        project / "out/dewiki.sqlite", "SELECT value FROM metadata WHERE key = 'hubs'"
    ) == [("enwiki, frwiki",)]


def test_wikis_that_the_encoder_serves_well_can_be_their_own_hubs(context, project):
    for wiki, language in {"gdwiki": "es", "cywiki": "fr"}.items():
        write_dump(project / "dumps", wiki, "2026-11", sample_pages(language, 64))
    assert run(context(), "gd,cy")["extract"] == ["cywiki", "gdwiki"]
    assert first(project, "Clima", "gd", "cy").target == "Climat"


def test_rare_titles_learn_from_their_words():
    contexts = np.array([[5, 0], [0, 5], [0, 0], [0, 0]], np.float32)
    found = spread(["istoria", "klimat", "istoria goroda", "klimaty"], contexts)
    assert found.argmax(axis=1).tolist() == [0, 1, 0, 1]
    assert found[2:].max(axis=1).min() > 0.1


def test_batches_and_limits_change_nothing_while_they_do_not_bite(direction, monkeypatch):
    wiki, other = direction.wikis()
    own, hubs = wiki.placement["own"].astype(np.float32), wiki.read_hubs()[1:]
    whole, pairs = siblings.Siblings(wiki, hubs).contexts(own, 2), HUB.statistics(wiki, other)
    monkeypatch.setattr(siblings, "_ARTICLES_AT_ONCE", 7)
    monkeypatch.setattr(co_occurrences, "_CELLS_AT_ONCE", 100)
    assert siblings.Siblings(wiki, hubs).contexts(own, 2) == pytest.approx(whole, abs=1e-3)
    for name, column in HUB.statistics(wiki, other).items():
        assert column == pytest.approx(pairs[name], abs=1e-4), name
    assert (
        0
        < np.abs(siblings.Siblings(wiki, hubs, limit=50).contexts(own, 2)).sum()
        < np.abs(whole).sum() / 3
    )


def test_the_index_finds_what_an_exact_search_finds_and_always_the_same():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 128))[rng.integers(200, size=6000)]
    vectors = unit(vectors + 0.7 * rng.normal(size=vectors.shape)).astype(np.float32)
    queries = unit(vectors[::10] + 0.05 * rng.normal(size=(600, 128))).astype(np.float32)
    bonus, index = np.zeros(6000, np.float32), search.build_index(vectors)
    found, _ = search.by_index(queries, vectors, bonus, index, search.QUICK)
    assert np.mean(found[:, 0] == search.exactly(queries, vectors, bonus, 1)[0][:, 0]) > 0.99
    assert np.array_equal(index, search.build_index(vectors))


def test_reserved_and_withheld_titles_are_never_mined(direction):
    def mined(withheld):
        taught = pseudo_labels.extra_examples(
            direction.in_order(), Joiner(Labels("none")), withheld
        )
        assert not any(e.is_right.any() for e in taught if "removed" in " ".join(e.kind[:1]))
        return {
            (q.source_wiki, q.target_wiki, q.title, *q.answers) for e in taught for q in e.queries
        }

    every = mined(())
    assert len(every) > 10
    assert all(answer in LABELS.answers[a, b][title] for a, b, title, answer in every)
    assert not any(pseudo_labels.is_reserved(title) for row in every for title in row[2:])
    withheld = min(every)[2]
    assert mined({withheld}) == {row for row in every if withheld not in row}


def test_a_held_out_source_is_withheld_in_every_language():
    def query(*names):
        return Query(*names[:3], frozenset(names[3:]), True)

    tested = [query("en", "es", "history", "historia")]
    taught = [
        query("es", "fr", "historia", "histoire"),
        query("gd", "en", "eachdraidh", "history"),
        query("gd", "fr", "eachdraidh", "histoire"),
        query("en", "fr", "climate", "climat"),
    ]
    [allowed] = [allowed for held, allowed in boosting.folds_by_meaning(tested, taught) if held[0]]
    assert allowed.tolist() == [False, False, False, True]


def test_a_pasted_outline_of_empty_sections_counts_once(context, project):
    skeleton = "".join(f"== Rubrique {letter} ==\n" for letter in "abcdefgh")
    pages = [
        p._replace(text=skeleton) if p.text and p.item % 2 else p for p in sample_pages("fr", 64)
    ]
    write_dump(project / "dumps", "frwiki", "2026-11", pages)
    wiki, _ = featured(context(), Selection.parse("fr", "en"))[0].wikis()
    support = dict(zip(wiki.titles["title"], wiki.placement["support"], strict=False))
    assert 0 < support["Rubrique h"] < 2 < support["Liens externes"]
