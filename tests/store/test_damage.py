"""Damage to what is stored, and services that are down."""

import bz2
import hashlib
import os
import shutil

import numpy as np
import pytest
from support import alignments, free_port, query, run

from secalign.arrays import unit
from secalign.errors import DamagedArtifactError, SecalignError
from secalign.pipeline.runner import run_to
from secalign.runtime import encoder
from secalign.runtime.selection import Selection
from secalign.store.vectors import VectorStore


def overwrite_middle(path, keep_time=False):
    status, content = path.stat(), path.read_bytes()
    path.write_bytes(
        content[: len(content) // 4] + b"\xaa" * 16 + content[len(content) // 4 + 16 :]
    )
    if keep_time:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("stage", "name", "damage"),
    [
        ("extract", "sections.parquet", overwrite_middle),
        ("embed", "vocabulary.parquet", overwrite_middle),
        ("place", "spread.npy", os.unlink),
        ("hubs", "manifest.json", lambda path: path.write_text("{")),
        ("score", "scores.parquet", lambda path: path.write_text("")),
    ],
)
@pytest.mark.cold
def test_a_damaged_artifact_is_rebuilt_alone(context, project, stage, name, damage):
    run(context(), "en", "fr")
    path = min((project / "work/artifacts" / stage).rglob(name))
    whole = path.read_bytes()
    damage(path)
    assert list(run(context(), "en", "fr")) == [stage]
    assert name == "manifest.json" or path.read_bytes() == whole


@pytest.mark.cold
def test_silent_damage_is_caught_on_reading(context, project):
    run(context(), "en", "fr")
    expected = alignments(project / "out")
    overwrite_middle(
        next((project / "work/artifacts/score").rglob("scores.parquet")), keep_time=True
    )
    run(first := context(out=project / "again"), "en", "fr")
    assert isinstance(first.failures["enwiki"], DamagedArtifactError)
    run(context(out=project / "again"), "en", "fr")
    assert alignments(project / "again") == expected


def test_a_damaged_vector_counts_as_missing(context):
    path = encoder.store_path(context())
    query(path, "UPDATE vectors SET vector = zeroblob(1536) WHERE title = 'Plot'")
    with VectorStore(path) as store:
        assert store.lacking(["Plot", "Cast"]) == {"Plot"}


@pytest.mark.cold
@pytest.mark.encodes
def test_a_lost_vector_is_named_and_made_again(context, project):
    run(context(), "en", "fr", to="embed")
    query(encoder.store_path(context()), "DELETE FROM vectors WHERE title = 'Synopsis'")
    run(first := context(hubs="en"), "en", "fr", to="place")
    assert "has lost the vector of 'Synopsis'" in str(first.failures["frwiki"])
    again = run(context(hubs="en"), "en", "fr", to="place")
    assert again == {"embed": ["frwiki"], "place": ["frwiki"]}


def test_a_damaged_database_is_not_taken_for_up_to_date(context, project):
    run(context(), "en", "fr")
    path = project / "out/enwiki.sqlite"
    path.write_bytes(path.read_bytes()[:-5000])
    assert run(context(), "en", "fr") == {"export": ["enwiki"]}
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


def test_finished_work_is_kept_while_mlflow_is_down(context, project):
    labels, wikis = project / "labels.tsv", "en,es,fr"
    down = context(method="published", tracking_uri=f"http://127.0.0.1:{free_port()}")
    assert len(run(down, wikis, labels=labels)["export"]) == 3
    assert "finished work is kept" in str(down.failures["MLflow"])
    assert list(run(context(method="published"), wikis, labels=labels)) == ["export"]
    assert query(project / "out/enwiki.sqlite", "SELECT DISTINCT model_version FROM targets") == [
        ("secalign-published/1",)
    ]


def test_a_newer_work_directory_is_refused(context, project):
    (project / "work/secalign-format.v2").touch()
    with pytest.raises(SecalignError, match="newer secalign"):
        context()


def test_the_order_of_files_and_pages_changes_no_row(context, project):
    run(context(), "en,fr")
    [listing] = (project / "dumps").glob("other/*/frwiki/2026-11-01/xml/bzip2/SHA256SUMS")
    [whole] = listing.parent.glob("*.bz2")
    header, *pages = (
        bz2.decompress(whole.read_bytes()).removesuffix(b"</mediawiki>\n").split(b"  <page>")
    )
    lines = []
    for number in range(3):
        part = bz2.compress(b"  <page>".join([header, *pages[::-1][number::3]]) + b"</mediawiki>\n")
        (listing.parent / f"part{number}.xml.bz2").write_bytes(part)
        lines.append(f"{hashlib.sha256(part).hexdigest()}  part{number}.xml.bz2\n")
    listing.write_text("".join(reversed(lines)))
    assert run(context(out=project / "shuffled"), "fr,en")["extract"] == ["frwiki"]
    assert alignments(project / "shuffled") == alignments(project / "out")


@pytest.mark.parametrize(
    ("stage", "name", "at"),
    [("place", "own.npy", 999), ("place", "spread.npy", 12), ("hubs", "enwiki.npy", 999)],
)
def test_a_flipped_bit_in_an_array_is_never_scored(aligned, project, stage, name, at):
    before = alignments(project / "out")
    done = run_to(aligned(), Selection.parse("en", "fr"))
    path = done.artifact(stage, *["enwiki"] * (stage == "place")).path / name
    status, content = path.stat(), bytearray(path.read_bytes())
    content[at] ^= 0x40
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    for later in ("score/enwiki/frwiki", *["place/enwiki"] * (stage == "hubs")):
        shutil.rmtree(project / "work/artifacts" / later)
    run(first := aligned(force=True), "en", "fr")
    assert {type(error) for error in first.failures.values()} == {DamagedArtifactError}
    assert alignments(project / "out") == before
    assert stage in run(second := aligned(), "en", "fr")
    assert (second.failures, alignments(project / "out")) == ({}, before)


def test_a_store_holds_vectors_of_both_precisions(tmp_path):
    vectors = unit(np.random.default_rng(0).normal(size=(4, 768)))
    with VectorStore(tmp_path / "store.sqlite") as store:
        store.add("ab", vectors[:2])
        store.add("cd", vectors[2:], in_bytes=True)
        for titles in ("abcd", "cd", "ab"):
            own = vectors[["abcd".index(title) for title in titles]]
            assert np.abs(store.matrix(titles) @ vectors.T - own @ vectors.T).max() < 2e-3
    sizes = query(tmp_path / "store.sqlite", "SELECT length(vector) FROM vectors ORDER BY title")
    assert sizes == [(1536,), (1536,), (769,), (769,)]
