"""What a first round of matching says about the second: who else wants a place, and its room."""

import numpy as np

from secalign.compare.outline_evidence import Evidence, Side

_SLACK = 100  # bytes


def rivalry(ours: Side, theirs: Side, odds: np.ndarray) -> Evidence:
    chance = odds / (1 + odds.sum(axis=1, keepdims=True))
    within = chance @ theirs.holds.T  # in the place, or in one of its subsections
    in_top = chance @ ~theirs.is_beside
    inner = ours.holds & ~np.eye(len(odds), dtype=bool)
    found = chance.sum(axis=1)
    own_size = ours.size - (inner & (ours.depth == ours.depth[:, None] + 1)) @ ours.size
    # How many bytes the target spends on one of the source's, going by the surest matches.
    ratios = np.log((theirs.size + _SLACK) / (ours.size + _SLACK)[:, None])
    of_leads = np.log((theirs.prose[0] + _SLACK) / (ours.layout.lead.prose + _SLACK))
    sure = chance**4 * (theirs.number >= 0)
    usual = ((sure * ratios).sum() + 0.1 * of_leads) / (sure.sum() + 0.1)
    spread = (sure * np.abs(ratios - usual)).sum() / (sure.sum() + 0.1)
    spent = np.exp(usual) * (ours.is_apart @ (within * own_size[:, None]))
    spent[:, 0] += np.exp(usual) * ours.layout.lead.prose
    sizes = np.r_[theirs.prose[0], theirs.size[1:]]
    needed = np.exp(usual) * ours.size[:, None]
    room = [np.log((sizes + _SLACK) / (spent + more + _SLACK)) for more in (0, needed)]
    before, after = (_shifted(chance, step) for step in (1, -1))
    return {
        "first_round": np.log(odds + 1e-4).clip(max=9) / 4,
        "chance": chance,
        "found": found[:, None],
        "others_found": (found.sum() - found)[:, None] / len(found),
        "claimed": 1 - np.exp(-(ours.is_apart @ within)),
        "of_parent": ours.best_of(inner.T, in_top),
        "parent_missing": ours.best_of(inner.T, 1 - found[:, None]),
        "of_children": inner @ within / np.maximum(inner.sum(axis=1, keepdims=True), 1),
        "of_previous": before,
        "of_next": after,
        "after_previous": _shifted(before.T, 1).T,
        "before_next": _shifted(after.T, -1).T,
        "room": room[0].clip(-2, 2) / 2,
        "room_left": room[1].clip(-2, 2) / 2,
        "misfit": np.abs(room[1]).clip(0, 2) / 2,
        "better_fit": (np.abs(room[0]) - np.abs(room[1])).clip(-1, 1),
        "sizes_vary": np.array(min(spread, 1)),
    }


def _shifted(matrix: np.ndarray, step: int) -> np.ndarray:
    moved = np.roll(matrix, step, axis=0)
    moved[0 if step > 0 else -1] = 0
    return moved
