import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import alignments, query, run

from secalign.release.folder import Folder


def listed(folder):
    """Checked against the files."""
    entries = json.loads((folder / "manifest.json").read_bytes())["databases"]
    for name, entry in entries.items():
        content = (folder / name).read_bytes()
        assert (entry["sha256"], entry["size"]) == (
            hashlib.sha256(content).hexdigest(),
            len(content),
        )
    return entries


def zero_the_middle(path):
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(status.st_size // 3)
        file.write(bytes(min(2**16, status.st_size // 2)))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_it_says_what_each_database_is(sample):
    entries = listed(sample / "out")
    entry = entries["enwiki.sqlite"]
    assert len(entries) == 6
    assert [(entry["rows"],)] == query(
        sample / "out/enwiki.sqlite", "SELECT count(*) FROM alignments"
    )
    assert (entry["snapshots"], entry["method"], entry["corrections"]) == (["2026-11"], "hub", None)
    assert (
        "enwiki" in entry["hubs"] and "shipped" in entry["model"] and "CC BY-SA" in entry["licence"]
    )


@pytest.mark.parametrize("steps", range(5))
def test_it_is_true_wherever_a_writer_is_killed_and_the_next_run_completes_it(
    context, project, monkeypatch, steps
):
    run(context(), "en,fr")
    out, replace, done = project / "out", Path.replace, []
    draft = out / ".secalign/draft"
    draft.write_bytes((out / "enwiki.sqlite").read_bytes())
    query(draft, "UPDATE metadata SET value = 'other' WHERE key = 'licence'")

    def dying(path, target):
        if len(done) == steps:
            raise KeyboardInterrupt
        done.append(replace(path, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        Folder(out).publish(draft, "enwiki.sqlite", {})
    assert "frwiki.sqlite" in listed(out)
    run(context(), "en,fr")
    assert len(listed(out)) == 2


def test_concurrent_writers_lose_no_entry(sample, tmp_path):
    (tmp_path / ".secalign").mkdir()

    def publish(path):
        draft = tmp_path / ".secalign" / path.name
        for _ in range(5):
            draft.write_bytes(path.read_bytes())
            Folder(tmp_path).publish(draft, path.name, Folder(sample / "out").entry(path.name))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(publish, sample.glob("out/*.sqlite")))
    assert listed(tmp_path) == listed(sample / "out")


def edit_by_hand(path):
    query(path, "UPDATE _targets SET title = 'Mine' WHERE id = 1")


def overwrite(path):
    path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize("harm", [zero_the_middle, overwrite, edit_by_hand])
def test_a_damaged_or_edited_database_is_rebuilt_and_set_aside(context, project, harm):
    run(context(), "en,fr")
    before, path = alignments(project / "out"), project / "out/enwiki.sqlite"
    harm(path)
    harmed = path.read_bytes()
    assert run(context(), "en,fr") == {"export": ["enwiki"]}
    assert alignments(project / "out") == before
    assert len(listed(project / "out")) == 2
    assert Folder(project / "out").set_aside(path.name).read_bytes() == harmed


@pytest.mark.parametrize("harm", [zero_the_middle, edit_by_hand])
def test_a_rebuild_drops_other_targets_only_by_force(context, project, harm):
    run(context(hubs="en"), "en", "fr,es")
    harm(project / "out/enwiki.sqlite")
    run(refused := context(hubs="en"), "en", "fr")
    assert "also held eswiki" in str(refused.failures["enwiki"])
    run(context(hubs="en", force=True), "en", "fr")
    assert listed(project / "out")["enwiki.sqlite"]["targets"] == ["frwiki"]


@pytest.mark.parametrize("released", ["6c1204d"], indirect=True)
def test_a_folder_of_the_first_release_is_listed_and_repaired(released, bare_context):
    zero_the_middle(Path("out-published/enwiki.sqlite"))
    assert run(bare_context(method="published", out="out-published"), "en,es,fr") == {
        "export": ["enwiki"]
    }
    assert len(listed(Path("out-published"))) == 3
