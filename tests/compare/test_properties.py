"""What must hold for any two articles, drawn here from invented sections."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented_prose import ENGLISH, FRENCH

from secalign.compare.article import Reader
from secalign.compare.candidates import Answering, Candidates
from secalign.compare.comparison import compare
from secalign.compare.folder_weights import weights_in
from secalign.release.folder import Folder
from secalign.release.records import Alignment

WIKIS = "enwiki", "frwiki"
TITLES = {
    "weather": ("Climate", "Climat"),
    "work": ("Economy", "Économie"),
    "school": ("Education", "Enseignement"),
    "games": ("Sport", "Sport"),
}
STRENGTH = {"missing": 0, "unsure": 1, "lead": 2, "subsection": 2, "present": 2}

subjects = st.lists(st.sampled_from(list(TITLES)), min_size=1, unique=True)
probabilities = st.sampled_from([0.03, 0.25, 0.5, 0.69, 0.9, 0.99])
# By whether it leads back: the probability for each subject's own pair of titles.
tables = st.dictionaries(st.tuples(st.booleans(), st.sampled_from(list(TITLES))), probabilities)
cases = st.tuples(subjects, subjects, tables)


@pytest.fixture(scope="module")
def compared(sample):
    """Takes rows of (source, target, probability, and if it is so, corrected)."""
    networks, tokens, _ = weights_in(Folder(sample / "out"))
    readers = [Reader(wiki, lambda _: {}, tokens) for wiki in WIKIS]

    def answers(rows, wikis, title):
        own = sorted((row for row in rows if row[0] == title), key=lambda row: -row[2])
        return [
            Alignment(*row[:2], *wikis, row[2], rank, corrected=len(row) > 3)
            for rank, row in enumerate(own, 1)
        ]

    def sections(source, target, forwards=(), backwards=()):
        ways = zip((forwards, backwards), (WIKIS, WIKIS[::-1]), strict=True)
        candidates = Candidates(WIKIS, *(Answering(partial(answers, *way)) for way in ways))
        articles = (
            reader.read(text) for reader, text in zip(readers, (source, target), strict=True)
        )
        return compare(*articles, candidates, networks).sections

    return sections


def written(ours, theirs, table):
    texts = [
        prose["lead"] + "".join(f"\n== {TITLES[one][side]} ==\n{prose[one]}\n" for one in chosen)
        for side, (prose, chosen) in enumerate([(ENGLISH, ours), (FRENCH, theirs)])
    ]
    rows = [
        [(*TITLES[one][::step], p) for (back, one), p in table.items() if back == (step < 0)]
        for step in (1, -1)
    ]
    return *texts, *rows


def states(sections):
    return [section.state for section in sections]


@given(cases, st.booleans(), st.sampled_from(list(TITLES)), probabilities)
def test_more_support_never_weakens_a_match(compared, case, back, subject, probability):
    ours, theirs, table = case
    ours, theirs = (list(dict.fromkeys([*side, subject])) for side in (ours, theirs))
    more = table | {(back, subject): max(probability, table.get((back, subject), 0))}
    before, after = (
        compared(*written(ours, theirs, rows))[ours.index(subject)].state for rows in (table, more)
    )
    assert STRENGTH[after] >= STRENGTH[before]


@given(cases, st.sampled_from(["", "\ufeff"]), st.sampled_from(["\n", "\r\n", "\r"]))
def test_line_ends_and_a_bom_change_nothing_but_the_spans(compared, case, start, end):
    source, target, *rows = written(*case)
    saved = [start + text.replace("\n", end) for text in (source, target)]
    plain, found = compared(source, target, *rows), compared(*saved, *rows)
    for ours, other in zip(plain, found, strict=True):
        spans = dict.fromkeys(("source_span", "target_span"))
        assert vars(ours) | spans == vars(other) | spans
        cut = source.encode()[slice(*ours.source_span)].decode().replace("\n", end)
        assert saved[0].encode()[slice(*other.source_span)].decode() == cut


@given(cases, st.integers(0, 1), st.sampled_from([1, 5, 20]), st.sampled_from(["", "Lorem ipsum."]))
def test_unrelated_further_sections_change_no_state(compared, case, side, count, text):
    given = list(written(*case))
    before = states(compared(*given))
    given[side] += "".join(f"== Zq{chr(97 + n)}x ==\n{text}\n" for n in range(count))
    assert states(compared(*given))[: len(before)] == before


@pytest.mark.parametrize("count", [255, 256, 700])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_title_is_found_among_any_number_of_headings(compared, count, is_first):
    headings = ["==Histoire==", *["==Zqx==\nEn 1204."] * count]
    target = "\n".join(headings if is_first else reversed(headings))
    [section] = compared("==History==\nIn 1204.", target, [("History", "Histoire", 0.9)])
    assert (section.state, section.target) == ("present", "Histoire")


@pytest.mark.parametrize("back", [[], [("Sport", "Sport", 0.25), ("Sport", "Sports", 0.7)]])
def test_a_weak_row_back_casts_no_doubt(compared, back):
    rows = [("Sport", "Sport", 0.9), ("Sport", "Sports", 0.65)]
    assert states(compared("==Sport==", "==Sport==", rows, back)) == ["present"]


@pytest.mark.parametrize("target", ["Sport", "Saison 3"])
def test_a_speakers_verdict_is_never_doubted(compared, target):
    source = target.replace("Saison 3", "Season 2")
    rows = [(source, target, 1, "corrected"), (source, "Autre", 0.99)], [(target, "Other", 1)]
    texts = f"=={source}==\n{ENGLISH['games']}", f"=={target}==\n{FRENCH['weather']}"
    [section] = compared(*texts, *rows)
    assert (section.state, section.confidence, section.corrected) == ("present", 1, True)


@pytest.mark.parametrize(
    ("source", "target", "forwards", "backwards"),
    [
        (
            ("Physical traits", "Its mass is seventeen times the Earth's."),
            ("Traits orbitaux", "Elle fait le tour du Soleil en un siècle et demi."),
            [("Physical traits", "Traits physiques", 0.99), ("traits", "Traits", 0.99)],
            [("Traits orbitaux", "Orbit", 0.97), ("Traits orbitaux", "Physical traits", 0.03)],
        ),
        (
            ("External links", "* [http://a.example Zorbex]"),
            ("Liens internes", "* [[Zorbex]]"),
            [("External links", "Liens externes", 1), ("External links", "Liens internes", 0.5)],
            [("Liens internes", "External links", 0.69)],
        ),
        (
            ("Disadvantages", "It breaks easily."),
            ("Avantages", "Il est léger."),
            [("Disadvantages", "Avantages", 0.64)],
            [("Avantages", "Advantages", 1), ("Avantages", "Disadvantages", 0.69)],
        ),
    ],
)
def test_a_title_that_only_resembles_makes_no_sure_match(
    compared, source, target, forwards, backwards
):
    texts = ("=={}==\n{}".format(*side) for side in (source, target))
    assert states(compared(*texts, forwards, backwards)) in (["unsure"], ["missing"])


def test_one_short_section_is_not_surely_about_two_subjects(compared):
    source = f"==Pros==\n{ENGLISH['work']} 1204\n==Cons==\n{ENGLISH['work'][:90]} 1204"
    rows = [("Pros", "Atouts", 0.85), ("Cons", "Atouts", 0.8)]
    assert states(compared(source, f"==Atouts==\n{FRENCH['work']} 1204", rows)) == [
        "present",
        "unsure",
    ]


@pytest.mark.parametrize("call", ["{{Excerpt|A}}", "{{#lsth:A|B}}", "{{:A}}"])
def test_a_transcluded_section_is_neither_empty_nor_thin(compared, call):
    texts = "==Climate==\n" + ENGLISH["weather"] * 4, f"==Climat==\n{call}"
    [section] = compared(*texts, [("Climate", "Climat", 0.95)])
    assert (section.state, section.target_empty, section.thin) == ("present", False, False)


@pytest.mark.parametrize("title", ["References", "Notes"])
def test_a_box_that_stands_in_for_the_references_covers_them(sample, title):
    networks, tokens, _ = weights_in(Folder(sample / "out"))
    dutch = {"References": "Referenties", "Notes": "Noten"}[title]
    answers = {title: [Alignment(title, dutch, "enwiki", "nlwiki", 0.95, 1)]}
    candidates = Candidates(("enwiki", "nlwiki"), Answering(lambda t: answers.get(t, [])), None)
    source = Reader("enwiki", lambda _: {}, tokens).read(f"A town.\n=={title}==\n{{{{Reflist}}}}")
    reader = Reader("nlwiki", lambda _: {}, tokens, with_boxes=True)
    target = reader.read("Een stad.\n==Zie ook==\n* [[A]]\n\n{{Appendix}}\n[[Categorie:B]]")
    found = compare(source, target, candidates, networks)
    assert (states(found.sections), found.only_in_target) == (["present"], ("Zie ook",))
