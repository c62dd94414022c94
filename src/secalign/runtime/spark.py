"""Spark, started only when there is work, and stopped without leaving a JVM behind."""

import os
import re
import shutil
import subprocess
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, TypeVar

from secalign.bundles import pack
from secalign.errors import SecalignError, TransientError
from secalign.progress import progress_bar
from secalign.runtime import machine
from secalign.runtime.settings import Settings

DRIVER_GB, WORKER_GB = 2.0, 2.5
_DEATHS_OF_A_TASK, _TRIES_OF_A_BUNDLE = 2, 32
_LESS_MEMORY = "Run again, with a lower --memory-gb or --max-titles."
JAVA_REMEDY = (
    "Spark needs Java 17 or newer: install it (apt install openjdk-17-jre-headless, "
    "or brew install openjdk@17) or set JAVA_HOME."
)

Task = tuple[Callable[[], Any], float]  # what a worker calls, and its rough cost
Result = TypeVar("Result")


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    reply = subprocess.run([java, "-version"], capture_output=True, text=True) if java else None
    version = reply and re.search(r'version "(\d+)', reply.stderr)
    if not version or int(version[1]) < 17:
        raise SecalignError(JAVA_REMEDY)


def local_workers(settings: Settings) -> int:
    memory = settings.memory_gb or machine.memory_gb()
    return max(1, min(machine.cores(), int((memory - DRIVER_GB) / WORKER_GB)))


class Engine:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        self.settings, self._scratch = settings, scratch
        self.log = settings.workdir / "spark.log"
        self.description = ""  # of the progress bar
        self._spark: Any = None
        self._gateway: Any = None

    @property
    def spark(self) -> Any:
        """The SparkContext."""
        if self._spark is None:
            self._start()
        return self._spark

    @property
    def slots(self) -> int:
        with self._explaining_failures():
            return self.spark.defaultParallelism

    def run(self, tasks: Sequence[Task]) -> list[Any]:
        """Each task's result, or its expected failure: one bad task holds back no other."""
        if not tasks:
            return []
        bundles = _bundle([weight for _, weight in tasks], self.slots)
        notes = Path(mkdtemp(dir=self._scratch))
        numbered = [[(number, tasks[number][0]) for number in bundle] for bundle in bundles]
        with self._explaining_failures():
            done = self.spark.accumulator(0)
            work = partial(_run_bundle, notes=notes, done=done, log=self.log)
            job = self.spark.parallelize(numbered, len(numbered)).flatMap(work)
        with progress_bar(self.description, len(tasks), " tasks") as bar:
            results = dict(self.wait_for(job.collect, lambda: bar.update(done.value - bar.n)))
        return [results[number] for number in range(len(tasks))]

    def wait_for(self, action: Callable[[], Result], tick: Callable[[], Any]) -> Result:
        pool = ThreadPoolExecutor(1)
        try:
            with self._explaining_failures():
                future = pool.submit(action)
                while not wait([future], timeout=0.2).done:
                    tick()
                return future.result()
        finally:
            pool.shutdown(wait=False)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        from py4j.protocol import Py4JError

        try:
            yield
        except (Py4JError, ConnectionError, EOFError) as error:
            cause, victim = "A Spark job failed", "a worker was killed"
            with suppress(subprocess.TimeoutExpired):
                status = self._gateway.proc.wait(timeout=1)
                cause, victim = f"Spark's JVM ended (status {status})", "the system killed it"
            raise TransientError(
                f"{cause}; {self.log} may say why. Finished work is kept: run again, "
                f"with a lower --memory-gb if {victim} for lack of memory."
            ) from error

    def _start(self) -> None:
        check_java()
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        from py4j.protocol import Py4JError
        from pyspark import SparkConf, SparkContext
        from pyspark.errors import PySparkRuntimeError
        from pyspark.java_gateway import launch_gateway

        conf = SparkConf(loadDefaults=False).setAll(list(self._properties().items()))
        try:
            with self.log.open("ab") as log:
                self._gateway = launch_gateway(conf, {"stdout": log, "stderr": log})
            self._spark = SparkContext(conf=conf, gateway=self._gateway)
        except (Py4JError, PySparkRuntimeError) as error:
            raise TransientError(f"Spark did not start; {self.log} says why.") from error

    def _properties(self) -> dict[str, str]:
        master = (
            self.settings.spark_master
            or f"local[{local_workers(self.settings)},{_TRIES_OF_A_BUNDLE}]"
        )
        # Unless it reads tables, the JVM only hands out tasks, and a quick start matters most.
        reads_tables = self.settings.content_table or self.settings.item_table
        quick = "" if reads_tables else "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        properties = {
            "spark.master": master,
            "spark.task.maxFailures": str(_TRIES_OF_A_BUNDLE),
            "spark.app.name": "secalign",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.memory": "4g" if reads_tables else "1g",
            "spark.driver.extraJavaOptions": f'{quick} "-Djava.io.tmpdir={self._scratch}"',
            "spark.executorEnv.OMP_NUM_THREADS": "1",
            "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
            # glibc would give each passing array back to the system, and fault it in again.
            "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(2**25),
            "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(2**28),
        }
        if master.startswith("local"):
            properties["spark.driver.host"] = properties["spark.driver.bindAddress"] = "127.0.0.1"
        return properties | self.settings.spark_conf

    def stop(self) -> None:
        if self._gateway is None:
            return
        from pyspark import SparkContext

        try:
            if self._spark is not None and self._gateway.proc.poll() is None:
                self._spark.stop()
        finally:
            self._gateway.shutdown()
            self._gateway.proc.stdin.close()  # the JVM exits when its input ends
            self._gateway.proc.wait()
            SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
            self._spark = self._gateway = None


