"""Compare two articles' wikitext, and say why each section has its state."""

from collections.abc import Iterator
from dataclasses import replace

from secalign.compare.affinity import Pairing
from secalign.compare.candidates import Candidates
from secalign.compare.cautions import cautions
from secalign.compare.joining import SURE, Join, join
from secalign.compare.layout import Part
from secalign.compare.reading import Article, read_article
from secalign.compare.suggesting import suggest
from secalign.database.reader import Database
from secalign.database.records import Alignment, Comparison, SectionMatch

_WORTH_A_NOTICE = 200  # bytes of prose, beside which a lone template says "to be written"


def compare(
    forwards: Database, backwards: Database | None, wiki: str, source_text: str, target_text: str
) -> Comparison:
    """`wiki` is the target's."""
    source = read_article(source_text, forwards.wiki, forwards.items)
    target = read_article(target_text, wiki, backwards.items if backwards else lambda _: {})
    candidates = Candidates(forwards, backwards, wiki)
    warnings = cautions(forwards, candidates, wiki, source, target)
    if target.redirect:
        unknown = {"state": "unsure", "reasons": ("the target is a redirect",), "images": ()}
        sections = (replace(_bare(top, target), **unknown) for top in source.layout.tops)  # type: ignore[arg-type]
        return Comparison(tuple(sections), (), tuple(warnings))
    joins = join(source.layout, target.layout, candidates)
    titles = suggest((one.section for one in joins if not one.pairing), target.layout, candidates)
    used = {top for one in joins if one.pairing for top in (one.pairing.part.top, *one.also_in)}
    return Comparison(
        tuple(_described(one, target, titles.get(one.section)) for one in joins),
        tuple(top.title for top in target.layout.tops if top not in used),
        tuple(warnings),
    )


def _bare(section: Part, target: Article) -> SectionMatch:
    return SectionMatch(
        section.title,
        None,
        None,
        None,
        source_position=section.number + 1,
        source_size=section.size,
        source_empty=not section.has_content,
        images=tuple(name for name in dict.fromkeys(section.images) if name not in target.images),
    )


def _described(one: Join, target: Article, title: Alignment | None) -> SectionMatch:
    match = replace(_bare(one.section, target), confidence=round(one.probability, 2))
    if not one.pairing:
        match = replace(match, reasons=("no section fits by its title, subsections or content",))
        if not title:
            return match
        return replace(
            match,
            suggestion=title.target,
            probability=title.probability,
            pattern=title.pattern,
            corrected=title.corrected,
        )
    part, link = one.pairing.part, one.pairing.link
    is_notice = part.only_notices and one.section.prose >= _WORTH_A_NOTICE
    return replace(
        match,
        state="unsure" if one.probability < SURE else "subsection" if part.above else "present",
        target=part.top.title,
        subsection=part.title if part.above else None,
        probability=link.probability if link else None,
        corrected=bool(link and link.corrected),
        reasons=tuple(_reasons(one.pairing)),
        also_in=tuple(top.title for top in sorted(one.also_in, key=lambda top: top.number)),
        target_position=part.number + 1,
        target_size=part.size,
        target_empty=not part.has_content or is_notice,
    )


def _reasons(pairing: Pairing) -> Iterator[str]:
    link, affinity = pairing.link, pairing.affinity
    if link and link.strength:
        yield "same title" if link.probability is None else f"titles align ({link.probability:.2f})"
    if affinity.title_words > 0.25:
        yield "words or numbers of the titles align"
    if affinity.subsections > 0.25:
        yield "subsections align"
    if pairing.shared_clues:
        yield f"shared links, numbers, files or sources: {pairing.shared_clues}"
    if affinity.both_bare:
        yield "both have next to no text"
    if affinity.in_order and affinity.position_gap < 0.25:
        yield "same place"
