"""Addresses of pages on Wikipedia."""

from urllib.parse import quote, urlencode

from secalign.wikimedia.wikis import cx_code, subdomain


def section_url(wiki: str, article: str, heading: str) -> str:
    page, anchor = (quote(text.replace(" ", "_"), safe="") for text in (article, heading))
    return f"https://{subdomain(wiki)}.wikipedia.org/wiki/{page}#{anchor}"


def translation_url(source: str, target: str, article: str, rendered_heading: str | None) -> str:
    """Of Section Translation, which without a campaign drops the article at the login."""
    codes = ("en-simple" if wiki == "simplewiki" else cx_code(wiki) for wiki in (source, target))
    asked = dict(zip(("from", "to"), codes, strict=True)) | {"page": article}
    asked |= {"section": rendered_heading} if rendered_heading else {}
    query = urlencode(asked | {"campaign": "specialcx"})
    return f"https://{subdomain(target)}.wikipedia.org/wiki/Special:ContentTranslation?{query}"
