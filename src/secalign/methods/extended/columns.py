"""The candidate pools of the extended method, and the table that it keeps for a pair of wikis."""

import pyarrow as pa

from secalign.store.tables import Table

# How many candidates each pool gives a source title. A pool's bit in `…_pools` is its place here.
POOLS = {
    "co_occurrence": 10,
    "meaning": 14,
    "lent": 3,
    "borrowed": 3,
    "link_profile": 5,
    "trigrams": 3,
}
SHARPNESS = 20  # turns a cosine into log-odds

_OF_THE_PAIR = """link_sum matched informed gap_sum similarity spelling trust articles
    meaning lent_by_first lent_by_second link_profile trigrams""".split()
_OF_A_TITLE = """uses pull best_dice
    best_meaning best_lent best_borrowed best_link_profile best_trigrams""".split()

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
)
