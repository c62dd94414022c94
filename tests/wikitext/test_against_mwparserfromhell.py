"""The scanner against a full parse, on real pages. Every difference must be of a known kind."""

import re
from collections import Counter
from itertools import islice

import mwparserfromhell
import pytest

from secalign.wikimedia.pages import read_articles, read_site
from secalign.wikitext.headings import heading_title
from secalign.wikitext.links import article_title
from secalign.wikitext.scanner import Scanner

WIKIS = ["en", "fr", "ru", "ja", "ka", "kk", "bn", "el", "gan", "gd", "frp", "rue"]
BYTES_PER_WIKI = 600_000

# Each edit takes away one cause of difference from the text that the full parser gets.
KNOWN_KINDS = {
    "MediaWiki links gallery captions, which the parser leaves as text": lambda text: re.sub(
        r"(?is)<(gallery|imagemap)[^>]*>(.*?)</\1>", r"\2", text
    ),
    "MediaWiki removes comments first, and an unclosed one hides the rest": lambda text: re.sub(
        r"(?s)<!--.*?(-->|$)", "", text
    ),
    "text after the closing signs cancels a heading, but not for the parser": lambda text: re.sub(
        r"(?m)^=(.*[^=\s])[ \t]*$", r" =\1", text
    ),
    "the parser loses or nests headings inside tags, tables and templates": lambda text: re.sub(
        r"(?i)\{\||\|\}(?!\})|\{\{|\}\}|</?(div|center|small|font|table|tr|td|span|blockquote)\b[^<>]*>",
        "",
        text,
    ),
}


def parsed(text, site):
    sections = mwparserfromhell.parse(text, skip_style_tags=True).get_sections(levels=[2])
    found = [
        (
            heading_title(str(section.nodes[0].title), site),
            {article_title(str(link.title), site) for link in section.filter_wikilinks()} - {None},
        )
        for section in sections
    ]
    return [section for section in found if section[0]]


def real_pages(shared, wiki):
    path = min((shared / "mirror").rglob(f"{wiki}-*.xml.bz2"))
    site, size = read_site(path, wiki), 0
    pages = (page for page in read_articles(path, 0, 10**9, Counter()) if b"\n==" in page.text)
    for page in islice(pages, 150):
        yield site, page
        if (size := size + len(page.text)) > BYTES_PER_WIKI:
            return


@pytest.mark.parametrize("language", WIKIS)
def test_every_difference_is_explained(shared, language):
    outcomes = Counter()
    for site, page in real_pages(shared, f"{language}wiki"):
        scanner, text = Scanner(site), page.text.decode()
        ours = [
            (s.title, set(scanner.linked_titles(s)))
            for s in scanner.sections(page.text)
            if s.level == 2
        ]
        for kind, edit in {"the same": str, **KNOWN_KINDS}.items():
            text = edit(text)
            if parsed(text, site) == ours:
                outcomes[kind] += 1
                break
        else:
            assert parsed(text, site) == ours, page.title
    assert outcomes["the same"] >= outcomes.total() / 2 > 1