def _run_bundle(
    bundle: list[tuple[int, Callable[[], Any]]], notes: Path, done: Any, log: Path
) -> Iterator[tuple[int, Any]]:
    """A note names the task in hand. If Spark repeats the bundle, that task had killed it."""
    in_hand, deaths = (notes / f"{bundle[0][0]}.{kind}" for kind in ("in-hand", "deaths"))
    if in_hand.exists():
        with deaths.open("a") as file:
            file.write(in_hand.read_text())
    died = Counter(map(int, deaths.read_text().split())) if deaths.exists() else Counter()
    with in_hand.open("wb", buffering=0) as note:
        for number, work in bundle:
            os.pwrite(note.fileno(), b"%12d\n" % number, 0)
            if died[number] < _DEATHS_OF_A_TASK:
                yield number, outcome(work, log)
            else:
                cause = f"Its worker died {died[number]} times, most likely for lack of memory"
                yield number, TransientError(f"{cause}; {log} says why. {_LESS_MEMORY}")
            done.add(1)


def outcome(work: Callable[[], Any], log: Path) -> Any:
    """A task's result, or its failure in words."""
    try:
        return work()
    except SecalignError as error:
        return error
    except OSError as error:
        return system_fault(error)
    except MemoryError:
        return TransientError(f"Its worker ran out of memory. {_LESS_MEMORY}")
    except Exception as error:
        traceback.print_exc()
        return SecalignError(
            f"Its task raised {type(error).__name__}: {str(error)[:200]}. That is a fault in "
            f"secalign, and {log} has the traceback to report."
        )


def system_fault(error: OSError) -> SecalignError:
    return TransientError(
        f"{error}. Check the disk's free space and permissions, then run again: "
        "finished work is kept."
    )


def _bundle(weights: Sequence[float], slots: int) -> list[list[int]]:
    """Heavy tasks first and alone; light ones together, since a Spark task costs about 0.1 s."""
    enough = sum(weights) / (8 * slots)
    heavy_first = sorted(range(len(weights)), key=lambda number: -weights[number])
    return pack(heavy_first, weights.__getitem__, enough)
