"""Evidence that a near title is another thing. It decides a probability, and never a rank."""

import numpy as np

from secalign.arrays import Columns, is_among
from secalign.methods.hub import jobs
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.untranslated import is_untranslated
from secalign.methods.hub.usage import side_by_side
from secalign.methods.hub.witnesses import agreement
from secalign.methods.method import Feature
from secalign.release.schema import DOUBTS

_SAME_JOB, _BESIDE, _OTHER_JOB, _UNLIKE = 0.5, 0.4, 0.8, 0.5
# Each kind of evidence, with the direction in which its features can move a probability.
KINDS = {
    "dictionary": {
        "named_elsewhere": -1,
        "page_elsewhere": -1,
        "source_named": 0,
        "target_named": 0,
    },
    "side by side": {"beside_owner": -1, "beside_choice": -1},
    "way back": {"lead": 1, "lead_back": 1, "crowding": 0, "like_owner": 1, "like_choice": 1},
    "synonyms": {"like_rival": 0, "beside_rival": 0, "shares_job": 1},
    "third wikis": {
        "hubs_agree": 1,
        "best_hubs_agree": 1,
        "hubs_for": 1,
        "hubs_against": -1,
        "source_in_hubs": 0,
        "target_in_hubs": 0,
        "in_hubs_gap": -1,
    },
    "content": {"list_for_prose": -1},
    "tail": {"in_tail": 0, "matched": 1, "bulk_gap": -1, "rest_alike": 1},
    "spelling": {
        "untranslated": -1,
        "strangeness": -1,
        "strangeness_rise": -1,
        "words_rise": 0,
        "source_words": 0,
    },
}
FEATURES = tuple(
    Feature(name, kind, direction, ranks=False)
    for kind, features in KINDS.items()
    for name, direction in features.items()
)


def evidence(rows: Columns, source: PlacedWiki, target: PlacedWiki) -> Columns:
    i, j, ours, theirs = rows["source"], rows["target"], source.placement, target.placement
    own, other = ours["item"][i], theirs["item"][j]
    # One of the two names a page for which the other's wiki has another heading.
    elsewhere = is_among(own, target.named_items) & (own > 0)
    elsewhere |= is_among(other, source.named_items) & (other > 0)
    # Or the other's wiki has an article on that page's subject, under another name.
    has_page = is_among(own, target.items) | is_among(other, source.items)
    strangeness, shares_job = theirs["strangeness"][j], jobs.shared(ours, i, rows["owner"])
    return agreement(ours, theirs, i, j) | {
        "named_elsewhere": elsewhere & (own != other),
        "page_elsewhere": has_page & (own != other),
        "source_named": own > 0,
        "target_named": other > 0,
        "beside_owner": side_by_side(ours, i, rows["owner"]) * (shares_job < _SAME_JOB),
        "shares_job": shares_job,
        "beside_rival": side_by_side(theirs, j, rows["rival"]),
        "like_rival": _likeness(target, j, rows["rival"]),
        "beside_choice": side_by_side(theirs, j, rows["choice"]),
        "like_owner": _likeness(source, i, rows["owner"]),
        "like_choice": _likeness(target, j, rows["choice"]),
        "list_for_prose": np.maximum(
            _list_for_prose(source, i, target, j), _list_for_prose(target, j, source, i)
        ),
        "shows_links": np.full(len(i), jobs.shows_links(ours) and jobs.shows_links(theirs)),
        "untranslated": is_untranslated(theirs)[j],
        "strangeness": strangeness,
        # One spelling that is at home in the source's wiki, and not in the target's.
        "strangeness_rise": (rows["spelling"] == 1)
        * np.maximum(strangeness - ours["strangeness"][i], 0),
        "words_rise": target.traits["words"][j] - source.traits["words"][i],
        "source_words": source.traits["words"][i],
    }


def _list_for_prose(one: PlacedWiki, i: np.ndarray, other: PlacedWiki, j: np.ndarray) -> np.ndarray:
    """The one often closes articles with a list, and the other heads early prose."""
    prose = np.nan_to_num(other.traits["prose"]) * (1 - other.traits["place"])
    return (one.traits["closing"] * one.traits["repeated"])[i] * prose[j]


def _likeness(wiki: PlacedWiki, titles: np.ndarray, others: np.ndarray) -> np.ndarray:
    likeness, differing = np.ones(len(titles), np.float32), np.flatnonzero(titles != others)
    for rows in np.array_split(differing, 1 + len(differing) // 2**10):
        likeness[rows] = np.einsum("nd,nd->n", *map(wiki.points_of, (titles[rows], others[rows])))
    return likeness


def _is_another_subject(rows: Columns) -> np.ndarray:
    """The target belongs to a title that shares articles with the source. So opposites do, whose
    contexts are alike; about half of such answers are wrong, however sure they seem."""
    return (rows["beside_owner"] > _BESIDE) & (rows["lead_back"] < 0) & (rows["goes_first"] == 0)


def _does_another_job(rows: Columns) -> np.ndarray:
    """One is a usual title for a job that the other never does, and only their place is alike."""
    return (rows["other_job"] * rows["shows_links"] > _OTHER_JOB) & (rows["similarity"] < _UNLIKE)


def is_barred(rows: Columns) -> np.ndarray:
    """Such an answer may be right, but nobody should copy it unchecked."""
    is_other = _is_another_subject(rows) | _does_another_job(rows)
    return (is_other & (rows["goes_first"] == 0)) | (rows["untranslated"] > 0)


def reasons(rows: Columns) -> Columns:
    """What to tell a reader of a doubted row: a bit for each of DOUBTS, and the owner or -1."""
    has_owner = (rows["owner"] != rows["source"]) & (rows["shares_job"] < _SAME_JOB)
    is_owned = has_owner & ((rows["lead_back"] < -0.05) | (rows["beside_owner"] > 0))
    holds = {
        "owned": is_owned,
        "side by side": _is_another_subject(rows),
        "other page": rows["other_item"],
        "third wikis": rows["hubs_against"] > 0.3,
        "content": (rows["list_for_prose"] > 0.25) | _does_another_job(rows),
        "untranslated": rows["untranslated"] > 0,
    }
    bits = sum(holds[name].astype(np.int8) << bit for bit, name in enumerate(DOUBTS))
    owner = np.where(is_owned, rows["owner"], -1)
    return {"doubts": np.asarray(bits), "owner": owner, "is_barred": is_barred(rows)}
