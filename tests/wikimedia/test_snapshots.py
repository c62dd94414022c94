import json
import shutil

import pytest

from secalign.demo.dumps import SamplePage, write_dump
from secalign.errors import DumpError, DumpNotReadyError, SecalignError
from secalign.wikimedia.http import Client
from secalign.wikimedia.mirror import Mirror
from secalign.wikimedia.snapshots import find_dump
from secalign.wikimedia.wikis import cx_code, parse_wikis

PAGES = [SamplePage("A", "==B==", item=1)]


@pytest.fixture
def root(tmp_path):
    for month in ("2026-09", "2026-10", "2026-11"):
        write_dump(tmp_path / "dumps", "gdwiki", month, PAGES)
    return tmp_path / "dumps"


@pytest.fixture(params=["folder", "http"])
def mirror(request, root, server):
    return Mirror(server.url if request.param == "http" else str(root), Client())


def checksums(root, month):
    return root / f"other/mediawiki_content_current/gdwiki/{month}-01/xml/bzip2/SHA256SUMS"


def test_the_latest_month_or_the_one_asked_for(mirror):
    assert find_dump(mirror, "gdwiki", None).snapshot == "2026-11"
    assert find_dump(mirror, "gdwiki", "2026-09").pages[0].name == "gdwiki-2026-09-01-p1p1.xml.bz2"


def test_months_still_in_progress_are_passed_over(root, mirror):
    checksums(root, "2026-11").unlink()
    status = root / "gdwiki/20261001/dumpstatus.json"
    status.write_text(status.read_text().replace("done", "in-progress"))
    assert find_dump(mirror, "gdwiki", None).snapshot == "2026-09"
    with pytest.raises(
        DumpNotReadyError, match=r"gdwiki has no complete 2026-10.*lacks page_props"
    ):
        find_dump(mirror, "gdwiki", "2026-10")


def test_exports_come_first_and_legacy_dumps_second(root, mirror):
    write_dump(root, "gdwiki", "2026-11", PAGES, legacy=True)
    assert "multistream" not in find_dump(mirror, "gdwiki", None).pages[0].name
    checksums(root, "2026-11").unlink()
    assert "multistream" in find_dump(mirror, "gdwiki", None).pages[0].name


def test_a_mirror_may_keep_other_apart(root, tmp_path):
    shutil.move(root / "other", tmp_path / "elsewhere")
    dump = find_dump(Mirror(str(root), Client(), str(tmp_path / "elsewhere")), "gdwiki", None)
    assert dump.pages[0].location.startswith(str(tmp_path / "elsewhere"))


@pytest.mark.parametrize("name", ["../x.xml.bz2", "/x.xml.bz2", "a\\x.xml.bz2"])
def test_listed_names_must_stay_in_their_folder(root, mirror, name):
    checksums(root, "2026-11").write_text(f"{'0' * 64}  {name}\n")
    jobs = {"pagepropstable": {"status": "done", "files": {f"{name}page_props": {}}}}
    (root / "gdwiki/20261001/dumpstatus.json").write_text(json.dumps({"jobs": jobs}))
    for month in ("2026-11", "2026-10"):
        with pytest.raises(DumpError, match="not a file in its folder"):
            find_dump(mirror, "gdwiki", month)


def test_an_html_page_in_place_of_a_listing_is_named(root, mirror):
    (root / "gdwiki/20261101/dumpstatus.json").write_text("<html>Sorry</html>")
    with pytest.raises(DumpError, match=r"20261101/dumpstatus\.json"):
        find_dump(mirror, "gdwiki", None)


def test_wiki_names():
    names = parse_wikis("fr, FRWIKI;nb no yue zh-min-nan be-tarask simple")
    assert names == [
        "frwiki",
        "nowiki",
        "zh_yuewiki",
        "zh_min_nanwiki",
        "be_x_oldwiki",
        "simplewiki",
    ]
    assert [cx_code(name) for name in names] == ["fr", "nb", "yue", "nan", "be-tarask", "simple"]
    assert (len(parse_wikis("default")), len(parse_wikis("all"))) == (205, 348)
    with pytest.raises(SecalignError, match=r"'../fr' is not a Wikipedia"):
        parse_wikis("../fr")
