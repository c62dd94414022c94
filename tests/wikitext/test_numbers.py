import numpy as np
import pytest

from secalign.methods.hub.neighbours import numbers_differ
from secalign.methods.hub.placing import written
from secalign.wikitext.numbers import essential_numbers, renumbered


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("1944", "1945", True),
        ("1944", "Historia", True),
        ("World War I", "Seconde Guerre mondiale (II)", True),
        ("18th century", "XIXe siècle", True),
        ("Season 1", "Saison 2", True),
        ("World War I", "第二次世界大戦", True),
        ("World War II", "第二次世界大戦", False),
        ("20th century", "二十一世紀", True),
        ("1945", "一覧", True),
        ("Henry VIII", "ヘンリーⅦ", True),
        ("19th century", "ХХ століття", True),
        ("1999–00", "1999-2000", False),
        ("1914–8", "1914-1918", False),
        ("List 2", "一覧", False),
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
        ("1990s", "1990", "1850s", None),
        ("1990年", "1990", "1850年", "1850"),
        ("2015–16 season", "Saison 2015-2016", "1999–00 season", "Saison 1999-2000"),
        ("Saison 2015-2016", "2015–16 season", "Saison 1999-2000", "1999–00 season"),
        ("1990s", "Anos 90", "1980s", None),
        ("2 of 2", "2 de 2", "1 of 3", None),
    ],
)
def test_a_pattern_is_followed_only_where_that_is_safe(known, translation, asked, expected):
    assert renumbered(known, translation, asked) == expected


@pytest.mark.parametrize(
    ("title", "essential"),
    [
        ("1909年10月26日", [26, 1909]),
        ("1887年（明治20年）", [1887]),
        ("(20年)", [20]),
        ("1909", [1909]),
    ],
)
def test_a_month_or_an_eras_year_may_be_a_word_elsewhere(title, essential):
    assert essential_numbers(title) == essential
