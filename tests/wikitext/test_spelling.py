import pytest
from hypothesis import given
from hypothesis import strategies as st

from secalign.wikitext.spelling import fold, search_key, spelling_key


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("External links", " external  Links:", True),
        ("Références", "References", True),
        ("Приёмы", "Приемы", True),
        ("Œuvre d’art", "œuvre d'art", True),
        ("ＤＶＤ", "dvd", True),
        ("Мой", "Мои", False),
        ("かき", "かぎ", False),
        ("कल", "काल", False),
        ("C", "C++", False),
    ],
)
def test_fold_joins_spellings_but_not_words(one, other, same):
    assert (fold(one) == fold(other)) == same


@given(st.text(st.characters(codec="ascii"), min_size=1))
def test_the_shortcut_for_ascii_is_the_general_rule(title):
    assert fold("é" + title) == "e" + fold("x" + title)[1:]


@pytest.mark.parametrize(
    ("wiki", "one", "other"),
    [
        ("ganwiki", "历史", "歷史"),
        ("srwiki", "Историја", "Istorija"),
        ("shwiki", "Књижевност и ђаци", "Književnost i đaci"),
        ("uzwiki", "Ҳаёти ва ижоди, ўқиш", "Hayoti va ijodi, oʻqish"),
        ("kkwiki", "Өмірбаяны", "Ömirbayanı"),
        ("tgwiki", "Таърих ва ҷуғрофия", "Ta'rix va çuƣrofija".replace("ƣ", "g")),
        ("crhwiki", "Тарих ве къырым джогърафиясы", "Tarih ve qırım coğrafiyası"),
        ("tlywiki", "Тарых", "Tarıx"),
        ("iuwiki", "ᐃᓄᒃᑎᑐᑦ", "Inuktitut"),
        ("shiwiki", "ⴰⵎⵣⵔⵓⵢ", "Amzruy"),
        ("kuwiki", "مێژوو", "Mêjû"),
        ("fawiki", "تاريخ", "تاریخ"),
        ("fawiki", "پيوندهاي بيروني", "پیوندهای بیرونی"),
        ("arwiki", "كتاب", "کتاب"),
        ("mlwiki", "അവാർഡുകൾ", "അവാര്\u200dഡുകള്\u200d"),
        ("bnwiki", "১৯৪৪", "1944"),
    ],
)
def test_one_title_in_many_spellings(wiki, one, other):
    assert spelling_key(one, wiki) == spelling_key(other, wiki) == search_key(one, wiki)


@pytest.mark.parametrize(
    ("wiki", "one", "other"),
    [
        ("jawiki", "機", "机"),
        ("ruwiki", "Сон", "Son"),
        ("arwiki", "على", "علي"),
        ("pswiki", "سړی", "سړي"),
        ("viwiki", "Mà", "Má"),
    ],
)
def test_other_wikis_keep_those_apart(wiki, one, other):
    assert spelling_key(one, wiki) != spelling_key(other, wiki)
