"""Clustering, on links that are written out by hand."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from secalign.release.topic_ids import Change, lasting_ids
from secalign.topics.clusters import cluster
from secalign.topics.members import members
from secalign.topics.title_links import Titles, links


def wiki(*articles, items=()):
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
        }
    )


def linked(*rows):
    ours, theirs, strength = map(np.array, zip(*rows, strict=True))
    return {"ours": ours, "theirs": theirs, "strength": strength}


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


def test_titles_of_different_items_never_join():
    chain = {(0, 1): linked((0, 0, 0.9)), (1, 2): linked((0, 0, 0.8)), (0, 2): linked((0, 0, 0.7))}
    for last, expected in {5: [0, 0, 0], 6: [0, 0, 2]}.items():
        found = cluster([wiki([0], items=[5]), wiki([0]), wiki([0], items=[last])], chain)
        assert found["cluster"].tolist() == expected


def test_another_wikis_titles_join_by_their_mean_link_and_stay_apart_if_they_must():
    clusters = {"hub": np.array([0, 1]), "cluster": np.array([0, 0]), "item": np.array([5, 5])}
    # 0 and 1 stand side by side; 2 is a synonym; 3 names another item; one hub alone vouches for 4.
    titles = wiki([0, 1], [2], [3], [4], items=[0, 0, 0, 6])
    rows = [(0, 0, 0.7), (1, 0, 0.9), (2, 0, 0.6), (3, 0, 0.9)]
    found = members(titles, {0: linked(*rows, (4, 0, 0.9)), 1: linked(*rows)}, clusters, None)
    assert found["title"].tolist() == [1, 2]
    assert np.allclose(found["sureness"], [0.9, 0.6])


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
