"""Phase 1 from real catalog tables with the schemas of Wikimedia's."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import extraction

from secalign.demo.sample import sample_pages
from secalign.errors import SecalignError

pytestmark = pytest.mark.spark

PAGES = list(enumerate(sample_pages("fr", 64), 1))
OLD, NEW = "wmf.mediawiki_wikitext_current", "wmf_content.mediawiki_content_current_v1"
ITEMS = "wmf.wikidata_item_page_link"


@pytest.fixture(scope="module")
def catalog(real_spark, tmp_path_factory):
    from pyspark.sql import SparkSession

    spark, folder = SparkSession(real_spark.spark), tmp_path_factory.mktemp("warehouse")
    for database in ("wmf", "wmf_content"):
        spark.sql(f"CREATE DATABASE {database} LOCATION '{folder / database}'")

    def save(name, schema, rows, *partitions):
        spark.createDataFrame(rows, schema).write.partitionBy(*partitions).saveAsTable(name)

    save(
        OLD,
        """page_id bigint, page_namespace int, page_title string, page_redirect_title string,
           revision_text string, snapshot string, wiki_db string""",
        [(n, 0, p.title, p.redirect or "", p.text, "2026-11", "frwiki") for n, p in PAGES]
        + [
            (900, 0, "Older", "", "==X==", "2026-10", "frwiki"),
            (901, 1, "Talk", "", "==X==", "2026-11", "frwiki"),
        ],
        "snapshot",
        "wiki_db",
    )
    save(
        NEW,
        """page_id bigint, page_namespace_id int, page_title string, page_redirect_target string,
           revision_content_is_visible boolean,
           revision_content_slots map<string, struct<content_body: string>>, wiki_id string""",
        [
            (n, 0, p.title.replace(" ", "_"), p.redirect, True, {"main": (p.text,)}, "frwiki")
            for n, p in PAGES
        ]
        + [
            (900, 0, "Hidden", None, False, {"main": ("==X==",)}, "frwiki"),
            (1, 0, "A", None, True, {}, "dewiki"),
        ],
        "wiki_id",
    )
    weeks = {"2026-11-02": 5000, "2026-11-23": 0, "2026-12-07": 7000}
    save(
        ITEMS,
        "item_id string, wiki_db string, page_id bigint, page_namespace int, snapshot string",
        [
            (f"Q{p.item + shift}", "frwiki", n, 0, week)
            for week, shift in weeks.items()
            for n, p in PAGES * 2
            if p.item
        ],
        "snapshot",
    )


@pytest.mark.parametrize("table", [OLD, NEW])
def test_tables_give_what_the_dump_gives(catalog, context, table):
    from_tables = context(content_table=table, item_table=ITEMS, snapshot="2026-11")
    assert extraction(from_tables, "frwiki")[1:] == extraction(context(), "frwiki")[1:]


def test_parquet_replaces_page_props(context, project):
    expected = extraction(context(), "frwiki")
    (project / "dumps/frwiki/20261101/dumpstatus.json").unlink()
    rows = [{"wiki_db": "frwiki", "page_id": n, "item_id": p.item} for n, p in PAGES]
    pq.write_table(pa.Table.from_pylist(rows), project / "items.parquet")
    assert (
        extraction(context(item_table=str(project / "items.parquet")), "frwiki")[1:] == expected[1:]
    )


@pytest.mark.parametrize(
    ("table", "wiki", "cause"),
    [("wmf.absent", "frwiki", "wmf.absent can't be read"), (OLD, "gdwiki", "no rows for gdwiki")],
)
def test_a_missing_table_or_wiki_is_named(catalog, context, table, wiki, cause):
    with pytest.raises(SecalignError, match=cause):
        extraction(context(content_table=table, item_table=ITEMS, snapshot="2026-11"), wiki)
