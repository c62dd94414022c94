"""Real runs in processes of their own, stopped, starved of disk, or run side by side."""

import resource
import shutil
import signal

import pytest
from support import WITHOUT_SPARK, alignments, command, query, run

from benchmarks.kills import interrupt, leftovers, start
from secalign.runtime import encoder

pytestmark = pytest.mark.cold

WIKIS = "en,es,fr"
ARGUMENTS = ["run", "--wikis", WIKIS, "--dumps", "dumps"]


def modified(project):
    return {
        path: path.stat().st_mtime_ns
        for path in (project / "work/artifacts").rglob("manifest.json")
    }


def test_killed_in_each_stage_in_turn(context, project):
    arguments, store = [*ARGUMENTS, "--labels", "labels.tsv"], encoder.store_path(context())
    vectors = store.read_bytes()
    query(store, "DELETE FROM vectors WHERE title = 'Plot'")
    (project / "work/tmp").rename(project / "this test's")
    moments = [
        ("work/tmp/*/parts/*/*", signal.SIGKILL),
        ("work/encoder.log", signal.SIGKILL),
        ("work/artifacts/embed/frwiki/*", signal.SIGKILL),
        ("work/artifacts/place/*/*", signal.SIGINT),
        ("work/artifacts/train/*/*", signal.SIGKILL),
        ("work/artifacts/score/*/*/*", signal.SIGKILL),
        ("work/artifacts/topics/*/*", signal.SIGKILL),
        ("out/.secalign/*wiki.draft", signal.SIGKILL),
    ]
    finished = {}
    for pattern, how in moments:
        # Spark's processes must end with the run: in a scan, after Ctrl-C, and in an export.
        has_spark = "parts" in pattern or how == signal.SIGINT or "draft" in pattern
        process = start(arguments, project, *[] if has_spark else [WITHOUT_SPARK])
        assert interrupt(process, lambda pattern=pattern: any(project.glob(pattern)), how), pattern
        if pattern == "work/encoder.log":
            store.write_bytes(vectors)  # which spares the rerun ten seconds
        assert finished.items() <= modified(project).items()
        finished = modified(project)
    assert command(*arguments, program=WITHOUT_SPARK, cwd=project).returncode == 0
    assert finished.items() <= modified(project).items()
    assert leftovers(project) == []

    shutil.copytree(project / "work/vectors", project / "calm/vectors")
    run(
        context(workdir=project / "calm", out=project / "expected"),
        WIKIS,
        labels=project / "labels.tsv",
    )
    assert alignments(project / "out") == alignments(project / "expected")


def test_a_write_that_fails_leaves_the_old_database(context, project):
    run(context(hubs=WIKIS), "en", "fr")
    before = alignments(project / "out")
    run(context(out=project / "expected"), WIKIS)

    def starve():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    starved = command(*ARGUMENTS, program=WITHOUT_SPARK, cwd=project, preexec_fn=starve)
    assert starved.returncode == 1
    assert "Check the disk" in starved.stderr
    assert "Traceback" not in starved.stderr
    assert alignments(project / "out") == before
    assert list(run(context(), WIKIS)) == ["export"]
    assert alignments(project / "out") == alignments(project / "expected")


def test_two_runs_on_one_work_directory_keep_each_others_targets(context, project):
    every_hub = ["--hubs", "en,es,fr,ru,ja,ar"]
    runs = [
        start(
            ["run", "--wikis", "en", "--targets", targets, "--dumps", "dumps", *every_hub],
            project,
            WITHOUT_SPARK,
        )
        for targets in ("es,fr,ja", "fr,ru,ar")
    ]
    assert [process.wait() for process in runs] == [0, 0]
    assert leftovers(project) == []
    run(context(hubs=every_hub[1], out=project / "together"), "en", "es,fr,ja,ru,ar")
    assert alignments(project / "out") == alignments(project / "together")
