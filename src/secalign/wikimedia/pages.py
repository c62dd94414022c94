"""Articles from MediaWiki's XML exports, read one byte range at a time.

Exports escape every "<" in their content, so tags are found by plain search. No XML parser
runs, which means that no DTD is read and no entity is ever expanded from one.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from secalign.errors import DumpError
from secalign.wikimedia.bzip2 import read_blocks
from secalign.wikimedia.siteinfo import configured_site
from secalign.wikitext.links import Site

TEMPLATE_NAMESPACE = 10
MAX_PAGE_XML_BYTES = 256 * 2**20

_OPEN, _CLOSE, _ENDING = b"<page>", b"</page>", b"</mediawiki>"
_PAGE_HEAD = re.compile(
    rb"<page>\s*<title>([^<]*)</title>\s*<ns>(-?\d+)</ns>\s*<id>(\d+)</id>"
    rb'\s*(<redirect(?: title="([^"]*)")?)?'
)
_TEXT_TAG = re.compile(rb"<text\b[^>]*>")
_CHARACTER_REFERENCE = re.compile(rb"&(?:#\d{1,7}|#x[0-9A-Fa-f]{1,6}|apos);")
_FIRST_LINK = re.compile(rb"\[\[([^\[\]|#]*)")


class Page(NamedTuple):
    id: int
    title: str
    redirect: str | None  # the target's title
    text: bytes
    namespace: int = 0


def read_site(path: Path, wiki: str) -> Site:
    """The wiki's rules with those in the file's header, which must name this wiki."""
    with _blaming(path):
        head = b""
        for _, content in _chunks(path, 0):
            head += content
            if b"</siteinfo>" in head or len(head) > 2**20:
                break
        header, found, _ = head.decode(errors="replace").partition("</siteinfo>")
        if not found or "<mediawiki" not in header:
            raise ValueError("it is not a MediaWiki XML export")
    named = re.search(r"<dbname>([^<]*)<", header)
    if named and named[1] != wiki:
        raise DumpError(f"{path} is a dump of {named[1]}, not of {wiki}. Replace the file.")
    case = re.search(r"<case>([^<]*)<", header)
    namespaces = map(html.unescape, re.findall(r">([^<]+)</namespace>", header))
    category = re.search(r'<namespace key="14"[^<>]*>([^<]+)<', header)
    return configured_site(wiki, namespaces, *(m[1] if m else None for m in (case, category)))


def read_articles(
    path: Path, start: int, end: int, dropped: Counter[str], with_templates: bool = False
) -> Iterator[Page]:
    """Main-namespace pages that begin in this byte range of the file, redirects included."""
    with _blaming(path):
        for xml in _page_elements(path, start, end):
            head = _PAGE_HEAD.match(xml)
            if not head:
                raise ValueError(f"a page lacks its title, namespace or id: {xml[:80]!r}")
            if namespace := int(head[2]):
                dropped["page outside the article namespace"] += 1
                if not with_templates or namespace != TEMPLATE_NAMESPACE:
                    continue
            text, redirect = _latest_text(xml, dropped), head[5] and _unescape(head[5])
            if head[4] and not redirect:
                redirect = link[1] if (link := _FIRST_LINK.search(text)) else b""
            yield Page(
                int(head[3]),
                _unescape(head[1]).decode(errors="replace"),
                None if redirect is None else redirect.decode(errors="replace"),
                text,
                namespace,
            )


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise DumpError(f"{path} can't be read: {error}. Download it again.") from error


def _chunks(path: Path, offset: int) -> Iterator[tuple[int, bytes]]:
    """Content from `offset` on, in pieces that each carry their place in the file."""
    if path.suffix == ".bz2":
        yield from read_blocks(path, offset)
    elif offset == 0:  # an uncompressed file is not split: its first range reads all of it
        with path.open("rb") as file:
            yield from ((0, chunk) for chunk in iter(lambda: file.read(2**20), b""))


def _page_elements(path: Path, start: int, end: int) -> Iterator[bytes]:
    """A page belongs to the range that holds the chunk in which its opening tag starts."""
    buffer, owned, owned_in_all = b"", 0, 0
    between_pages = start == 0  # any other range may begin inside its predecessor's last page
    for offset, chunk in _chunks(path, start):
        buffer += chunk
        if offset < end:
            owned, owned_in_all = len(buffer), owned_in_all + len(chunk)
        done = 0
        while True:
            opening, closing = buffer.find(_OPEN, done), buffer.find(_CLOSE, done)
            if closing >= 0 and not 0 <= opening < closing:
                if between_pages:
                    raise ValueError("a page is not opened")
            elif closing < 0 or opening >= owned:
                break
            elif buffer.find(_OPEN, opening + 1, closing) >= 0:
                raise ValueError("a page is not closed")
            else:
                yield buffer[opening:closing]
            done, between_pages = closing + len(_CLOSE), True
        is_past_the_range = opening >= owned if opening >= 0 else len(buffer) - owned >= len(_OPEN)
        if is_past_the_range:
            return
        done = opening if opening >= 0 else max(done, len(buffer) - 64)
        buffer, owned = buffer[done:], owned - done
        if len(buffer) > MAX_PAGE_XML_BYTES:
            raise ValueError("a page runs past 256 MiB, as in a dump of full histories")
    sees_whole_ending = owned_in_all > len(_ENDING) + 2
    if _OPEN in buffer or (sees_whole_ending and not buffer.rstrip().endswith(_ENDING)):
        raise ValueError("it ends before </mediawiki>, so it was cut short")


def _latest_text(xml: bytes, dropped: Counter[str]) -> bytes:
    """The main slot of the last revision; other slots follow it, inside <content>."""
    tag = _TEXT_TAG.search(xml, max(xml.rfind(b"<revision>"), 0))
    if tag is None or b"deleted=" in tag[0]:
        dropped["text deleted or absent"] += 1
        return b""
    end = tag.end() if tag[0].endswith(b"/>") else xml.index(b"<", tag.end())
    if end == tag.end():  # as exports have given for moved pages
        dropped["page with empty text"] += 1
    if xml.find(b"<content>", end) >= 0:
        dropped["extra content slot"] += 1
    return _unescape(xml[tag.end() : end])


def _unescape(xml: bytes) -> bytes:
    if b"&" not in xml:
        return xml
    text = xml.replace(b"&lt;", b"<").replace(b"&gt;", b">").replace(b"&quot;", b'"')
    text = _CHARACTER_REFERENCE.sub(lambda found: html.unescape(found[0].decode()).encode(), text)
    return text.replace(b"&amp;", b"&")
