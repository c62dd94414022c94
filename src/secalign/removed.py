"""What earlier releases had, and what to do instead."""

METHOD = "extended"
STAGE = "profiles"
FLAG = "--pool-titles"
ADVICE = (
    "The extended method was removed: hub is more accurate, at an eighth of the cost. Leave out "
    f"--method, {FLAG} and the {STAGE} command, and use the shipped model or train a new one."
)
