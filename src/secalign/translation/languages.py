"""How each family of models is told what to translate from and into."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from secalign.errors import NotFoundError
from secalign.wikimedia.wikis import cx_code

_SAME_LANGUAGE = 5  # in CLDR's distances: another region, but not another script or language
_USUAL_CODES = {"simple": "en", "ns": "nso"}
# NLLB's codes, where CLDR's nearest is none or another language. shwiki writes in Latin letters.
_NLLB_CODES = {
    "azb": "azb_Arab",
    "crh": "crh_Latn",
    "ff": "fuv_Latn",
    "ko": "kor_Hang",
    "ps": "pbt_Arab",
    "qu": "quy_Latn",
    "sat": "sat_Olck sat_Beng",  # the first models misnamed its script
    "sh": "bos_Latn",
    "tw": "twi_Latn",
}
_LANGUAGE_TOKEN = re.compile(r"__([a-z]{2,3})__|([a-z]{2,3}_[A-Z][A-Za-z]{1,3})")


@dataclass(frozen=True)
class Prompt:
    prefix: str = ""
    source_code: str | None = None
    target_code: str | None = None
    first_token: int | None = None  # which the decoder is made to start with


def prompt_for(name: str, config: Any, tokenizer: Any, source: str, target: str) -> Prompt:
    """A model that names no languages is taken at the user's word."""

    def code(wiki: str, known: Any, role: str) -> str:
        if found := _closest(cx_code(wiki), list(known)):
            return found
        listed = ", ".join(sorted(known))
        raise NotFoundError(
            f"{name} can't translate {role} {wiki}; it has {listed}. Choose another --translator."
        )

    tasks = {
        tuple(task.removeprefix("translation_").split("_to_")): settings["prefix"]
        for task, settings in (getattr(config, "task_specific_params", None) or {}).items()
        if task.startswith("translation_") and "prefix" in settings
    }
    if tasks:  # T5
        start = code(source, {pair[0] for pair in tasks}, "from")
        end = code(target, {pair[1] for pair in tasks if pair[0] == start}, "into")
        return Prompt(tasks[start, end])
    if tokens := _language_tokens(tokenizer):  # M2M100, NLLB and mBART
        start, end = code(source, tokens, "from"), code(target, tokens, "into")
        return Prompt("", start, end, tokenizer.convert_tokens_to_ids(tokens[end]))
    if marks := getattr(tokenizer, "supported_language_codes", None):  # Marian, many targets
        return Prompt(f">>{code(target, [mark.strip('<>') for mark in marks], 'into')}<< ")
    if getattr(tokenizer, "target_lang", None):  # Marian, one pair
        code(source, tokenizer.source_lang.split("+"), "from")
        code(target, tokenizer.target_lang.split("+"), "into")
    return Prompt()


def _language_tokens(tokenizer: Any) -> dict[str, str]:
    if not hasattr(tokenizer, "src_lang"):
        return {}
    # M2M100's tokenizer may leave its languages out of its special tokens.
    tokens = getattr(tokenizer, "lang_token_to_id", tokenizer.all_special_tokens)
    found = map(_LANGUAGE_TOKEN.fullmatch, tokens)
    return {token[1] or token[2]: token[0] for token in found if token}


def _closest(code: str, known: list[str]) -> str | None:
    from langcodes import closest_supported_match

    for exact in filter(known.__contains__, _NLLB_CODES.get(code, "").split()):
        return exact
    usual = {_USUAL_CODES.get(name, name): name for name in known}
    with suppress(ValueError):  # some wikis' codes are not language tags
        match = closest_supported_match(_USUAL_CODES.get(code, code), list(usual), _SAME_LANGUAGE)
        return usual.get(match or "")
    return None
