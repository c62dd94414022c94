"""From a DAG's form to a request, and from flags in messages back to the form's fields."""

import os
import re
from datetime import UTC, datetime, timedelta
from typing import Any

from secalign.errors import SecalignError
from secalign.release.gap_lists import ALL
from secalign.runtime.selection import Selection, require_among_sources
from secalign.runtime.settings import Settings, load_settings
from secalign.wikimedia.wikis import parse_wikis

Request = dict[str, Any]  # sources, targets, settings, and what else its DAG's form asked for

_BUILT_IN, _LATE = "the built-in default", timedelta(days=3)
_WIKI_FIELDS = {
    "sources": "Source wikis",
    "targets": "Target wikis",
    "hubs": "Hubs",
    "gaps_from": "Gaps from",
    "match_from": "Match from",
    "translate_from": "From",
    "translate_to": "Into",
}
_FIELDS = {
    "wikis": "Source wikis",
    "targets": "Target wikis",
    "labels": "Training labels",
    "test-labels": "Test labels",
    "translator": "Translator to tune",
    "max-changed": "Max changed",
    "gaps-from": "Gaps from",
    "match-from": "Match from",
    **{
        name: name.capitalize()
        for name in "snapshot method hubs pairs model floor corrections force".split()
    },
}
_FLAG = re.compile(r"`[^`]*`|(?<![\w/-])--([a-z][a-z-]+)")


def read(given: dict[str, Any], dag_run: dict[str, Any], defaults: tuple[str, str]) -> Request:
    """`defaults` are the wikis of a form that names none, and where they come from."""
    if dag_run["type"] == "backfill":
        refuse_an_unchosen_backfill(dag_run["conf"])
    sources, wikis_from = (given["sources"], "the form") if given["sources"] else defaults
    date = dag_run["logical_date"]
    if dag_run["type"] == "scheduled" and not dag_run["was_cleared"]:
        refuse_a_surprise(wikis_from, datetime.now(UTC) - date)
    month = f"{date:%Y-%m}" if dag_run["type"] in ("scheduled", "backfill") else None
    try:
        return draft_request(given | {"sources": sources, "wikis_from": wikis_from}, month)
    except SecalignError as error:
        raise SecalignError(f"{error}\nThe source wikis come from {wikis_from}.") from error


def default_wikis(variable: str, value: str | None, fallback: str) -> tuple[str, str]:
    """The wikis of a run whose form names none, and where they come from."""
    if value:
        return value, f"the Variable {variable}"
    if value := os.environ.get(variable.upper()):
        return value, f"{variable.upper()} in the environment"
    return fallback, _BUILT_IN


def refuse_a_surprise(wikis_from: str, lateness: timedelta) -> None:
    """Of a scheduled run. After a backfill, Airflow starts the current month by itself."""
    if wikis_from == _BUILT_IN and lateness > _LATE:
        raise SecalignError(
            f"Airflow started this month {lateness.days} days late, as it does after a backfill or "
            "a pause, and nobody has chosen its wikis. To align all 205, clear this run; for "
            "fewer, first set the Variable secalign_wikis."
        )


def refuse_an_unchosen_backfill(sent: dict[str, Any] | None) -> None:
    """The default wikis were chosen for the monthly run, if at all."""
    if not (sent or {}).get("sources"):
        raise SecalignError(
            "This backfill was sent no wikis, so nothing was started. Airflow sends the form only "
            "if “Override parameters on existing runs” is ticked. Backfill again with that, with "
            "--wikis filled in, and with “Missing and Errored Runs”. From a shell, add "
            """`--dag-run-conf '{"sources": ["gd", "ga"]}' --reprocess-behavior failed`."""
        )


def draft_request(form: dict[str, Any], month: str | None) -> Request:
    """`month` is the one that a scheduled or backfilled run stands for; the form's comes first."""
    form = form | _open_wikis(form)
    selection = Selection.parse(form["sources"], form.get("targets"))
    settings = {
        name: form.get(name) or None
        for name in ("method", "model", "pairs", "corrections", "force")
    }
    settings |= {
        name: ",".join(form.get(name) or []) or None for name in ("hubs", "gaps_from", "match_from")
    }
    settings["floor"] = form.get("floor")
    settings["snapshot"] = form.get("snapshot") or month
    require_among_sources(load_settings(**settings), selection)
    return form | {"sources": selection.sources, "targets": selection.targets, "settings": settings}


def _open_wikis(form: dict[str, Any]) -> dict[str, list[str]]:
    """The command line takes an unknown name on trust. Here a run would wait days for its dump."""
    wikis, mistakes = {}, []
    for field in filter(form.get, _WIKI_FIELDS):
        is_all = field == "gaps_from" and "".join(form[field]).strip().lower() == ALL
        try:
            wikis[field] = [ALL] if is_all else parse_wikis(form[field], only_known=True)
        except SecalignError as error:
            mistakes += [f"In “{_WIKI_FIELDS[field]}”: {line}" for line in str(error).split("\n")]
    if mistakes:
        raise SecalignError("\n".join(mistakes))
    return wikis


def in_the_forms_words(message: object) -> str:
    """A flag becomes its field, or else its variable. Whole commands stay as they are."""

    def reworded(found: re.Match[str]) -> str:
        name = (found[1] or "").replace("-", "_")
        if found[1] in _FIELDS:
            return f"“{_FIELDS[found[1]]}”"
        return f"SECALIGN_{name.upper()}" if name in Settings.model_fields else found[0]

    return _FLAG.sub(reworded, re.sub(r"\b([Aa])dd (?=--[a-z-]+\b)", _set, str(message)))


def _set(verb: re.Match[str]) -> str:
    return "Set " if verb[1] == "A" else "set "
