"""Describe the supported interface of whichever secalign is importable, as JSON.

It uses public names only, so that it runs on a released commit as well as on this one.
"""

import dataclasses
import inspect
import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import click

import secalign
from secalign.cli import main

READING = ["--from", "en", "--to", "fr", "--json"]
SAMPLE = ["--wikis", "en,es,fr", "--dumps", "dumps", "--method", "published", "--json"]
ANSWERS = {
    "lookup": ["lookup", "early lfie", *READING],
    "lookup --file": ["lookup", "--file", "titles.txt", *READING],
    "explain": ["explain", "Economy", *READING],
    "missing": ["missing", "en.wiki", "fr.wiki", *READING],
    "sections": ["sections", "en.wiki", "--wiki", "en", "--json"],
    "translate": ["translate", "History", "--translator", "translator", "--beams", "1", *READING],
    "models list": ["models", "list", "--json"],
    "plan": ["plan", *SAMPLE],
    "evaluate": ["evaluate", *SAMPLE],
    "train": ["train", "--labels", "labels.tsv", *SAMPLE],
    "tune": [
        "tune",
        "--translator",
        "untuned",
        "--labels",
        "labels.tsv",
        "--epochs",
        "1",
        *READING,
    ],
}


def commands(group=main, prefix=""):
    found = {}
    for name, command in group.commands.items():
        found[prefix + name] = {
            option.opts[0]: {
                "required": option.required,
                "flag": getattr(option, "is_flag", False),
                "choices": list(getattr(option.type, "choices", [])),
            }
            for option in command.params
        }
        if isinstance(command, click.Group):
            found |= commands(command, f"{name} ")
    return found


def python_names():
    def parameters(function):
        return [
            [given.name, None if given.default is given.empty else repr(given.default)]
            for given in inspect.signature(function).parameters.values()
        ]

    found = {}
    for name in secalign.__all__:
        value, found[name] = getattr(secalign, name), []
        if dataclasses.is_dataclass(value) or name in ("Alignments", "Translator"):
            found[name] = parameters(value)
            for member, what in vars(value).items():
                if not member.startswith("_"):
                    found[f"{name}.{member}"] = parameters(what) if callable(what) else []
    return found


@cache
def dag_parameters(checkout):
    script = """
import json, runpy, sys
from airflow.sdk import DAG
found = []
enter = DAG.__enter__
DAG.__enter__ = lambda dag: found.append(dag) or enter(dag)
sys.path.insert(0, "plugins")
for name in ("align", "train"):
    runpy.run_path(f"dags/secalign_{name}.py")
def accepted(param):
    kinds = param.schema.get("type", [])
    return {"types": [kinds] if isinstance(kinds, str) else kinds,
            "choices": param.schema.get("enum", [])[:5]}
print(json.dumps({dag.dag_id: {name: accepted(dag.params.get_param(name)) for name in dag.params}
                  for dag in found}))
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=checkout, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout.splitlines()[-1])


def write_inputs(folder: Path):
    (folder / "titles.txt").write_text("Climate\nNo such title\n")
    (folder / "en.wiki").write_text("==History==\n[[Oban]]\n==Climate==\n==Economy==\n")
    (folder / "corrections.tsv").write_text(
        "source_language,target_language,source,target,verdict\n"
        "en,fr,External links,Sur la Toile,right\nen,fr,Cast,Distribution,wrong\n"
        "en,es,Diet,,wrong\n"
    )
    (folder / "topics.tsv").write_text(
        "source_language,target_language,source,target,verdict,scope\n"
        "en,fr,Climate,Le temps,right,topic\n"
    )
    (folder / "fr.wiki").write_text("==Histoire==\n==Jumelages==\n", "utf-8")
