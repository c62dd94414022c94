"""Real files from Wikimedia: each is read correctly, or refused with its cause."""

import bz2
import gzip
import shutil
from collections import Counter
from xml.etree import ElementTree

import pytest

from secalign.errors import DumpError
from secalign.wikimedia.http import Client
from secalign.wikimedia.mirror import Mirror
from secalign.wikimedia.pages import read_articles, read_site
from secalign.wikimedia.siteinfo import read_siteinfo
from secalign.wikimedia.snapshots import find_dump
from secalign.wikimedia.sql import read_items
from secalign.wikitext.links import article_title


@pytest.fixture
def formats(shared):
    return shared / "formats"


def parsed_by_a_real_xml_parser(path):
    content = bz2.decompress(path.read_bytes()) if path.suffix == ".bz2" else path.read_bytes()
    pages = ElementTree.fromstring(content).findall("{*}page")
    articles = [
        (
            int(page.findtext("{*}id")),
            page.findtext("{*}title"),
            next((redirect.get("title") for redirect in page.findall("{*}redirect")), None),
            page.findall("{*}revision")[-1].findtext("{*}text").encode(),
        )
        for page in pages
        if page.findtext("{*}ns") == "0"
    ]
    return articles, len(pages)


@pytest.mark.parametrize("step", [10**9, 30_011])
@pytest.mark.parametrize(
    "name",
    [
        "ltgwiki-2017-pages-articles.xml.bz2",
        "aawiki-20260101-pages-meta-current.xml.bz2",
        "enwiktionary-20150224-pages-articles-multistream.xml.bz2",
        "simplewiki-content-export-sample.xml",
    ],
)
def test_xml_whole_and_in_ranges(formats, name, step):
    path, dropped = formats / name, Counter()
    expected, total = parsed_by_a_real_xml_parser(path)
    starts = range(0, path.stat().st_size, step)
    found = [page for at in starts for page in read_articles(path, at, at + step, dropped)]
    assert [page[:4] for page in found] == expected
    assert len(found) + dropped["page outside the article namespace"] == total > 0


def test_the_header_gives_the_wiki_and_its_case(formats):
    path = formats / "enwiktionary-20150224-pages-articles-multistream.xml.bz2"
    assert article_title("cat", read_site(path, "enwiktionary")) == "cat"
    with pytest.raises(DumpError, match="is a dump of enwiktionary, not of enwiki"):
        read_site(path, "enwiki")


def test_an_index_is_refused_as_articles(formats):
    path = formats / "enwiktionary-20150224-pages-articles-multistream-index.txt.bz2"
    with pytest.raises(DumpError, match=r"index\.txt.*not a MediaWiki XML export"):
        read_site(path, "enwiktionary")


def test_page_props(formats):
    found = list(read_items(formats / "rmwiki-20240301-page_props.sql.gz"))
    assert found == [(1, 5296), (799, 72), (3824, 662541)]
    assert list(read_items(formats / "loginwiki-20240501-page_props.sql.gz")) == []


def test_another_table_is_not_taken_for_page_props(formats):
    page = formats / "mtwiki-20160111-page.sql.gz"
    with pytest.raises(DumpError, match="no column pp_page"):
        list(read_items(page))


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("rmwiki-20240301-siteinfo-namespaces.json.gz", "Utilisader"),
        ("jawiki-api-siteinfo.json.gz", "画像"),
        ("trwiki-api-siteinfo.json.gz", "Resim"),
        ("zhwiki-api-siteinfo.json.gz", "媒體檔案"),
    ],
)
def test_siteinfo(formats, name, prefix):
    site = read_siteinfo(formats / name, name.split("-")[0])
    assert article_title(f"{prefix}:x", site) is None
    assert article_title("unknown:x", site) == "Unknown:x"


def test_an_error_page_saved_as_siteinfo_is_refused(formats):
    with pytest.raises(DumpError, match=r"alswiktionary-20180101.*HTML page"):
        read_siteinfo(formats / "alswiktionary-20180101-siteinfo-namespaces.json.gz", "alswiki")


def test_a_split_wiki_gives_its_parts_and_neither_the_joined_file_nor_indexes(formats, tmp_path):
    (tmp_path / "enwiki/20240801").mkdir(parents=True)
    with (
        gzip.open(formats / "enwiki-20240801-dumpstatus.json.gz") as packed,
        (tmp_path / "enwiki/20240801/dumpstatus.json").open("wb") as plain,
    ):
        shutil.copyfileobj(packed, plain)
    dump = find_dump(Mirror(str(tmp_path), Client()), "enwiki", None)
    assert (dump.snapshot, dump.items.name) == ("2024-08", "enwiki-20240801-page_props.sql.gz")
    assert len(dump.pages) > 27
    assert all(".xml-p" in file.name for file in dump.pages)
    assert sum(file.size for file in dump.pages) == pytest.approx(23_851_879_117, rel=1e-4)
