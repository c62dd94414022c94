"""The extended method: candidates beyond co-occurrence, and evidence beyond the encoder."""

from secalign.methods.base import Method
from secalign.methods.extended.columns import STATISTICS
from secalign.methods.extended.features import FEATURES, derive, emphasis
from secalign.methods.extended.handicaps import handicaps
from secalign.methods.extended.statistics import pair

EXTENDED = Method(
    name="extended",
    version=1,
    features=FEATURES,
    table=STATISTICS,
    pair=pair,
    derive=derive,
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
    handicaps=handicaps,
    emphasis=emphasis,
)
