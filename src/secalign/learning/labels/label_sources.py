"""Labels from wherever the user points: a file, or Content Translation's corpora."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from secalign.errors import DumpError, DumpNotReadyError
from secalign.learning.labels.translations import Labels, Translation, read_labels
from secalign.progress import log, progress_bar
from secalign.release.corrections_file import read_corrections
from secalign.release.verdicts import PAIR, Standing, Verdict
from secalign.runtime.context import Context, require_space
from secalign.runtime.downloads import download_file
from secalign.store.artifact import Artifact
from secalign.store.tables import TRANSLATIONS
from secalign.wikimedia import crowd, cx
from secalign.wikimedia.mirror import is_url
from secalign.wikimedia.snapshots import DumpFile
from secalign.wikitext.spelling import fold

CX, CROWD = "cx", "crowd"
VERSION = 2


def load_labels(context: Context, origin: str, wikis: Sequence[str]) -> Labels:
    """`origin` is a table of labels, one CX corpus, `cx` for the mirror's corpora, or `crowd`."""
    path = Path(origin).expanduser()
    if origin.lower() == CX:
        return Labels("Content Translation", from_cx=True).add(cx_translations(context, wikis))
    if origin.lower() == CROWD:
        published = context.workdir.artifact("labels", CROWD, VERSION, crowd.ORIGIN)
        fetch = partial(crowd.download_translations, context.client, crowd.ORIGIN)
        return Labels("the crowdsourced set of 2018").add(_kept(context, published, fetch))
    if path.name.endswith(".json.gz") and path.is_file():
        return Labels(path.name, from_cx=True).add(_translations(context, path))
    return read_labels(path)


def load_test_labels(context: Context, origin: str, wikis: Sequence[str]) -> Labels:
    """A source with a correction is never scored."""
    labels = load_labels(context, origin, wikis)
    labels.unscored.update((*one[:2], fold(one.source)) for one in verdicts_given(context))
    return labels


def verdicts_given(context: Context) -> list[Verdict]:
    """Those that stand in the corrections file, the weakest first."""
    path = context.settings.corrections
    standing = Standing(read_corrections(path) if path else ())
    return sorted(standing, key=lambda one: one.scope != PAIR)[::-1]


def cx_translations(context: Context, wikis: Sequence[str]) -> list[Translation]:
    """Nothing marks a date as complete, so one that can't be read gives way to the one before."""
    corpora = cx.find_corpora(context.mirror, wikis, wikis)
    try:
        return _of_corpora(context, corpora, wikis)
    except DumpError as error:
        try:
            earlier = cx.find_corpora(context.mirror, wikis, wikis, corpora[0].name[:8])
        except DumpNotReadyError:
            raise error from None
        log.warning(
            "The corpora of %s can't be read, so those before are used.", corpora[0].name[:8]
        )
        return _of_corpora(context, earlier, wikis)


def _of_corpora(
    context: Context, corpora: Sequence[DumpFile], wikis: Sequence[str]
) -> list[Translation]:
    chosen, translations = set(wikis), []
    folder = context.workdir.downloads / CX
    latest = max((corpus.name[:8] for corpus in corpora), default="")
    for other in (path for path in folder.glob("*-cx-corpora.*") if path.name[:8] != latest):
        other.unlink(missing_ok=True)
    absent = [c.location for c in corpora if is_url(c.location) and not (folder / c.name).exists()]
    require_space(context.settings, {folder: sum(context.client.size(url) or 0 for url in absent)})
    with progress_bar("labels", len(corpora), " corpora") as bar:
        for corpus in corpora:
            path = download_file(context, corpus, folder / corpus.name)
            translations += [row for row in _translations(context, path) if chosen >= set(row[:2])]
            bar.update()
    return translations


def _translations(context: Context, corpus: Path) -> list[Translation]:
    """A corpus runs to gigabytes and its headings to kilobytes, so they are kept."""
    artifact = context.workdir.artifact("labels", CX, VERSION, context.workdir.digest(corpus))
    rows = _kept(context, artifact, partial(cx.read_translations, corpus))
    # Most such headings were simply left untranslated. Wikimedia drops them too.
    return [row for row in rows if row[2].casefold() != row[3].casefold()]


def _kept(
    context: Context, artifact: Artifact, read: Callable[[], Iterable[Translation]]
) -> list[Translation]:
    if not artifact.is_ready():
        rows = sorted(set(read()))
        with artifact.build(context.scratch) as draft:
            TRANSLATIONS.write_rows(draft.path, rows)
            draft.counts = {"translations": len(rows)}
    return list(zip(*TRANSLATIONS.read(artifact.path).to_pydict().values(), strict=True))
