"""The section-title translations that Wikimedia's volunteers made for its 2018 study."""

import csv
import io
from collections.abc import Iterator
from itertools import permutations

from secalign.errors import SecalignError
from secalign.wikimedia.http import Client

ORIGIN = (
    "https://raw.githubusercontent.com/digitalTranshumant/wmf-interlanguage/"
    "fe41b54915aff49ec45839ab97c844360f905ceb/SectionRecommendation/app/recSheetsTSV"
)
DIRECTIONS = [
    pair
    for pair in permutations(["ar", "en", "es", "fr", "ja", "ru"], 2)
    if pair not in {("ja", "ar"), ("ja", "ru")}
]


def download_translations(client: Client, origin: str) -> Iterator[tuple[str, str, str, str]]:
    """(source wiki, target wiki, source title, target title) for each confirmed candidate."""
    for source, target in DIRECTIONS:
        url = f"{origin.rstrip('/')}/{source}_to_{target}.csv"
        text = client.read(url).decode("utf-8-sig", errors="replace")
        rows = csv.DictReader(io.StringIO(text, newline=""), delimiter="\t")  # despite the name
        if not {"secFrom", "langTo", "isTranslation"} <= set(rows.fieldnames or ()):
            raise SecalignError(f"{url} is not a sheet of the 2018 study. Check --origin.")
        for row in rows:
            if row["isTranslation"] == "True":
                yield f"{source}wiki", f"{target}wiki", row["secFrom"], row["langTo"]
