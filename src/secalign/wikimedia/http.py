"""HTTP by Wikimedia's rules: a User-Agent with a contact, patience, and resumed downloads."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

import requests
import tenacity
import urllib3

from secalign import __version__
from secalign.errors import NotFoundError, SecalignError, TransientError
from secalign.progress import log, progress_bar

MAX_WAIT_SECONDS = 600
MAX_CONNECTIONS = 3  # that Wikimedia allows one client
_LEAST_BYTES_PER_SECOND = 1_000
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}

T = TypeVar("T")


class _BusyError(TransientError):
    def __init__(self, message: str, retry_after: float | None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def user_agent(contact: str | None) -> str:
    return f"secalign/{__version__} ({contact or 'section title alignment; contact not set'})"


class Client:
    """One connection at a time, with a bounded number of tries, each in a `slot`."""

    def __init__(
        self,
        contact: str | None = None,
        tries: int = 6,
        timeout: float = 60,
        pause: float = 2,
        slot: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._headers = {"User-Agent": user_agent(contact), "Accept-Encoding": "identity"}
        self._tries, self._timeout, self._pause = tries, timeout, pause
        self._contact, self._slot = contact, slot

    def read(self, url: str) -> bytes:
        def attempt() -> bytes:
            with self._get(url, {}) as response:
                return b"".join(self._chunks(response))

        return self._retrying(attempt)

    def read_range(self, url: str, start: int, limit: int) -> tuple[int, bytes]:
        """One try's status, and at most `limit` bytes."""
        content = b""
        with self._get(url, {"Range": f"bytes={start}-"} if start else {}) as response:
            for chunk in self._chunks(response):
                if len(content := content + chunk) >= limit:
                    break
            return response.status_code, content[:limit]

    def size(self, url: str) -> int | None:
        """Asked once, since only estimates depend on it."""
        try:
            with self._slot():
                response = requests.head(
                    url, headers=self._headers, timeout=10, allow_redirects=True
                )
            return int(response.headers["Content-Length"]) if response.ok else None
        except (requests.RequestException, KeyError, ValueError):
            return None

    def download(self, url: str, path: Path, verify: Callable[[Path], str | None]) -> None:
        """Put the file at `path` once `verify` finds no fault; until then it is `<path>.part`."""
        partial = path.with_name(path.name + ".part")
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.touch()
        for _ in range(2):  # a stale partial file deserves one fresh start
            self._complete(url, partial)
            if not (fault := verify(partial)):
                partial.replace(path)
                return
            partial.write_bytes(b"")
        partial.unlink()
        raise SecalignError(f"{url} arrived twice with {fault}. Try another mirror with --dumps.")

    def _complete(self, url: str, partial: Path) -> None:
        """Tries that move a large download forward don't count against the limit."""
        while True:
            before = partial.stat().st_size
            try:
                return self._retrying(lambda: self._append(url, partial))
            except TransientError:
                if partial.stat().st_size < before + 16 * 2**20:
                    raise

    def _append(self, url: str, partial: Path) -> None:
        have = partial.stat().st_size
        with self._get(url, {"Range": f"bytes={have}-"} if have else {}) as response:
            if response.status_code == 416:  # nothing is left to fetch; verification decides
                return
            size = int(response.headers.get("Content-Length", 0)) or None
            with (
                partial.open("ab" if response.status_code == 206 else "wb") as file,
                progress_bar(partial.stem, size, "B") as bar,
            ):
                for chunk in self._chunks(response):
                    bar.update(file.write(chunk))

    def _chunks(self, response: requests.Response) -> Iterator[bytes]:
        """A socket's timeout notices silence, but not a trickle."""
        began, received = time.monotonic(), 0
        while chunk := response.raw.read1(2**16, decode_content=True):
            yield chunk
            received, seconds = received + len(chunk), time.monotonic() - began
            if seconds > self._timeout:
                if received < _LEAST_BYTES_PER_SECOND * seconds:
                    raise TransientError(
                        f"{response.url} sent only {received} bytes in {seconds:.0f} s."
                    )
                began, received = time.monotonic(), 0

    @contextmanager
    def _get(self, url: str, headers: dict[str, str]) -> Iterator[requests.Response]:
        try:
            with (
                self._slot(),
                requests.get(
                    url, headers=self._headers | headers, stream=True, timeout=self._timeout
                ) as response,
            ):
                answer = f"{url} answered {response.status_code} {response.reason}."
                if response.status_code in _PASSING_STATUSES:
                    raise _BusyError(answer, _retry_after(response))
                if response.status_code in (404, 410):
                    raise NotFoundError(answer)
                if not response.ok and response.status_code != 416:
                    remedy = "try another mirror" if self._contact else "set --contact"
                    raise SecalignError(f"{answer} Check the address, or {remedy}.")
                yield response
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise TransientError(f"{url} could not be read ({type(error).__name__}).") from error

    def _retrying(self, attempt: Callable[[], T]) -> T:
        def wait(state: tenacity.RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            backoff = self._pause * 2 ** (state.attempt_number - 1)
            seconds = min(getattr(error, "retry_after", None) or backoff, MAX_WAIT_SECONDS)
            if state.attempt_number < self._tries:
                log.warning("%s Trying again in %.0f s.", error, seconds)
            return seconds

        try:
            return tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(TransientError),
                stop=tenacity.stop_after_attempt(self._tries),
                wait=wait,
                reraise=True,
            )(attempt)
        except TransientError as error:
            remedy = "Check the address and the network, then run again: downloads resume."
            if isinstance(error, _BusyError):
                remedy = "The server is busy, so run again later: downloads resume."
            tries = f" Gave up after {self._tries} tries." * (self._tries > 1)
            raise TransientError(f"{error}{tries} {remedy}") from error


def _retry_after(response: requests.Response) -> float | None:
    try:
        return urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except urllib3.exceptions.InvalidHeader:
        return None
