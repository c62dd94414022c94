"""A title is what a reader sees, or it is left out. It is never a fragment."""

import pytest

from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext import templates
from secalign.wikitext.scanner import Scanner
from secalign.wikitext.templates import transcluded


def title(language, markup, **definitions):
    scanner = Scanner(bundled_site(f"{language}wiki"), definitions)
    found = scanner.sections(f"== {markup} ==".encode())
    assert len(found) + scanner.dropped.total() == 1
    return found[0].title if found else None


@pytest.mark.parametrize(
    ("language", "markup", "expected"),
    [
        ("fr", "Le port au {{s-|XVIII}}", "Le port au XVIIIe siècle"),
        ("fr", "Le {{s-|I}} et le {{XXe s}}", "Le Ier siècle et le XXe siècle"),
        ("fr", "Louis {{XIV}} et le {{1er}} corps", "Louis XIV et le 1er corps"),
        ("fr", "Du {{sp-|XV|e|au|XVII|e}}", "Du XVe au XVIIe siècle"),
        ("fr", "Extension du concept au {{mill|II}}", None),
        ("en", "Louis {{XIV}}", None),
        ("en", "Ada&apos;s &amp;apos; &colon;", "Ada's &apos; :"),
        ("en", "The __FILE__ macro__NOTOC__", "The __FILE__ macro"),
        ("zh", "-{net:art}-", "net:art"),
        ("sr", "-{net:art}- -{sr-ec:а;sr-el:a}-", "net:art а"),
        ("en", "1990{{ndash}}1995", "1990–1995"),
        ("en", "1990{{En_dash}}95{{snd}}war{{mdash}}peace", "1990–95 – war—peace"),
        ("en", "Early{{nbsp}}life{{thinsp}}and{{spaces|2}}work", "Early life and work"),
        ("en", "''Harbour''{{'}}s sequel", "Harbour's sequel"),
        ("en", "''Harbour''{{'s}} and ''Port''{{`}}s", "Harbour's and Port's"),
        ("mwl", "{{Ber tamien}}", "Ber tamien"),
        ("en", "{{USA}}", None),
        ("en", "{{int:filedesc}}", None),
        ("en", "{{anchor}}", None),
        ("en", "{{convert|5|km}} race", None),
        ("en", "{{{1}}} race", None),
        ("en", "{{flagicon|Peru}} Peru{{citation needed|date=May}}", "Peru"),
        ("fr", "La tournée {{langue|en|texte=Green Road}}", "La tournée Green Road"),
        ("fr", "La tournée {{langue|en}}", None),
        ("en", "{{lang|2=Été|1=fr|italic=no}} {{nowrap|1=a = b}}", "Été a = b"),
        ("en", "{{lang-de|Haus}} {{transl|ru|ISO|Dom}} {{abbr|UN|United}}", "Haus Dom UN"),
        ("en", "[[War|1990{{ndash}}95]] <small>a{{nbsp}}b</small>", "1990–95 a b"),
        ("en", "Life<ref>{{cite web|title=x}}</ref>", "Life"),
        ("en", "<span style='display:none'>01</span>Life", "Life"),
        ("sr", "Анализа -{[[Рибонуклеинска киселина|RNA]]}-", "Анализа RNA"),
        ("sr", "Албум -{{{lang|en|Help}}}- и -{''Rain''}-", "Албум Help и Rain"),
        ("zh", "[[史|-{zh-hans:历史;zh-hant:歷史}-]]-{H|a=>zh-cn:b}-", "历史"),
        ("zh", "{{lang|en|A}}-{{lang|en|B}}-C", "A-B-C"),
        ("en", "Meaning of [[wikt:fen]]", "Meaning of wikt:fen"),
        ("en", "[[Help:Contents]] and [[:Category:X]]", "Help:Contents and Category:X"),
        ("en", "Bridges [[Category:Bridges|Zed]]", "Bridges"),
        ("ru", "Мосты [[Категория:Мосты|Я]] [[en:Bridges]] [[Файл:a.png|20px]]", "Мосты"),
        ("gd", "Drochaidean [[Roinn-seòrsa:X|Z]]", "Drochaidean"),
        ("nv", "Bridges [[Choyoołʼįįhí:X|Z]]", None),
        ("en", "Two <nowiki>[[lines\nof]]</nowiki> text", "Two [[lines of]] text"),
        ("en", r"The angle <math>\theta</math>", None),
        ("en", "The sign <hiero>A1</hiero>", None),
    ],
)
def test_titles(language, markup, expected):
    assert title(language, markup) == expected


def test_the_wikis_own_short_templates_are_read():
    own = {
        "Year": transcluded("{{#if:{{{1|}}}|Year {{{1}}}|Years}}<noinclude>{{doc}}</noinclude>"),
        "Ver": transcluded("x<onlyinclude>Ver {{nowrap|também}}</onlyinclude>"),
        "Ndash": "{{#invoke:Dash|main}}",
    }
    assert title("pt", "{{year|1}}{{ndash}}{{Year}}", **own) == "Year 1–Years"
    assert title("pt", "{{Ver}}", **own) == "Ver também"


def test_templates_that_multiply_stop_after_a_bounded_number_of_steps(monkeypatch):
    parsed, parse = [], templates.mwparserfromhell.parse
    monkeypatch.setattr(
        templates.mwparserfromhell, "parse", lambda *a, **k: parsed.append(1) or parse(*a, **k)
    )
    assert title("en", "A {{B|x}}", B="{{B|{{{1}}}{{{1}}}}}" * 4) is None
    assert len(parsed) < 110


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=== Career ===\n==== Early ====\n== Death ==\n=== Tomb ===", ["Career", "Death"]),
        ("== Life ==\n== Works =\n", ["Life", "= Works"]),
        ("== Life ==\n<h1>Works</h1>", ["Life", "Works"]),
    ],
)
def test_the_top_level_is_that_of_mediawikis_contents(text, expected):
    found = Scanner(bundled_site("enwiki")).sections(text.encode())
    assert [section.title for section in found] == expected
