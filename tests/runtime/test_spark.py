import os
from functools import partial

from secalign.errors import SecalignError


def test_a_task_that_keeps_dying_fails_alone(engine):
    tasks = [(partial(abs, -number), 1) for number in range(40)]
    tasks[5] = (partial(os._exit, 9), 1)
    results = engine.run(tasks)
    assert isinstance(failure := results.pop(5), SecalignError)
    assert "died 2 times" in str(failure)
    assert results == [number for number in range(40) if number != 5]
