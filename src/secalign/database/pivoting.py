"""Answers for a pair that was not scored: what each hub calls the title, and the target that."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from secalign.database.records import Alignment
from secalign.wikitext.numbers import all_numbers, exclude_each_other

_LEAST, _MOST_ANSWERS = 0.1, 5


def through_hubs(
    to_hubs: Iterable[Alignment], onwards: Callable[[str, str], Sequence[Alignment]]
) -> list[Alignment]:
    """Into one wiki. Each hub votes with its best answer, as strongly as that is sure."""
    votes: dict[str, list[float]] = defaultdict(list)
    found: dict[str, Alignment] = {}
    voters = 0.0
    for first in (one for one in to_hubs if one.rank == 1 and one.probability >= _LEAST):
        seconds = [
            one for one in onwards(first.target_language, first.target) if one.probability >= _LEAST
        ]
        voters += first.probability * max((one.probability for one in seconds), default=0)
        for second in seconds:
            votes[second.target].append(first.probability * second.probability)
            found[second.target] = replace(
                first,
                target=second.target,
                target_language=second.target_language,
                level=second.level,
            )
    # The best path's probability, less as far as other hubs lead elsewhere.
    chances = {target: max(own) * (sum(own) / voters) ** 0.5 for target, own in votes.items()}
    ranked = [
        found[target]
        for target in sorted(chances, key=lambda target: (-chances[target], target))
        if chances[target] >= _LEAST
        and not exclude_each_other(all_numbers(found[target].source), all_numbers(target))
    ]
    return [
        replace(
            one,
            probability=round(min(chances[one.target], 0.999), 6),
            rank=rank,
            corrected=False,
            through_hubs=True,
        )
        for rank, one in enumerate(ranked[:_MOST_ANSWERS], 1)
    ]
