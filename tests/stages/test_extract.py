import pytest
from support import extraction

from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.stages import extract
from secalign.store.tables import TITLES

PAGES = [
    SamplePage(
        "Skye", "[[Oban]]\n==Life==\n[[isle]] [[Nowhere]]\n===Sub===\n[[Oban]]\n==Notes==", 1
    ),
    SamplePage("Oban", "==Notes==\n[[Skye]] [[The isle#Top]] [[Loop]] [[Talk:Oban]]", 2),
    SamplePage("Isle", redirect="Skye", item=99),
    SamplePage("The isle", redirect="Isle"),
    SamplePage("Loop", redirect="Loop"),
    SamplePage("No item", "==Notes==\n==notes=="),
    SamplePage("Oban again", "==Life==", 2),
    SamplePage("Talk:Oban", "==Chat==", 3, namespace=1),
]


@pytest.mark.parametrize("legacy", [False, True])
def test_sections_links_counts_and_what_was_left_out(tmp_path, bare_context, legacy):
    write_dump(tmp_path / "dumps", "gdwiki", "2026-11", PAGES, legacy)
    manifest, counts, sections = extraction(bare_context(), "gdwiki")
    assert sections == [(1, "Life", 1, 2, [1, 2]), (1, "Notes", 2, 1, []), (2, "Notes", 1, 1, [1])]
    assert counts == {"Notes": 3, "Life": 2, "notes": 1}
    assert manifest["dropped"] == {
        "article without an item": 1,
        "page outside the article namespace": 1,
        "redirect loop": 1,
        "second article on one item": 1,
    }


def test_the_result_does_not_depend_on_how_the_file_is_split(tmp_path, bare_context, monkeypatch):
    write_dump(tmp_path / "dumps", "frwiki", "2026-11", sample_pages("fr", 500), legacy=True)
    whole = extraction(bare_context(), "frwiki")
    monkeypatch.setattr(extract, "_SMALLEST_RANGE", 1000)
    split = extraction(bare_context(workdir=tmp_path / "split"), "frwiki")
    assert split[1:] == whole[1:]
    assert (
        split[0]["files"]["titles.parquet"]["sha256"]
        == whole[0]["files"]["titles.parquet"]["sha256"]
    )


def test_chinese_variants_share_their_most_used_spelling(tmp_path, bare_context):
    page = SamplePage("A", "==參考文獻==\n==参考文献==\n==參考文獻==\n==历史==", 1)
    write_dump(tmp_path / "dumps", "zhwiki", "2026-11", [page])
    extraction(bare_context(), "zhwiki")
    [folder] = (tmp_path / "work/artifacts/extract/zhwiki").glob("*/*")
    titles = TITLES.columns(folder)
    main = dict(zip(titles["title"], titles["title"][titles["main_spelling"]], strict=True))
    assert main == {"參考文獻": "參考文獻", "参考文献": "參考文獻", "历史": "历史"}


def test_over_http_a_dump_is_needed_only_until_it_is_extracted(tmp_path, bare_context, server):
    write_dump(tmp_path / "dumps", "gdwiki", "2026-11", PAGES)
    over_http = extraction(bare_context(dumps=server.url), "gdwiki")
    for path in list((tmp_path / "work/downloads").rglob("*.*")):
        path.unlink()
    server.requests.clear()
    assert extraction(bare_context(dumps=server.url), "gdwiki") == over_http
    assert not [path for path, _ in server.requests if path.endswith((".bz2", ".gz"))]
    assert extraction(bare_context(), "gdwiki") == over_http
