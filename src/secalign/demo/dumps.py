"""Write pages as a tree in the layout of dumps.wikimedia.org."""

import bz2
import gzip
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from secalign.digests import file_digest
from secalign.wikimedia.wikis import cx_code

HEADER = """\
<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">
  <siteinfo>
    <sitename>Invented sample</sitename>
    <dbname>{wiki}</dbname>
    <case>first-letter</case>
    <namespaces>
      <namespace key="0" case="first-letter" />
      <namespace key="1" case="first-letter">Talk</namespace>
    </namespaces>
  </siteinfo>
"""
_PAGE = """\
  <page>
    <title>{title}</title>
    <ns>{namespace}</ns>
    <id>{id}</id>{redirect}
    <revision>
      <id>{id}</id>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text xml:space="preserve">{text}</text>
    </revision>
  </page>
"""
_FOOTER = "</mediawiki>\n"
PAGE_PROPS = """\
CREATE TABLE `page_props` (
  `pp_page` int(10) unsigned NOT NULL,
  `pp_propname` varbinary(60) NOT NULL,
  `pp_value` blob NOT NULL,
  `pp_sortkey` float DEFAULT NULL,
  PRIMARY KEY (`pp_page`,`pp_propname`)
) ENGINE=InnoDB DEFAULT CHARSET=binary;
"""


class SamplePage(NamedTuple):
    title: str
    text: str = ""
    item: int | None = None
    redirect: str | None = None
    namespace: int = 0


def write_dump(
    root: Path,
    wiki: str,
    month: str,
    pages: Iterable[SamplePage],
    legacy: bool = False,
) -> None:
    """As a content file export, or as a legacy multistream dump. Page ids count from 1."""
    date, header = month.replace("-", "") + "01", HEADER.format(wiki=wiki)
    run, jobs = root / wiki / date, {}
    items: list[int | None] = []

    def elements() -> Iterator[str]:
        for page in pages:
            items.append(page.item)
            yield page_xml(len(items), page)

    if legacy:
        listed = list(elements())
        hundreds = ["".join(listed[at : at + 100]) for at in range(0, len(listed), 100)]
        streams = b"".join(bz2.compress(text.encode()) for text in [header, *hundreds, _FOOTER])
        name = f"{wiki}-{date}-pages-articles-multistream.xml.bz2"
        jobs["articlesmultistreamdump"] = _job(run / name, streams)
    else:
        folder = root / f"other/mediawiki_content_current/{wiki}/{month}-01/xml/bzip2"
        folder.mkdir(parents=True, exist_ok=True)
        with bz2.open(folder / "draft", "wb") as file:
            file.writelines(map(str.encode, chain([header], elements(), [_FOOTER])))
        path = (folder / "draft").replace(folder / f"{wiki}-{month}-01-p1p{len(items)}.xml.bz2")
        _write(folder / "SHA256SUMS", f"{file_digest(path)}  {path.name}\n".encode())
    jobs["pagepropstable"] = _job(run / f"{wiki}-{date}-page_props.sql.gz", _page_props(items))
    _write(run / "dumpstatus.json", json.dumps({"version": "0.8", "jobs": jobs}).encode())


def write_cx_corpus(
    root: Path, date: str, translations: Iterable[tuple[str, str, str, str]]
) -> None:
    def unit(title: str) -> dict[str, str]:
        heading = f'<h2><span class="cx-segment">{escape(title)}</span></h2>'
        return {"content": f'<section rel="cx:Section">{heading}</section>'}

    units = [
        {
            "id": f"{number}/1",
            "sourceLanguage": cx_code(source_wiki),
            "targetLanguage": cx_code(target_wiki),
            "source": unit(source),
            "mt": None,
            "target": unit(target),
        }
        for number, (source_wiki, target_wiki, source, target) in enumerate(translations, 1)
    ]
    path = root / f"other/contenttranslation/{date}/cx-corpora._2_.html.json.gz"
    _write(path, gzip.compress(json.dumps(units, indent=1).encode(), mtime=0))


def page_xml(page_id: int, page: SamplePage) -> str:
    text = page.text or (f"#REDIRECT [[{page.redirect}]]" if page.redirect else "")
    return _PAGE.format(
        id=page_id,
        title=escape(page.title),
        namespace=page.namespace,
        redirect=f"\n    <redirect title={quoteattr(page.redirect)} />" if page.redirect else "",
        text=escape(text, {'"': "&quot;"}),
    )


def _page_props(items: Sequence[int | None]) -> bytes:
    rows = [f"({n},'wikibase_item','Q{item}',NULL)" for n, item in enumerate(items, 1) if item]
    insert = "INSERT INTO `page_props` VALUES\n" + ",\n".join(rows) + ";\n" if rows else ""
    return gzip.compress((PAGE_PROPS + insert).encode(), mtime=0)


def _job(path: Path, content: bytes) -> dict[str, object]:
    _write(path, content)
    facts = {"size": len(content), "sha1": hashlib.sha1(content).hexdigest()}
    return {"status": "done", "files": {path.name: facts}}


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
