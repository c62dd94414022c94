"""Every documented table, in the tools that users read databases with."""

import re
from importlib.resources import files

import duckdb
import pandas as pd
import pytest
import sqlalchemy
from support import ROOT, query, run

from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages

MANUAL = (ROOT / "docs/database.md").read_text()
TABLES = ["alignments", *re.findall(r"(?m)^\| `(\w+)` \|", MANUAL)]


def in_duckdb(path):
    db, folder = duckdb.connect(), files("duckdb_extension_sqlite_scanner") / "extensions"
    db.load_extension(str(folder / f"v{duckdb.__version__}/sqlite_scanner.duckdb_extension"))
    db.sql(f"ATTACH '{path}' AS out (TYPE sqlite, READ_ONLY)")
    return db


def assert_every_tool_reads(path, tables):
    duck, engine = in_duckdb(path), sqlalchemy.create_engine(f"sqlite:///{path}")
    for table in tables:
        where = " WHERE probability > 0.6" * (table in ("alignments", "titles", "answers"))
        expected = sorted(query(path, f"SELECT * FROM {table}{where}"), key=repr)
        for source in (f"out.{table}", f"sqlite_scan('{path}', '{table}')"):
            assert sorted(duck.sql(f"FROM {source}{where}").fetchall(), key=repr) == expected, table
        columns = sqlalchemy.inspect(engine).get_columns(table)
        assert not [c for c in columns if isinstance(c["type"], sqlalchemy.types.NullType)], table
        frame = pd.read_sql_table(table, engine)
        assert len(frame[frame.probability > 0.6] if where else frame) == len(expected) > 0, table


def test_a_new_database(context, project):
    (project / "c.csv").write_text(
        "source_language,target_language,source,target,verdict\nen,fr,Cast,Acteurs,right"
    )
    pages = {
        "en": [SamplePage("A", "==Only once==\nWords.", 79), SamplePage("Only once", item=80)],
        "fr": [SamplePage("Une seule fois", item=80)],
    }
    for language, more in pages.items():
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", [*sample_pages(language, 64), *more]
        )
    run(context(corrections=project / "c.csv"), "en,es", "fr")
    assert len(TABLES) >= 13
    assert_every_tool_reads(project / "out/enwiki.sqlite", TABLES)


@pytest.mark.parametrize("released", ["f1e89c6"], indirect=True)
def test_an_export_mends_a_database_of_format_2(released, bare_context, tmp_path):
    with pytest.raises(duckdb.Error):
        in_duckdb("out-published/enwiki.sqlite").sql("FROM out.answers").fetchall()
    assert run(bare_context(method="published", out="out-published"), "en", "fr") == {
        "export": ["enwiki"]
    }
    tables = ["alignments", "answers", "evidence"]
    assert_every_tool_reads(tmp_path / "out-published/enwiki.sqlite", tables)
