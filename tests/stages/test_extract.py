import pytest
from support import extraction

from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.stages import extract
from secalign.store.tables import DICTIONARY, HEADINGS, OUTLINES, TITLES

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


def outlines(folder):
    titles = [*HEADINGS.columns(folder)["title"], None]
    return [row | {"title": titles[row["title"]]} for row in OUTLINES.read(folder).to_pylist()]


def test_the_outline_has_every_heading_with_its_own_links_and_marks(tmp_path, bare_context):
    text = "{{Box}}\n==A==\n1944\n===B===\n[[Flat]]\n{{Box}}\n1944 1945\n==C {{x|1}}==\n====D===="
    pages = [SamplePage("Deep", text, 1), SamplePage("Flat", "===B===\n====E====", 2)]
    write_dump(tmp_path / "dumps", "gdwiki", "2026-11", pages)
    manifest, counts, sections = extraction(bare_context(), "gdwiki")
    [folder] = (tmp_path / "work/artifacts/extract/gdwiki").glob("*/*")
    rows = outlines(folder)
    assert [(r["item"], r["title"], r["level"], r["depth"], r["parent"]) for r in rows] == [
        (1, "A", 2, 0, -1),
        (1, "B", 3, 1, 0),
        (1, None, 2, 0, -1),
        (1, "D", 4, 1, 2),
        (2, "B", 3, 0, -1),
        (2, "E", 4, 1, 0),
    ]
    assert [(r["size"], r["place"], r["links"], len(r["marks"])) for r in rows[:2]] == [
        (len("\n==A==\n1944"), 0.125, [], 1),
        (len("\n===B===\n[[Flat]]\n{{Box}}\n1944 1945"), 0.375, [2], 2),
    ]
    assert (counts, sections) == ({"A": 1, "B": 1}, [(1, "A", 1, 1, [2]), (2, "B", 1, 1, [])])
    assert manifest["dropped"] == {"heading with a template or formula that can't be read": 1}


def test_the_dumps_templates_give_titles_and_whole_headings(tmp_path, bare_context):
    pages = [
        SamplePage("Porto", "==No {{séc|XX}}==\n{{Caixa}}\n{{refs}}\n[[Porto]]", 1),
        SamplePage("Lisboa", "{{Referências|título=Notas}}\n", 2),
        SamplePage("Predefinição:Séc", "século {{{1}}}<noinclude>[[x]]</noinclude>", namespace=10),
        SamplePage("Predefinição:Caixa", "{| \n|}", namespace=10),
        SamplePage("Predefinição:Refs", redirect="Predefinição:Referências", namespace=10),
        SamplePage(
            "Predefinição:Referências",
            "<h2 id=r>{{{título|Referências}}}</h2>{{#invoke:Lista|refs}}",
            namespace=10,
        ),
    ]
    write_dump(tmp_path / "dumps", "ptwiki", "2026-11", pages)
    assert extraction(bare_context(), "ptwiki")[2] == [
        (1, "No século XX", 1, 2, []),
        (1, "Referências", 2, 1, [1]),
        (2, "Notas", 1, 1, []),
    ]


def test_a_month_from_the_legacy_dump_is_kept_when_its_export_appears(bare_context, tmp_path):
    pages = [SamplePage("A", "==History==", 1), SamplePage("Moved", "", 2)]
    write_dump(tmp_path / "dumps", "gdwiki", "2026-11", pages, legacy=True)
    before, *_ = extraction(bare_context(), "gdwiki")
    assert before["dropped"]["page with empty text"] == 1
    write_dump(tmp_path / "dumps", "gdwiki", "2026-11", pages)
    assert extraction(again := bare_context(), "gdwiki")[0] == before
    assert again.reports["extract"].cached == ["gdwiki"]


def test_a_redirect_to_a_section_names_no_page_but_links_follow_it(tmp_path, bare_context):
    pages = [
        SamplePage("Skye", "==Weather==\n[[Weather]]\n==Rain==\n==Isle==\n==Eilean==", 1),
        SamplePage("Weather", "#REDIRECT [[Skye#Climate]]", redirect="Skye"),
        SamplePage("Rain", redirect="Weather"),
        SamplePage("Isle", "#REDIRECT [[Sky&#101;]] {{R|[[A#b]]}}", redirect="Skye"),
        SamplePage("Eilean", "#REDIRECT [[Skye#]]", redirect="Skye"),
    ]
    write_dump(tmp_path / "dumps", "gdwiki", "2026-11", pages)
    assert extraction(bare_context(), "gdwiki")[2][-1] == (1, "Weather", 1, 4, [1])
    [folder] = (tmp_path / "work/artifacts/extract/gdwiki").glob("*/*")
    named = HEADINGS.columns(folder)["title"][DICTIONARY.columns(folder)["main_spelling"]]
    assert sorted(named) == ["Eilean", "Isle"]
