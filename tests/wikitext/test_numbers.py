import numpy as np
import pytest

from secalign.methods.hub.neighbours import numbers_differ
from secalign.methods.hub.placing import written
from secalign.wikitext.numbers import renumbered


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("1944", "1945", True),
        ("1944", "Historia", True),
        ("World War I", "Seconde Guerre mondiale (II)", True),
        ("18th century", "XIXe siècle", True),
        ("Season 1", "Saison 2", True),
        ("18th century", "XVIIIe siècle", False),
        ("19世紀", "XIX век", False),
        ("1944", "১৯৪৪", False),
        ("1990–95", "De 1990 à 1995", False),
        ("10,000 metres", "10 000 mètres", False),
        ("Season 1", "Première saison", False),
        ("I primi 10 anni", "The first 10 years", False),
    ],
)
def test_titles_whose_numbers_differ_are_no_translations(one, other, differ):
    only = np.zeros(1, int)
    assert numbers_differ(written([one]), written([other]), only, only).tolist() == [differ]


@pytest.mark.parametrize(
    ("known", "translation", "asked", "expected"),
    [
        ("2018 season", "Saison 2018", "2019 season", "Saison 2019"),
        ("1990 to 1995", "1995 থেকে ১৯৯০", "2001 to 2004", "2004 থেকে ২০০১"),
        ("1990s", "1990er Jahre", "1980s", "1980er Jahre"),
        ("Season 1", "1re saison", "Season 2", None),
        ("Season 1", "Première saison", "Season 2", None),
        ("1990s", "Anos 90", "1980s", None),
        ("2 of 2", "2 de 2", "1 of 3", None),
    ],
)
def test_a_pattern_is_followed_only_where_that_is_safe(known, translation, asked, expected):
    assert renumbered(known, translation, asked) == expected
