"""Split work into groups of a bounded weight."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")


def pack(items: Iterable[Item], weight: Callable[[Item], float], limit: float) -> list[list[Item]]:
    """In order. An item that is heavier than the limit gets a group of its own."""
    groups: list[list[Item]] = []
    load = 0.0
    for item in items:
        if not groups or load + weight(item) > limit:
            groups.append([])
            load = 0
        groups[-1].append(item)
        load += weight(item)
    return groups
