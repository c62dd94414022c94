"""Runs a stage's jobs in the test's own process, for the tests that are not about Spark."""

import pickle

import cloudpickle

from secalign.runtime.spark import Engine, outcome


class InProcess(Engine):
    """Tasks and results are still pickled, so each sees only what Spark would send it."""

    slots = 2

    @property
    def spark(self):
        raise AssertionError("Mark this test `spark`.")

    def run(self, tasks):
        sent = (pickle.loads(cloudpickle.dumps(work)) for work, _ in tasks)
        return [pickle.loads(pickle.dumps(outcome(work, self.log))) for work in sent]


if __name__ == "__main__":  # the command line, for tests that need a process but no Spark
    from secalign.cli import main
    from secalign.runtime import context

    context.Engine = InProcess
    main()
