"""Set-up that hundreds of tests would repeat, done once in each process."""

import sqlite3
from contextlib import closing
from functools import cache

from secalign.learning import model
from secalign.learning.probability import confidence
from secalign.learning.ranker.forest import Forest


def reuse_forests(patch):
    """Reading a model's trees takes longer than scoring the sample."""
    read = cache(Forest)
    for module in (model, confidence):
        patch.setattr(module, "Forest", lambda text, groups, n: read(text, tuple(groups), n))


def reuse_mlflows_schema(patch):
    """MLflow migrates each new store, for two seconds. Later ones are copies of the first."""
    from mlflow.store.db import utils

    migrate, empty = utils._initialize_tables, []

    def initialize(engine):
        with closing(sqlite3.connect(engine.url.database)) as store:
            if empty:
                empty[0].backup(store)
            else:
                migrate(engine)
                empty.append(sqlite3.connect(":memory:", check_same_thread=False))
                store.backup(empty[0])

    patch.setattr(utils, "_initialize_tables", initialize)
