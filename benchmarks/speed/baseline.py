"""The published design written plainly: Spark DataFrames, mwparserfromhell, default `encode`.

    python -m benchmarks.speed.baseline DUMPS FOLDER STAGE... [--wikis A,B] [--targets A,B]

Each stage reads and writes in FOLDER. Finding the dumps and reading `page_props` are secalign's.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import click
import mwparserfromhell
import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from benchmarks.mirrors import dump_of, wikis_of
from secalign.learning.model import shipped_model
from secalign.methods.published import PUBLISHED
from secalign.runtime.settings import LABSE
from secalign.wikimedia.sql import read_items

PAGES = """wiki string, id long, name string, redirect string,
    sections array<struct<title: string, links: array<string>>>"""
POSITIONS = [f"{side}_from_{end}" for side in ("source", "target") for end in ("top", "bottom")]


def page_name(link: str) -> str:
    name = link.partition("#")[0].replace("_", " ").strip()
    return name[:1].upper() + name[1:]


def parse_pages(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for batch in batches:
        rows = []
        for wiki, xml in zip(batch["wiki"], batch["value"], strict=True):
            page = ElementTree.fromstring(xml[xml.index("<page>") :] + "</page>")
            if page.findtext("ns") != "0":
                continue
            code, sections = mwparserfromhell.parse(page.findtext("revision/text") or ""), []
            for section in code.get_sections(levels=[2]):
                if title := section.get(0).title.strip_code().strip():
                    links = {page_name(str(link.title)) for link in section.ifilter_wikilinks()}
                    sections.append({"title": title, "links": list(links)})
            redirect = next((tag.get("title") for tag in page.iter("redirect")), None)
            rows.append(
                (wiki, int(page.findtext("id")), page.findtext("title"), redirect, sections)
            )
        if rows:
            yield pd.DataFrame(rows, columns=["wiki", "id", "name", "redirect", "sections"])


def extract(spark: SparkSession, folder: Path, dumps: Path, wikis: list[str]) -> None:
    found = [dump_of(dumps, wiki) for wiki in wikis]
    rows = [(d.wiki, *row) for d in found for row in read_items(Path(d.items.location))]
    items = spark.createDataFrame(pd.DataFrame(rows, columns=["wiki", "id", "item"]))
    xml = spark.read.text([file.location for d in found for file in d.pages], lineSep="</page>")
    wiki = F.regexp_extract(F.input_file_name(), r"/(\w+wiki)-[^/]*$", 1).alias("wiki")
    parsed = xml.where(F.contains("value", F.lit("<page>"))).select(wiki, "value")
    parsed.mapInPandas(parse_pages, PAGES).write.parquet(f"{folder}/pages")

    pages = spark.read.parquet(f"{folder}/pages").join(items, ["wiki", "id"], "left")
    meant = pages.select(
        "wiki", F.col("name").alias("link"), F.coalesce("redirect", "name").alias("name")
    )
    linked = meant.join(
        pages.select("wiki", "name", F.col("item").alias("linked")), ["wiki", "name"]
    )
    sections = pages.where("redirect is null").selectExpr(
        "wiki", "item", "size(sections) as total", "posexplode(sections) as (at, section)"
    )
    sections.groupBy("wiki", "section.title").count().write.parquet(f"{folder}/counts")
    key = ["wiki", "item", "section.title", "at + 1 as from_top", "total - at as from_bottom"]
    (
        sections.where("item is not null")
        .selectExpr(*key, "explode_outer(section.links) as link")
        .join(linked, ["wiki", "link"], "left")
        .groupBy("wiki", "item", "title", "from_top", "from_bottom")
        .agg(F.collect_set("linked").alias("links"))
        .write.parquet(f"{folder}/sections")
    )


def embed(folder: Path, every: int) -> None:
    """`encode` batches 32 titles of like length. Of those batches, one in `every` is run."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(LABSE, device="cpu")
    titles = sorted(sorted(set(pd.read_parquet(folder / "counts")["title"])), key=len, reverse=True)
    chosen = np.flatnonzero(np.arange(len(titles)) // 32 % every == every // 2)
    vectors, started = np.zeros((len(titles), 768), np.float32), time.monotonic()
    vectors[chosen] = model.encode([titles[at] for at in chosen])
    skipped = (time.monotonic() - started) * (len(titles) / len(chosen) - 1)
    click.echo(f"\nskipped ({skipped:.1f} s)", err=True)
    save_vectors(folder, titles, vectors)


def save_vectors(folder: Path, titles: list[str], vectors: np.ndarray) -> None:
    np.save(folder / "vectors.npy", vectors)
    pd.DataFrame({"title": titles, "row": range(len(titles))}).to_parquet(folder / "rows.parquet")


def features(spark: SparkSession, folder: Path, targets: list[str]) -> None:
    def side(table: DataFrame, name: str) -> DataFrame:
        return table.toDF(*(c if c == "item" else f"{name}_{c}" for c in table.columns))

    @F.pandas_udf("float")
    def cosine(first: pd.Series, second: pd.Series) -> pd.Series:
        vectors = np.load(folder / "vectors.npy", mmap_mode="r")
        return pd.Series(np.einsum("nd,nd->n", vectors[first], vectors[second]))

    sections = spark.read.parquet(f"{folder}/sections")
    titles = spark.read.parquet(f"{folder}/counts").join(
        spark.read.parquet(f"{folder}/rows.parquet"), "title"
    )
    shared = F.size(F.array_intersect("source_links", "target_links"))
    either = F.size("source_links") + F.size("target_links") - shared
    best = F.max("count").over(Window.partitionBy("source_wiki", "target_wiki", "source_title"))
    (
        side(sections, "source")
        .join(side(sections.where(F.col("wiki").isin(targets)), "target"), "item")
        .where("source_wiki != target_wiki")
        .withColumn("jaccard", shared / F.greatest(either, F.lit(1)))
        .groupBy("source_wiki", "target_wiki", "source_title", "target_title")
        .agg(
            F.count("*").alias("count"),
            F.sum("jaccard").alias("link_sum"),
            F.avg("jaccard").alias("link_mean"),
            *(F.avg(name).alias(name) for name in POSITIONS),
        )
        .withColumn("co_occurrence", F.col("count") / best)
        .join(F.broadcast(side(titles, "source")), ["source_wiki", "source_title"])
        .join(F.broadcast(side(titles, "target")), ["target_wiki", "target_title"])
        .withColumn("edit_distance", F.levenshtein("source_title", "target_title"))
        .withColumn("similarity", cosine("source_row", "target_row"))
        .write.parquet(f"{folder}/features")
    )


def export(spark: SparkSession, folder: Path) -> None:
    model = shipped_model("published")

    @F.pandas_udf("double")
    def probability(*columns: pd.Series) -> pd.Series:
        return pd.Series(1 / (1 + np.exp(-model.scores(np.column_stack(columns)))))

    rivals = Window.partitionBy("source_wiki", "target_wiki", "source_title")
    best = (
        spark.read.parquet(f"{folder}/features")
        .withColumn("probability", probability(*PUBLISHED.feature_names))
        .withColumn("rank", F.row_number().over(rivals.orderBy(F.desc("probability"))))
        .where("rank <= 5")
        .select("source_title", "target_title", "source_wiki", "target_wiki", "probability", "rank")
        .toDF("source", "target", "source_language", "target_language", "probability", "rank")
    )
    for wiki, rows in best.toPandas().groupby("source_language"):
        with closing(sqlite3.connect(folder / f"{wiki}.sqlite")) as db:
            rows.to_sql("alignments", db, index=False)
            db.execute("CREATE INDEX by_source ON alignments(source, target_language)")


@click.command(help=__doc__)
@click.argument("dumps", type=click.Path(path_type=Path))
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("stages", nargs=-1)
@click.option("--wikis")
@click.option("--targets")
@click.option("--embed-every", default=1)
def main(
    dumps: Path, folder: Path, stages: list[str], wikis: str, targets: str, embed_every: int
) -> None:
    names = wikis.split(",") if wikis else wikis_of(dumps)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.shuffle.partitions": 4 * os.cpu_count(),
        "spark.sql.files.maxPartitionBytes": "8m",
        "spark.sql.files.openCostInBytes": "256k",
        "spark.executorEnv.OMP_NUM_THREADS": 1,
    }
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    work = {
        "extract": lambda: extract(spark, folder, dumps, names),
        "embed": lambda: embed(folder, embed_every),
        "features": lambda: features(spark, folder, targets.split(",") if targets else names),
        "export": lambda: export(spark, folder),
    }
    for stage in stages:
        started = time.monotonic()
        work[stage]()
        click.echo(f"\n{stage} ({time.monotonic() - started:.1f} s)", err=True)


if __name__ == "__main__":
    main()
