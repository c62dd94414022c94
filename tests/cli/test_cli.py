import json
import os
import re
import shlex

import pytest
from support import ROOT, command, invoke

from secalign.cli import main
from secalign.cli.overview import EXAMPLES


def all_commands(group=main, prefix=""):
    for name, found in group.commands.items():
        yield prefix + name, found
        if hasattr(found, "commands"):
            yield from all_commands(found, f"{name} ")


def test_every_command_and_option_is_documented():
    manual = (ROOT / "docs/commands.md").read_text()
    for name, found in all_commands():
        assert f"`secalign {name}" in manual
        for flag in (flag for option in found.params for flag in option.opts if flag[0] == "-"):
            assert re.search(rf"{flag}\b(?!-)", manual), (name, flag)


def test_sections(tmp_path):
    (tmp_path / "page").write_bytes(
        "\ufeff== Été ==\r\n[[mer]] [[Fichier:a.png]]\r\n===Juin===".encode()
    )
    result = invoke("sections", tmp_path / "page", "--wiki", "fr", "--json")
    below = {"title": "Juin", "links": [], "level": 3, "subsections": []}
    assert json.loads(result.stdout) == [
        {"title": "Été", "links": ["Mer"], "level": 2, "subsections": [below]}
    ]


def test_lookup_needs_nothing_heavy(sample):
    arguments = ["lookup", "Early life", "--from", "en", "--to", "eswiki", "--out", sample / "out"]
    result = command(*arguments, "--json", python=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not imported & {"numpy", "pyarrow", "pyspark", "torch", "pydantic"}
    best = json.loads(result.stdout)[0]
    assert (best["target"], best["rank"]) == ("Primeros años", 1)
    assert 0 < best["probability"] <= 1


@pytest.mark.parametrize(
    ("arguments", "messages"),
    [
        (["--wikis", "en,frr1"], ["'frr1' is not a Wikipedia", "frr"]),
        (["--wikis", "en"], ["two wikis"]),
        (["--wikis", "en,fr", "--snapshot", "Nov", "--top", "0"], ["snapshot: 'Nov'", "top: "]),
        (["--wikis", "en,fr", "--dumps", "nowhere"], ["nowhere is not a folder"]),
        (["--wikis", "en,fr", "--dumps", "."], ["enwiki has no complete dump", "frwiki has no"]),
        (
            ["--wikis", "en,fr", "--dumps", ".", "--labels", "absent.tsv"],
            ["absent.tsv can't be read"],
        ),
    ],
)
def test_mistakes_get_a_message_and_no_traceback(tmp_path, monkeypatch, arguments, messages):
    monkeypatch.chdir(tmp_path)
    result = invoke("run", *arguments)
    assert result.exit_code == 1
    for message in messages:
        assert message in result.stderr


def test_missing_java_gets_one_line(tmp_path):
    result = command("demo", cwd=tmp_path, env=os.environ | {"JAVA_HOME": str(tmp_path)})
    [line] = result.stderr.splitlines()
    assert "Java 17" in line


def test_the_help_lists_every_command_once_and_whole_on_its_line():
    listing = invoke("--help").stdout.partition("Use the results:")[2]
    lines = [line for line in listing.splitlines() if line.startswith(" ")]
    assert sorted(line.split()[0] for line in lines) == sorted(main.commands)
    assert all(len(line) < 80 and re.search(r"\w\.$", line) for line in lines)


@pytest.mark.parametrize(("name", "example"), EXAMPLES.items())
def test_each_example_is_shown_and_is_a_valid_command(name, example):
    assert example in invoke(name, "--help").stdout
    main.commands[name].make_context(name, shlex.split(example)[2:])
