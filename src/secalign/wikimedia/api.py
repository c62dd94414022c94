"""Read an article through the MediaWiki API."""

import json
from urllib.parse import urlencode

from secalign.errors import NotFoundError, SecalignError
from secalign.wikimedia.http import Client
from secalign.wikimedia.wikis import subdomain

API = "https://{language}.wikipedia.org/w/api.php"


def read_article(client: Client, wiki: str, title: str, api: str = API) -> str:
    """Its latest wikitext, after redirects."""
    if "|" in title:  # the API would take it for two titles
        raise SecalignError(f"{title!r} can't be a title, because it holds '|'. Check it.")
    address = api.replace("{language}", subdomain(wiki))
    request = {"action": "query", "prop": "revisions", "rvprop": "content", "rvslots": "main"}
    request |= {"titles": title, "redirects": "1", "format": "json", "formatversion": "2"}
    try:
        [page] = json.loads(client.read(f"{address}?{urlencode(request)}"))["query"]["pages"]
        if page.get("missing") or page.get("invalid"):
            raise NotFoundError(f"{wiki} has no article {title!r}. Check its spelling.")
        return page["revisions"][0]["slots"]["main"]["content"]
    except (ValueError, LookupError, TypeError) as error:
        raise SecalignError(
            f"{address} gave no wikitext for {title!r}. Check the title and --api."
        ) from error
