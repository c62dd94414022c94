"""Which differences between two titles are only differences of spelling."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial

MAX_QUERY_CHARACTERS = 500  # of a title that a person types

# Separators, stress marks, and the optional vowel points of Arabic and Hebrew.
_IGNORED = re.compile(r"[\s_\u200b-\u200f\u0301\u05b0-\u05c7\u064b-\u0652\u0640]+")
# On Latin and Greek letters, and on ё. Other marks (й, が, Indic vowels) make another letter.
_ACCENTS = re.compile("(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+|(?<=е)\u0308")
_TYPOGRAPHY = str.maketrans("’‘ʼ`´–—‐−", "'''''----")
_ASCII_SEPARATORS = bytes(code for code in range(128) if _IGNORED.match(chr(code)))
_SIGNS = re.compile(f"[{''.join(map(chr, _TYPOGRAPHY))}]")
_OTHER_LETTER_OR_DIGIT = re.compile("[\u0600-\U0001ffff]")
_BETWEEN_WORDS = re.compile(r"[\s\d!-/:-@\[-`{-~«»“”„’–—、・（）]+")
_DIGIT = re.compile(r"[^\D0-9]")


def _letters(pairs: str) -> dict[int, str]:
    return {ord(pair[0]): pair[1:] for pair in pairs.split()}


# Arabic and Persian kaf, and Malayalam's chillu letters as older Unicode spelled them.
_SAME_LETTERS = _letters("كک ൺണ് ൻന് ർര് ൽല് ൾള് ൿക്")
_YE, _DOTLESS_YE = _letters("يی"), _letters("ىی")
# Where those are different letters.
_OWN_YE = {"pswiki": {}, **dict.fromkeys(("arwiki", "arywiki", "arzwiki", "ugwiki"), _YE)}
_TONE_MARKS_MATTER = {"cdowiki", "hakwiki", "viwiki", "zh_min_nanwiki"}
_CHINESE = {"ganwiki", "wuuwiki", "zh_classicalwiki", "zh_yuewiki", "zhwiki"}
_CYRILLIC = {"shwiki": "sr", "srwiki": "sr"}
# anyascii does these, but for the letters that the language's Latin alphabet writes otherwise.
_ROMANISED = {
    "crhwiki": "жj хh чc шs ыi йy ёo юu эe ъ ь",
    "iuwiki": "ᐅu ᐳpu ᑐtu ᑯku ᒍgu ᒧmu ᓄnu ᓱsu ᓗlu ᔪju ᕗvu ᕈru ᖁqu ᖑngu",
    "kkwiki": "жj хx чc шs щsc ыi йy уw ғg ңn юyw яya ъ ь",
    "kuwiki": "ئ اa ەe ۆo وu wu یi يi yi ێe ژj شs چc جc خx ڤv غx حh ع",
    "mniwiki": "",
    "shiwiki": "ɣgh ɛe ⵄe ⴻe",
    "tgwiki": "жz хx чc шs ҷç ғg ёjo юju яja йj ъ' ь",
    "tlywiki": "жj хx чc шs ыi јy ҹc ғg әe əe",
    "uzwiki": "жj хx ўo ғg ёyo ъ ь ʻ ' ‘ ’ ʼ `",
    "zghwiki": "ɣgh ɛe ⵄe ⴻe",
}


def fold(title: str) -> str:
    """Ignores case, spacing, Unicode form, accents and typographic variants, in any wiki.

    Released databases and models hold these keys, so this rule stays as it is.
    """
    if title.isascii():
        return (
            title.replace("`", "'")
            .lower()
            .encode()
            .translate(None, _ASCII_SEPARATORS)
            .decode()
            .rstrip(":.")
            or title
        )
    # Twice, since decomposing destroys some variants (´) and makes others (in ŉ).
    plain = _plain_signs(unicodedata.normalize("NFKD", _plain_signs(title)))
    plain = _ACCENTS.sub("", _IGNORED.sub("", plain.casefold()).replace("ı", "i"))
    return unicodedata.normalize("NFC", plain.rstrip(":.")) or title


def _plain_signs(text: str) -> str:
    return text.translate(_TYPOGRAPHY) if _SIGNS.search(text) else text  # a search is far quicker


@lru_cache(maxsize=2**14)
def search_key(title: str, wiki: str) -> str:
    """As `fold`, and also the same for the scripts and letter forms that the wiki mixes."""
    convert = _converter(wiki)
    if convert:
        title = convert(unicodedata.normalize("NFC", title).lower()) or title
    if not _OTHER_LETTER_OR_DIGIT.search(title):
        return fold(title)
    key = fold(title).translate(_SAME_LETTERS | _OWN_YE.get(wiki, _YE | _DOTLESS_YE))
    return _DIGIT.sub(lambda digit: str(int(digit[0])), key)


def spelling_key(title: str, wiki: str) -> str:
    """The same for all spellings of one title. Unlike a search, it tells tones apart."""
    if wiki in _TONE_MARKS_MATTER:
        return "".join(unicodedata.normalize("NFC", title).casefold().split()).rstrip(":.") or title
    return search_key(title, wiki)


def words_in(title: str, wiki: str) -> list[str]:
    """Their search keys."""
    return [search_key(word, wiki) for word in _BETWEEN_WORDS.split(title) if word]


def distinct_words(titles: Iterable[str], wiki: str) -> set[str]:
    typed = {word for title in titles for word in _BETWEEN_WORDS.split(title) if word}
    return {search_key(word, wiki) for word in typed}


def converts_script(wiki: str) -> bool:
    return wiki in _CHINESE or wiki in _CYRILLIC or wiki in _ROMANISED


@cache
def _converter(wiki: str) -> Callable[[str], str] | None:
    if wiki in _CHINESE:
        from opencc import OpenCC

        return OpenCC("t2s").convert
    if wiki in _CYRILLIC:
        from cyrtranslit import to_latin

        return partial(to_latin, lang_code=_CYRILLIC[wiki])
    if wiki in _ROMANISED:
        from anyascii import anyascii

        letters = _letters(_ROMANISED[wiki])
        return lambda title: anyascii(_digraphs(title, wiki).translate(letters))
    return None


def _digraphs(title: str, wiki: str) -> str:
    doubled = {"crhwiki": [("къ", "q"), ("дж", "c")], "kuwiki": [("وو", "u")]}
    for letters, latin in doubled.get(wiki, []):
        title = title.replace(letters, latin)
    return title
