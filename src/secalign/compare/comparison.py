"""Compare two articles' wikitext, and say why each section has its state."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from secalign.compare.article import Article
from secalign.compare.candidates import Candidates
from secalign.compare.layout import Layout, Part
from secalign.compare.matches import ALIKE, SURE, Join, join
from secalign.compare.network import Networks
from secalign.compare.suggestions import suggest
from secalign.release.records import Alignment, Comparison, SectionMatch
from secalign.wikitext.prose import reading_length

_WORTH_A_NOTICE = 200  # bytes of prose, beside which a lone template says "to be written"
_WORTH_TELLING = 0.1  # a probability between titles
_THIN_SHARE, _LEAST_FOR_THIN = 1 / 3, 500  # characters of the source


def compare(
    source: Article, target: Article, candidates: Candidates, networks: Networks
) -> Comparison:
    joins = join(source.layout, target.layout, candidates, networks)
    titles = {} if target.redirect else suggest(joins, target.layout, candidates)
    describing = _Describing(source, target, target.image_names(), titles)
    below: dict[Part | None, list[SectionMatch]] = {}
    for one in reversed(joins):
        match = describing.match(one, tuple(reversed(below.get(one.part, ()))))
        below.setdefault(one.part.above[-1] if one.part.above else None, []).append(match)
    sure = (one for one in joins if one.place and (not one.part.above or one.probability >= SURE))
    used = {top for one in sure if one.place for top in (one.place.top, *one.also_in)}
    return Comparison(
        tuple(reversed(below.get(None, ()))),
        tuple(top.title for top in target.layout.tops if top not in used and not top.holds),
    )


def state_of(one: Join) -> str:
    if not one.place:
        return "missing"
    if one.probability < SURE:
        return "unsure"
    if one.place.is_lead:
        return "lead"
    return "subsection" if one.place.above and not one.part.above else "present"


@dataclass(frozen=True)
class _Describing:
    source: Article
    target: Article
    target_images: set[str]
    titles: dict[Part, Alignment]

    def match(self, one: Join, subsections: tuple[SectionMatch, ...]) -> SectionMatch:
        part, title = one.part, self.titles.get(one.part)
        images = {n: c for n, c in self.source.images(part).items() if n not in self.target_images}
        match = SectionMatch(
            part.title,
            None,
            title.target if title else None,
            title.probability if title else None,
            pattern=title.pattern if title else None,
            corrected=bool(title and title.corrected),
            state=state_of(one),
            confidence=round(one.probability, 2),
            reasons=("nothing fits by its title, subsections or content",),
            source_position=part.number + 1,
            source_size=part.size,
            source_empty=not part.has_content,
            images=tuple(images),
            captions=tuple(images.values()),
            level=part.level,
            source_span=self.source.layout.span(part),
            subsections=subsections,
        )
        if self.target.redirect:
            unknown = {"confidence": None, "images": (), "captions": ()}
            return replace(match, state="unsure", reasons=("the target is a redirect",), **unknown)  # type: ignore[arg-type]
        return self._placed(match, one, one.place) if one.place else match

    def _placed(self, match: SectionMatch, one: Join, place: Part) -> SectionMatch:
        if not match.suggestion:
            match = replace(match, probability=one.link.probability, corrected=one.link.corrected)
        ours = _length(self.source.layout, one.part)
        theirs = sum(_length(self.target.layout, some) for some in (place, *one.also_in))
        ours_at, theirs_at = (
            self.source.layout.position(one.part),
            self.target.layout.position(place),
        )
        is_long = one.part.prose >= _LEAST_FOR_THIN <= ours
        is_notice = place.only_notices and one.part.prose >= _WORTH_A_NOTICE
        return replace(
            match,
            target=place.top.title or None,
            subsection=place.title if place.above else None,
            in_lead=place.is_lead,
            reasons=tuple(_reasons(one, abs(ours_at - theirs_at))),
            also_in=tuple(top.title for top in one.also_in),
            target_position=place.number + 1,
            target_size=place.size,
            target_empty=not place.has_content or is_notice,
            target_level=place.level or None,
            target_span=self.target.layout.span(place),
            thin=is_long and theirs < _THIN_SHARE * ours and not place.is_transcluded,
        )


def _length(layout: Layout, part: Part) -> int:
    headings = layout.headings[part.headings.start : part.headings.stop]
    return sum(reading_length(passage) for heading in headings for passage in heading.passages)


def _reasons(one: Join, distance: float) -> Iterator[str]:
    link, found = one.link, one.evidence
    if link.strength >= _WORTH_TELLING:
        yield "same title" if link.probability is None else f"titles align ({link.probability:.2f})"
    if found["title_words"] > 0.25:
        yield "words or numbers of the titles align"
    if found["subsections"] > 0.25:
        yield "subsections align"
    if (likeness := max(found["text"], found["shared_text"])) > ALIKE:
        yield f"the texts are alike ({likeness:.2f})"
    if found["clues"]:
        yield f"shared links, numbers, files or sources: {found['clues']:.0f}"
    if found["both_bare"]:
        yield "both have next to no text"
    if found["in_order"] and distance < 0.25:
        yield "same place"
