"""Clustering, on links that are written out by hand."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from secalign.release.topic_ids import Change, lasting_ids
from secalign.topics.clusters import cluster
from secalign.topics.members import members
from secalign.topics.merging import merged
from secalign.topics.names import names
from secalign.topics.parts import parts
from secalign.topics.title_links import Titles, links


def wiki(*articles, items=(), uses=()):
    """Each article is a list of title ids."""
    counts, size = np.array(list(map(len, articles))), 1 + max(map(max, articles))
    return Titles(
        {
            "article_item": 1 + np.arange(len(articles)),
            "article_start": np.cumsum(counts) - counts,
            "article_count": counts,
            "row_title": np.concatenate(articles),
            "item": np.array([*items, *[0] * size][:size]),
            "numerals": np.zeros(size, int),
            "own": np.ones((size, 2)),
        },
        np.array([*uses, *[9] * size][:size]),
        np.ones(size, bool),
    )


def linked(*rows):
    ours, theirs, strength = map(np.array, zip(*rows, strict=True))
    return {"ours": ours, "theirs": theirs, "strength": strength, "forwards": strength}


def test_a_link_is_the_mean_of_both_ways():
    forwards = {
        "source": np.array([0, 1]),
        "target": np.array([2, 2]),
        "probability": np.array([0.9, 0.4]),
    }
    backwards = {"source": np.array([2]), "target": np.array([0]), "probability": np.array([0.7])}
    assert links(forwards, backwards)["strength"].tolist() == [0.8, 0.2]


def test_synonyms_join_and_a_contrast_does_not_even_through_a_third_wiki():
    both_ways = {(0, 1): linked((0, 0, 0.9), (1, 0, 0.8))}
    assert cluster([wiki([0], [1]), wiki([0])], both_ways)["cluster"].tolist() == [0, 0, 0]
    assert cluster([wiki([0, 1]), wiki([0])], both_ways)["cluster"].tolist() == [0, 1, 0]


def test_a_page_of_another_item_parts_no_titles_and_most_of_them_give_the_item():
    chain = {(0, 1): linked((0, 0, 0.9)), (1, 2): linked((0, 0, 0.8)), (0, 2): linked((0, 0, 0.7))}
    found = cluster([wiki([0], items=[6]), wiki([0], items=[5]), wiki([0], items=[5])], chain)
    assert (found["cluster"].tolist(), found["item"].tolist()) == ([0, 0, 0], [5, 5, 5])


def test_one_wikis_contrast_parts_nothing_that_the_others_join():
    every = [(a, b, 0.9 if a == b else 0.7) for a in (0, 1) for b in (0, 1)]
    between = {pair: linked(*every) for pair in ((0, 1), (0, 2), (1, 2))}
    for contrasts, topics in {1: 1, 2: 2}.items():
        hubs = [wiki([0, 1]) if n < contrasts else wiki([0], [1]) for n in range(3)]
        assert len(set(cluster(hubs, between)["cluster"])) == topics


def of_two_hubs(item=0):
    return {
        name: np.array(row)
        for name, row in {
            "hub": [0, 1],
            "cluster": [0, 0],
            "item": [item] * 2,
            "uses": [9, 9],
        }.items()
    }


def test_another_wikis_titles_join_by_their_mean_link_and_stay_apart_if_they_must():
    # 0 and 1 stand side by side; 2 is a synonym; 3 is far commoner; one hub alone vouches for 4.
    titles = wiki([0, 1], [2], [3], [4], uses=[9, 9, 9, 500])
    rows = [(0, 0, 0.7), (1, 0, 0.9), (2, 0, 0.6), (3, 0, 0.6)]
    found = members(titles, {0: linked(*rows, (4, 0, 0.9)), 1: linked(*rows)}, of_two_hubs(), None)
    assert found["title"].tolist() == [1, 2]
    assert np.allclose(found["sureness"], [0.9, 0.6])


def answered(*rows):
    return dict(
        zip(
            ("source", "target", "rank", "probability"),
            map(np.array, zip(*rows, strict=True)),
            strict=True,
        )
    )


def test_the_name_is_the_usual_title_and_never_a_weak_a_once_used_or_a_contradicted_one():
    def name(titles, *rows, item=0):
        return names(titles, {0: answered(*rows), 1: answered(*rows)}, of_two_hubs(item), None)[
            "title"
        ].tolist()

    assert name(wiki([0], [1]), (0, 1, 1, 0.8), (0, 0, 1, 0.7)) == [0]
    assert name(wiki([0], [1]), (0, 1, 1, 0.9), (0, 0, 2, 0.3)) == [1]
    assert name(wiki([0], uses=[1]), (0, 0, 1, 0.9)) == name(wiki([0]), (0, 0, 1, 0.5)) == []
    assert name(wiki([0]), (0, 0, 1, 0.65)) == [0]
    assert name(wiki([0]), (0, 0, 1, 0.65), item=1) == []  # its article 1 has another title


def test_clusters_with_the_same_names_merge():
    hubs = [wiki([0], [1], uses=[9, 2]) for _ in range(4)]
    clusters = {"hub": np.repeat(range(4), 2), "cluster": np.array([0, 1, 0, 1, 0, 5, 0, 7])}
    clusters |= {"uses": np.tile([9, 2], 4), "item": np.zeros(8, int)}
    for target, topics in {0: {0}, 1: {0, 1}}.items():
        rows = answered((0, 0, 1, 0.9), (1, target, 1, 0.9))
        found = merged(hubs, {(a, b): rows for a in range(4) for b in range(4)}, clusters)
        assert set(found["cluster"][:4]) == topics


def test_a_compound_counts_for_its_parts_and_a_narrower_title_for_its_subject():
    texts = [
        "Geography",
        "Climate",
        "Geography and climate",
        "Climate of the Faroes",
        "Climate change",
    ]
    known = {"title": np.array([0, 1, 2, 4]), "cluster": np.array([0, 1, 2, 4])}
    clusters = {"hub": np.zeros(5, int), "cluster": np.arange(5), "uses": np.full(5, 9)}
    found = parts(texts, wiki(range(5)), known, {}, clusters)
    assert list(zip(found["title"], found["cluster"], strict=True)) == [(2, 0), (2, 1), (3, 1)]


def test_the_largest_part_keeps_an_id_and_the_rest_is_recorded():
    anchors = dict(enumerate("abcd"))
    ids, changes = lasting_ids(anchors, [(90, 7, 0), (10, 7, 1), (50, 8, 2), (20, 9, 2)], {7, 8, 9})
    assert (ids[0], ids[2]) == (7, 8)
    assert changes == [Change("split", 7, ids[1]), Change("merged", 9, 8)]
    assert ids[3] == lasting_ids({5: "d"}, [], ())[0][5]
    assert ids[3] != lasting_ids({5: "d"}, [], {ids[3]})[0][5]


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 5), st.integers(0, 5)), max_size=12))
def test_ids_are_distinct_and_no_topic_vanishes_unrecorded(overlaps):
    ids, changes = lasting_ids(dict.fromkeys(range(6), "the same anchor"), overlaps, range(1, 6))
    assert len(set(ids.values())) == 6
    merged = {change.topic for change in changes if change.kind == "merged"}
    assert {topic for _, topic, _ in overlaps} - set(ids.values()) == merged
    assert lasting_ids(dict.fromkeys(range(6), "the same anchor"), overlaps[::-1], range(1, 6)) == (
        ids,
        changes,
    )
