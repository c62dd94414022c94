"""The `-{…}-` markup of wikis that convert between scripts."""

import re
from functools import partial

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # noncharacters, which no text holds
# Templates take braces in pairs, so a converter's brace is the odd one of a run.
_OPENING = re.compile(r"-\{(?=(?:\{\{)*+(?!\{))")
_CLOSING = re.compile(r"(?<!\})((?:\}\})*+)\}-")
_INNERMOST = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_SCRIPTS = "hans|hant|cn|tw|hk|mo|sg|my|ec|el|cyrl|latn|arab|kz|tr|cans|tfng|beng|mtei"
_LANGUAGES = {"iuwiki": "iu|ike", "ganwiki": "gan|zh", "wuuwiki": "wuu|zh"}  # if not its own


def set_aside(markup: str) -> str:
    """Hides the converter's braces from the parser, which reads the links and templates inside."""
    return _CLOSING.sub(rf"\1{_CLOSE}", _OPENING.sub(_OPEN, markup))


def resolve(text: str, wiki: str) -> str:
    """Each conversion that `set_aside` marked gives its first variant."""
    language = _LANGUAGES.get(wiki) or re.escape(wiki.removesuffix("wiki").partition("_")[0])
    variant = re.compile(rf"(?i)\s*(?:{language})(?:-(?:{_SCRIPTS})){{0,2}}\s*:([^;]*)")
    changed = 1
    while changed:
        text, changed = _INNERMOST.subn(partial(_first_variant, variant), text)
    return text.replace(_OPEN, "-{").replace(_CLOSE, "}-")


def _first_variant(variant: re.Pattern[str], conversion: re.Match[str]) -> str:
    flags, bar, rules = conversion[1].partition("|")
    if not bar:
        rules = flags
    elif flags.strip() in {"H", "T", "-"}:
        return ""
    elif flags.strip() == "R":
        return rules
    first = variant.match(rules)
    return first[1].strip() if first else rules.partition("=>")[0]
