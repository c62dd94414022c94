"""Commands around a run: whether it can work, what it would take, and giving room back."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from secalign.cli import options
from secalign.errors import SecalignError

if TYPE_CHECKING:
    from secalign.pipeline.planner import Plan


@click.command()
@options.wikis()
@options.targets
@options.settings_for(None)
@options.as_json
def plan(wikis: str, targets: str | None, as_json: bool, **given: Any) -> None:
    """Show what a run would take, in time and disk."""
    from secalign.learning.registry.versions import resolve_model
    from secalign.pipeline.graph import TableGraph
    from secalign.pipeline.planner import format_duration, make_plan, totals_by_pairs
    from secalign.pipeline.run_inputs import locate
    from secalign.runtime.selection import Selection
    from secalign.stages.stage import Run
    from secalign.store.disk import format_bytes, free_bytes, shortage

    selection = Selection.parse(wikis, targets)
    with options.running(given) as context:
        run = Run(
            context, selection, TableGraph(), model=resolve_model(context, context.settings.model)
        )
        locate(run, None, look_for_newer=True)
        found = make_plan(run)
        problem = shortage(found.needs(context.settings))
        totals = totals_by_pairs(run)
        if as_json:
            options.echo_json(asdict(found) | {"fits": not problem, "pairs": totals})
        else:
            click.echo(_as_text(found))
            for pairs, total in totals.items():
                disk, time = format_bytes(total["disk_bytes"]), format_duration(total["seconds"])
                click.echo(
                    f"With --pairs {pairs}: {total['directions']:,} directions, {disk}, {time}."
                )
            free = format_bytes(free_bytes(context.workdir.root))
            click.echo(f"{free} is free in {context.workdir.root}.")
        if problem and not context.settings.skip_disk_check:
            raise SecalignError(problem)


@click.command()
@click.option("--keep", type=click.IntRange(1), default=1, help="Months to keep of each wiki. [1]")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@options.settings("workdir", "out")
def clean(keep: int, dry_run: bool, **given: Any) -> None:
    """Delete old months from the work directory."""
    from secalign.pipeline import cleaning
    from secalign.runtime.settings import load_settings
    from secalign.store.disk import format_bytes
    from secalign.store.workdir import Workdir

    settings = load_settings(**given)
    root = settings.workdir
    if not any(root.glob("secalign-format.v*")):
        raise SecalignError(f"{root} is not a work directory. Check --workdir.")
    workdir = Workdir.open(root)
    freed = cleaning.clean(workdir, {settings.out, *workdir.releases()}, keep, dry_run)
    for stage, count in freed.items():
        click.echo(f"{stage:9} {format_bytes(count)}")
    verb = "Would free" if dry_run else "Freed"
    click.echo(f"{verb} {format_bytes(freed.total())}." if freed else "There is nothing to delete.")


@click.command()
@click.option("--wiki", help="The wiki whose dump to try. [a small one]")
@options.settings(
    "workdir",
    "out",
    "dumps",
    "dumps-other",
    "snapshot",
    "contact",
    "encoder",
    "tracking-uri",
    "model",
    "memory-gb",
    "item-table",
)
def doctor(wiki: str | None, **given: Any) -> None:
    """Check this machine and the mirror."""
    from secalign.pipeline.doctor import FAILED, examine
    from secalign.wikimedia.wikis import parse_wiki

    with options.running(given) as context:
        failed = []
        for check, state, message in examine(context, wiki and parse_wiki(wiki)):
            click.echo(f"{state:8}{check:10} {message}")
            failed += [check] * (state == FAILED)
    if failed:
        raise SecalignError(f"Mend these before a run: {', '.join(failed)}.")


def _as_text(found: "Plan") -> str:
    from tabulate import tabulate

    from secalign.pipeline.planner import format_duration
    from secalign.store.disk import format_bytes

    wikis = [
        (w.wiki, w.snapshot, "cached" if w.extracted else "to do", format_bytes(w.download_bytes))
        for w in found.wikis
    ]
    stages: list[Any] = [(name, *asdict(stage).values()) for name, stage in found.stages.items()]
    stages.append(("all", "", "", *(sum(row[column] for row in stages) for column in (3, 4))))
    rows = [(*row[:3], format_bytes(row[3]), format_duration(row[4])) for row in stages]
    return "\n\n".join(
        [
            tabulate(wikis, ("wiki", "snapshot", "extraction", "to download")),
            tabulate(rows, ("stage", "cached", "to do", "disk", "time")),
            *[f"Hubs: {', '.join(found.hubs)}"] * bool(found.hubs),
            f"Disk and time are rough estimates, for {found.workers} workers without a GPU.",
        ]
    )
