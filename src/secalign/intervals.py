"""How far a measured share may be from the true one."""

Z_95 = 1.96


def wilson_interval(right: int, count: int) -> tuple[float, float]:
    """At 95%. Without a count, it is all of 0 to 1."""
    middle, spread = (
        right + Z_95**2 / 2,
        Z_95 * (right * (1 - right / max(count, 1)) + Z_95**2 / 4) ** 0.5,
    )
    return max(middle - spread, 0) / (count + Z_95**2), min(
        (middle + spread) / (count + Z_95**2), 1
    )
