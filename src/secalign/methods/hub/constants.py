"""The settings of placing and searching that are not fitted. A model's card records them."""

from typing import NamedTuple


class Placing(NamedTuple):
    dimensions: int = 128
    # The log of two sections' affinity: for shared clues, against gaps in position, bulk and depth,
    clues: float = 8
    position: float = 3
    bulk: float = 0.5
    depth: float = 1
    holdings: float = 2  # for holding the same kind of thing, and against another job
    agreement: float = 6  # and for each unit of cosine between what their titles are held to mean
    slack: float = 0.5  # the affinity of staying unmatched
    doubt: float = 0.7  # a belief of this length counts half
    job_support: float = 10  # the length of the context that a usual title gets from its job
    blind_fit: float = 0.05  # up to this encoder fit, own vectors count for nothing,
    full_fit: float = 0.3  # and from this one, in full
    half_own_support: float = 10  # at which an own vector has lost half of what it can lose
    # In cosine: for each e-fold of uses, and against a title that was surely left untranslated.
    use_bonus: float = 0.03
    untranslated_penalty: float = 0.5
    least_share: float = -8  # the log of a title's uses over the commonest's; rarer ones are alike
    sharpness: float = 20  # turns a cosine into log-odds


PLACING = Placing()
