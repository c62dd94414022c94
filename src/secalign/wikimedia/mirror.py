"""A tree laid out like dumps.wikimedia.org, in a folder or behind a URL."""

import re
from pathlib import Path
from urllib.parse import unquote

from secalign.errors import NotFoundError, SecalignError
from secalign.wikimedia.http import Client

WIKIMEDIA = "https://dumps.wikimedia.org"

_HREF = re.compile(r'href="([^"?#]+)"', re.IGNORECASE)


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class Mirror:
    """`other` is where the `other/` folder lies, for mirrors that keep it apart."""

    def __init__(self, root: str, client: Client, other: str | None = None) -> None:
        for location in filter(None, (root, other)):
            if not is_url(location) and not Path(location).is_dir():
                raise SecalignError(f"{location} is not a folder. Give a dump tree or its URL.")
        self.root = root.rstrip("/")
        self._other = (other or f"{self.root}/other").rstrip("/")
        self._client = client

    def locate(self, path: str) -> str:
        """The URL or the file name of a path in the tree."""
        top, _, rest = path.partition("/")
        return f"{self._other}/{rest}" if top == "other" else f"{self.root}/{path}"

    def read(self, path: str) -> bytes | None:
        location = self.locate(path)
        try:
            return self._client.read(location) if is_url(location) else Path(location).read_bytes()
        except (NotFoundError, FileNotFoundError, NotADirectoryError):
            return None

    def names(self, folder: str) -> list[str]:
        """What a folder holds; nothing if there is no such folder."""
        location = self.locate(folder)
        if not is_url(location):
            return sorted(entry.name for entry in Path(location).glob("*"))
        links = _HREF.findall((self.read(f"{folder}/".lstrip("/")) or b"").decode(errors="replace"))
        return sorted({unquote(link).rstrip("/").rpartition("/")[2] for link in links})
