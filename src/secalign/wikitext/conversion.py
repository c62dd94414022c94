"""The `-{…}-` markup of wikis that convert between scripts."""

import re

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # noncharacters, which no text holds
# Templates take braces in pairs, so a converter's brace is the odd one of a run.
_OPENING = re.compile(r"-\{(?=(?:\{\{)*+(?!\{))")
_CLOSING = re.compile(r"(?<!\})((?:\}\})*+)\}-")
_INNERMOST = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_VARIANT = re.compile(r"\s*[a-z]{2,3}(?:-[A-Za-z]+)*\s*:([^;]*)")


def set_aside(markup: str) -> str:
    """Hides the converter's braces from the parser, which reads the links and templates inside."""
    return _CLOSING.sub(rf"\1{_CLOSE}", _OPENING.sub(_OPEN, markup))


def resolve(text: str) -> str:
    """Each conversion that `set_aside` marked gives its first variant."""
    changed = 1
    while changed:
        text, changed = _INNERMOST.subn(_first_variant, text)
    return text.replace(_OPEN, "-{").replace(_CLOSE, "}-")


def _first_variant(conversion: re.Match[str]) -> str:
    flags, bar, rules = conversion[1].partition("|")
    if not bar:
        rules = flags
    elif flags.strip() in {"H", "T", "-"}:
        return ""
    elif flags.strip() == "R":
        return rules
    variant = _VARIANT.match(rules)
    return variant[1].strip() if variant else rules.partition("=>")[0]
