"""Read pages and items from Spark tables instead of dumps, in the layouts of Wikimedia's own."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from secalign.errors import SecalignError
from secalign.runtime.context import Context
from secalign.stages.extract.scan import DISAMBIGUATIONS, ITEMS, scan_pages
from secalign.stages.stage import Failures
from secalign.store.artifact import Artifact, Draft
from secalign.wikimedia.pages import Page
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikimedia.snapshots import Dump

# For each known layout, the SQL that gives our columns.
_CONTENT_LAYOUTS = {
    "revision_text": {  # wmf.mediawiki_wikitext_current
        "wiki": "wiki_db",
        "namespace": "page_namespace",
        "redirect": "page_redirect_title",
        "text": "revision_text",
    },
    "revision_content_slots": {  # wmf_content.mediawiki_content_current_v1
        "wiki": "wiki_id",
        "namespace": "page_namespace_id",
        "redirect": "page_redirect_target",
        "text": "if(revision_content_is_visible, "
        "try_element_at(revision_content_slots, 'main').content_body, null)",
    },
}

Rows = list[dict[str, Any]]


def is_parquet(item_table: str) -> bool:
    return "/" in item_table or item_table.endswith(".parquet")


def table_inputs(context: Context) -> dict[str, Any]:
    """A catalog table is known by its name and the month; Parquet files by their content."""
    content, items = context.settings.content_table, context.settings.item_table
    inputs: dict[str, Any] = {"content table": content, "item table": items}
    if items and is_parquet(items) and "://" not in items:
        path = Path(items).resolve()
        files = [path] if path.is_file() else sorted(filter(Path.is_file, path.rglob("[!._]*")))
        if not files:
            raise SecalignError(f"{items} holds no Parquet files. Check --item-table.")
        inputs["item table"] = [context.workdir.digest(file) for file in files]
    return {name: value for name, value in inputs.items() if value}


def scan_tables(
    context: Context, dumps: Sequence[Dump], parts: Path, with_text: set[str]
) -> Failures:
    """Writes the parts that the dumps' own files don't supply."""
    from pyspark.errors import AnalysisException
    from pyspark.sql import SparkSession

    session, settings = SparkSession(context.engine.spark), context.settings
    by_month = defaultdict(list)
    failed: Failures = {}
    for dump in dumps:
        by_month[dump.snapshot].append(dump.wiki)
    kinds: list[tuple[str, str | None, Any, Any]] = [
        ("pages", settings.content_table, select_pages, partial(_write_pages, with_text)),
        ("items", settings.item_table, select_items, _write_items),
    ]
    for kind, table, select, write in kinds:
        if not table:
            continue
        for month, wikis in by_month.items():
            try:
                is_files = kind == "items" and is_parquet(table)
                rows = select((session.read.parquet if is_files else session.table)(table), month)
                work = partial(_write_parts, write, parts, kind, context.scratch)
                job = rows.where(rows["wiki"].isin(wikis)).mapInArrow(work, "wiki string")
            except AnalysisException as error:
                cause = str(error).partition("\n")[0]
                raise SecalignError(
                    f"{table} can't be read: {cause} See docs/cluster.md."
                ) from error
            found = {row.wiki for row in context.engine.wait_for(job.collect, lambda: None)}
            for wiki in set(wikis) - found:
                absent = SecalignError(
                    f"{table} has no rows for {wiki} in {month}. Check --snapshot."
                )
                failed.setdefault(wiki, absent)
    return failed


def select_pages(table: Any, month: str) -> Any:
    marker = next((name for name in _CONTENT_LAYOUTS if name in table.columns), "revision_text")
    layout = _CONTENT_LAYOUTS[marker]
    if "snapshot" in table.columns:
        table = table.where(table["snapshot"] == month)
    return table.where(f"{layout['namespace']} in (0, 10)").selectExpr(
        f"{layout['wiki']} as wiki",
        "page_id as id",
        f"{layout['namespace']} as namespace",
        "replace(page_title, '_', ' ') as title",
        f"nullif({layout['redirect']}, '') as redirect",
        f"cast(coalesce({layout['text']}, '') as binary) as text",
    )


def select_items(table: Any, month: str) -> Any:
    """From the last weekly snapshot that is not after the month."""
    if "snapshot" in table.columns:
        week = table["snapshot"].cast("string")
        weeks = [row[0] for row in table.select(week).distinct().collect() if row[0][:7] <= month]
        table = table.where(week == max(weeks, default=""))
    item = "try_cast(regexp_extract(cast(item_id as string), '^[Qq]?([0-9]{1,12})$', 1) as bigint)"
    columns = ["wiki_db as wiki", "cast(page_id as bigint) as page_id", f"{item} as item"]
    return table.selectExpr(*columns).where("item is not null and page_id is not null")


def _write_parts(
    write: Callable[[str, Rows, Draft], None],
    parts: Path,
    kind: str,
    scratch: Path,
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """Parts are named by partition and batch, so a repeated task writes the same ones."""
    from pyspark import TaskContext

    task = TaskContext.get()
    assert task is not None
    partition = task.partitionId()
    for number, batch in enumerate(batches):
        by_wiki = defaultdict(list)
        for row in batch.to_pylist():
            by_wiki[row.pop("wiki")].append(row)
        for wiki, rows in by_wiki.items():
            with Artifact(parts / wiki / f"{kind}-{partition:06}-{number:06}").build(
                scratch
            ) as draft:
                write(wiki, rows, draft)
        yield pa.record_batch({"wiki": pa.array(list(by_wiki), pa.string())})


def _write_pages(with_text: set[str], wiki: str, rows: Rows, draft: Draft) -> None:
    scan_pages((Page(**row) for row in rows), bundled_site(wiki), wiki in with_text, draft)


def _write_items(wiki: str, rows: Rows, draft: Draft) -> None:
    DISAMBIGUATIONS.write_rows(draft.path, [])  # an item table doesn't tell them
    ITEMS.write_rows(draft.path, [(row["page_id"], row["item"]) for row in rows])
