"""The candidate pools of the extended method, and the table that it keeps for a pair of wikis."""

import pyarrow as pa

from secalign.methods.method import sided
from secalign.store.tables import Table

# How many candidates each pool gives a source title. A pool's bit in `…_pools` is its place here.
POOLS = {
    "co_occurrence": 10,
    "meaning": 14,
    "own_space": 3,
    "other_space": 3,
    "link_profile": 5,
    "trigrams": 3,
}
SHARPNESS = 20  # turns a cosine into log-odds

_OF_THE_PAIR = """link_sum matched informed gap_sum similarity spelling encoder_fit articles
    meaning in_first_space in_second_space link_profile trigrams""".split()
_OF_A_TITLE = """uses log_partition best_dice
    best_meaning best_own_space best_other_space best_link_profile best_trigrams""".split()

STATISTICS = Table.of(
    "pairs",
    first=pa.int32(),
    second=pa.int32(),
    first_pools=pa.uint8(),
    second_pools=pa.uint8(),
    count=pa.int32(),
    oldest_item=pa.int64(),
    newest_item=pa.int64(),
    **dict.fromkeys(_OF_THE_PAIR, pa.float32()),
    **{f"{side}_{name}": pa.float32() for side in ("first", "second") for name in _OF_A_TITLE},
).stored_as(
    encoder_fit="trust",
    in_first_space="lent_by_first",
    in_second_space="lent_by_second",
    first_log_partition="first_pull",
    second_log_partition="second_pull",
    first_best_own_space="first_best_lent",
    second_best_own_space="second_best_lent",
    first_best_other_space="first_best_borrowed",
    second_best_other_space="second_best_borrowed",
)
SIDES = sided("pools", *_OF_A_TITLE) | {
    ("in_first_space", "in_second_space"): ("in_source_space", "in_target_space")
}
