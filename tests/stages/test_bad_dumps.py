"""A bad dump fails with its file's name, and never passes as a smaller wiki."""

import bz2
import gzip
import hashlib
import random
from collections import Counter

import pytest
from support import extraction, run

from secalign.demo.dumps import SamplePage, write_dump
from secalign.errors import DumpError
from secalign.wikimedia.pages import read_articles
from secalign.wikimedia.sql import read_items

PAGES = [
    SamplePage(f"P{n}", f"==A==\n{random.Random(n).randbytes(600).hex()}", n + 1)
    for n in range(250)
]


def dump_file(root, legacy=False):
    write_dump(root / "dumps", "gdwiki", "2026-11", PAGES, legacy)
    return next((root / "dumps").rglob("gdwiki*.xml.bz2"))


def relist(path, content):
    """As if the damage had happened before the checksum was taken."""
    path.write_bytes(content)
    (path.parent / "SHA256SUMS").write_text(f"{hashlib.sha256(content).hexdigest()}  {path.name}\n")


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]


def recompressed(edit):
    return lambda content: bz2.compress(edit(bz2.decompress(content)), 1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: content[:-3], "cut short"),
        (lambda content: flip(content, len(content) // 2), "damaged"),
        (lambda content: b"<html>Not found</html>", "HTML page"),
        (lambda content: b"", "other content"),
        (recompressed(lambda xml: xml[: xml.rindex(b"</page>") + 8]), "cut short"),
        (recompressed(lambda xml: xml.replace(b"gdwiki", b"gawiki")), "dump of gawiki"),
        (recompressed(lambda xml: xml.replace(b"</page>", b"", 1)), "not closed"),
        (recompressed(lambda xml: xml.replace(b"<page>", b"", 1)), "not opened"),
    ],
)
def test_damage_that_the_checksum_cannot_show(tmp_path, bare_context, damage, cause):
    path = dump_file(tmp_path)
    relist(path, damage(path.read_bytes()))
    with pytest.raises(DumpError, match=f"{path.name}.*{cause}"):
        extraction(bare_context(), "gdwiki")


@pytest.mark.parametrize("step", [10**9, 20_000])
@pytest.mark.parametrize("legacy", [False, True])
def test_no_cut_or_flipped_bit_goes_unnoticed_in_any_range(tmp_path, legacy, step):
    path = dump_file(tmp_path, legacy)
    content = path.read_bytes() if legacy else recompressed(bytes)(path.read_bytes())
    streams = [at for at in range(len(content)) if content.startswith(b"BZh91AY", at)][1:]
    places = [
        *random.Random(0).sample(range(20, len(content) - 20), 8),
        *(at + 6 for at in streams),
    ]
    for damaged in [
        *(flip(content, at) for at in places),
        *(content[:at] for at in places + streams),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(DumpError, match=path.name):
            for start in range(0, len(damaged), step):
                list(read_articles(path, start, start + step, Counter()))


@pytest.mark.parametrize(("remove", "cause"), [(True, "is missing"), (False, "checksum")])
def test_one_bad_wiki_holds_back_no_other(context, project, remove, cause):
    path = dump_file(project)
    path.unlink() if remove else path.write_bytes(flip(path.read_bytes(), 99))
    assert run(ran := context(), "en,gd,fr")["export"] == ["enwiki", "frwiki"]
    assert path.name in str(ran.failures["gdwiki"])
    assert cause in str(ran.failures["gdwiki"])


def test_odd_but_real_content_is_counted_and_no_entity_is_expanded(tmp_path, bare_context):
    pages = [
        SamplePage("Deleted", "GONE", 1),
        SamplePage("Slots", "==Main==", 2),
        SamplePage("Entity", "==ENTITY==", 3),
    ]
    pages += [
        SamplePage("Long", "==S==\n" * 2001, 4),
        SamplePage("Big", "==S==\n" + "x" * 2**23, 5),
    ]
    pages += [SamplePage("Wordy", f"=={'w' * 501}==\n=={'[[' * 40}==", 6)]
    write_dump(tmp_path / "dumps", "gdwiki", "2026-11", pages)
    [path] = (tmp_path / "dumps").rglob("*.bz2")
    xml = b'<!DOCTYPE x [<!ENTITY e "Expanded">]>\n' + bz2.decompress(path.read_bytes()).replace(
        b"ENTITY", b"&e;"
    )
    xml = xml.replace(b'xml:space="preserve">GONE</text>', b'deleted="deleted" />')
    relist(
        path,
        bz2.compress(
            xml.replace(b"Main==</text>", b"Main==</text><content><text>==Other==</text></content>")
        ),
    )
    manifest, counts, _ = extraction(bare_context(), "gdwiki")
    assert counts == {"Main": 1, "&e;": 1}
    assert manifest["dropped"] == {
        "extra content slot": 1,
        "heading past a limit": 2,
        "page with more than 2000 sections": 1,
        "page with more than 8 MiB of wikitext": 1,
        "text deleted or absent": 1,
    }


TABLE = (
    b"CREATE TABLE `page_props` (\n  `pp_value` blob,\n  `pp_page` int,\n  `pp_propname` blob\n);\n"
)
ROWS = b"INSERT INTO `page_props` VALUES ('\xff),(\\'Q9\\',1,\\'wikibase_item\\')',1,'x'),"
ROWS += b"('Q5',2,'wikibase_item');\n"


def test_sql_values_may_hold_anything(tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(TABLE + ROWS))
    assert list(read_items(tmp_path / "t.gz")) == [(2, 5)]


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TABLE + ROWS)[:-9],
        gzip.compress(TABLE + ROWS[:-9]),
        gzip.compress(TABLE + ROWS[:-2] + b",\n"),
        gzip.compress(b""),
    ],
    ids=["gzip", "in a row", "between rows", "empty"],
)
def test_sql_cut_short_is_refused(tmp_path, content):
    (tmp_path / "t.gz").write_bytes(content)
    with pytest.raises(DumpError, match=r"t\.gz"):
        list(read_items(tmp_path / "t.gz"))
