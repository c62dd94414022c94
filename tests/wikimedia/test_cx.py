import gzip
import json
import shutil
from types import SimpleNamespace

import pytest
from support import invoke

from secalign.demo.dumps import write_cx_corpus
from secalign.errors import DumpError, SecalignError
from secalign.learning.labels.label_sources import cx_translations
from secalign.learning.labels.translations import read_labels
from secalign.wikimedia import crowd
from secalign.wikimedia.cx import find_corpora, read_translations
from secalign.wikimedia.http import Client
from secalign.wikimedia.mirror import Mirror


def unit(source, target, id="1/2", languages=("en", "es")):
    sides = {"source": source and {"content": source}, "target": target and {"content": target}}
    codes = dict(zip(("sourceLanguage", "targetLanguage"), languages, strict=True))
    return json.dumps({"id": id, "mt": {"content": "<h2>Machine</h2>"}} | codes | sides, indent=1)


def read(tmp_path, text):
    (tmp_path / "cx.json.gz").write_bytes(gzip.compress(text.encode()))
    return list(read_translations(tmp_path / "cx.json.gz"))


def test_both_generations_of_headings_and_nothing_else(tmp_path):
    cx2 = '<section rel="cx:Section"><h2><span class="cx-segment">{}</span></h2></section>'
    units = [
        unit("<h2>Paris</h2>", "<h2>París</h2>", id="1/mwcx-source-title"),
        unit(
            "<h2>Life</h2>", '<h2 id="cx5" data-source="5">Vida <sup class="mw-ref">[1]</sup></h2>'
        ),
        unit(cx2.format("R&amp;D"), cx2.format("FoU"), languages=("simple", "nb")),
        unit("<h3>Sub</h3>", "<h4><style>.a{b:c}</style>Bajo</h4>"),
        unit("<p>Text</p>", "<p>Texto</p>"),
        unit("<h2>Untranslated</h2>", None),
        "null",
    ]
    assert read(tmp_path, f"[{','.join(units)}]") == [
        ("enwiki", "eswiki", "Life", "Vida"),
        ("simplewiki", "nowiki", "R&D", "FoU"),
        ("enwiki", "eswiki", "Sub", "Bajo"),
    ]
    assert read(tmp_path, "[]") == []


def test_stray_commas_are_dropped_outside_strings_only(tmp_path):
    one = unit('<h2>A,, "[, ,]" \\</h2>', "<h2>B</h2>")
    text = "[\n,\n" + ",\n,,\n".join([one] * 9000) + ",\n]"
    assert len(text) > 2**20
    assert read(tmp_path, text) == [("enwiki", "eswiki", 'A,, "[, ,]" \\', "B")] * 9000


def test_a_corpus_cut_short_is_refused(tmp_path):
    with pytest.raises(DumpError, match=r"cx\.json\.gz"):
        read(tmp_path, "[" + unit("<h2>A</h2>", "<h2>B</h2>"))


def test_all_three_kinds_of_group_from_the_latest_complete_date(tmp_path):
    groups = {"20261106": ["en2nb", "_2nb", "_2_", "en2fr", "de2nb"], "20261113": ["en2nb"]}
    for date, names in groups.items():
        folder = tmp_path / "other/contenttranslation" / date
        folder.mkdir(parents=True)
        for name in names:
            (folder / f"cx-corpora.{name}.html.json.gz").touch()
            (folder / f"cx-corpora.{name}.text.json.gz").touch()
    found = find_corpora(Mirror(str(tmp_path), Client()), ["enwiki"], ["nowiki"])
    expected = [f"20261106-cx-corpora.{name}.html.json.gz" for name in ("_2_", "_2nb", "en2nb")]
    assert [file.name for file in found] == expected


def test_the_crowdsourced_set_downloads_as_a_labels_file(tmp_path, server):
    sheet = 'secFrom\tlangTo\tprob\tisTranslation\n"Say ""a"""\tB\t0.9\tTrue\nC\tD\t0.5\tFalse\n'
    for source, target in crowd.DIRECTIONS:
        (tmp_path / f"dumps/{source}_to_{target}.csv").write_text(sheet)
    path = tmp_path / "crowd.tsv"
    result = invoke("labels", "--to", path, "--origin", server.url, "--workdir", tmp_path / "work")
    assert "Wrote 28 labels" in result.output
    assert read_labels(path).answers["enwiki", "frwiki"] == {'say"a"': {"b"}}


def test_copies_are_no_labels_old_corpora_go_and_the_disk_is_checked(
    server, bare_context, tmp_path, monkeypatch
):
    rows = [("enwiki", "eswiki", "Early life", target) for target in ("Early life", "Infancia")]
    for date in ("20261030", "20261106"):
        write_cx_corpus(tmp_path / "dumps", date, rows)
        assert cx_translations(bare_context(dumps=server.url), ["enwiki", "eswiki"]) == rows[1:]
        assert [path.name[:8] for path in tmp_path.glob("work/downloads/cx/*")] == [date]
    write_cx_corpus(tmp_path / "dumps", "20261113", rows)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    with pytest.raises(SecalignError, match="This needs about"):
        cx_translations(bare_context(dumps=server.url), ["enwiki", "eswiki"])


def test_a_newest_corpus_that_is_cut_short_gives_way_to_the_one_before(bare_context, tmp_path):
    rows = [("enwiki", "eswiki", "Early life", "Infancia")]
    for date in ("20261030", "20261106"):
        write_cx_corpus(tmp_path / "dumps", date, rows)
    [newest] = tmp_path.glob("dumps/other/*/20261106/*")
    newest.write_bytes(newest.read_bytes()[:-30])
    assert cx_translations(bare_context(), ["enwiki", "eswiki"]) == rows
