"""The extended method: candidates beyond co-occurrence, and evidence beyond the encoder."""

from secalign.arrays import Columns, take
from secalign.methods.extended.augmentations import augmentations
from secalign.methods.extended.columns import SIDES, STATISTICS
from secalign.methods.extended.derived import FEATURES, derive, emphasis
from secalign.methods.extended.profiled import ProfiledWiki
from secalign.methods.extended.statistics import pair
from secalign.methods.method import Ids, Method, Pairwise

PAIRWISE = Pairwise(1, STATISTICS, pair, SIDES)


def candidates(
    statistics: Columns, source: ProfiledWiki, target: ProfiledWiki, only: Ids | None
) -> Columns:
    pairs = PAIRWISE.directed(statistics, source, target, only)
    pairs = take(pairs, pairs["source_pools"] != 0)  # the others are of the opposite direction
    return pairs | derive(pairs, source, target)


EXTENDED = Method(
    name="extended",
    features_version=1,
    features=FEATURES,
    candidates=candidates,
    pairwise=PAIRWISE,
    wiki_type=ProfiledWiki,
    parameters={
        "num_iterations": 300,
        "learning_rate": 0.1,
        "num_leaves": 8,
        "lambda_l2": 50.0,
        "min_data_in_leaf": 40,
        "feature_fraction": 0.25,
        "max_bin": 63,
    },
    pools_spellings=True,
    augmentations=augmentations,
    emphasis=emphasis,
)
