"""Expected failures. Each message names what failed and what to do about it."""


class SecalignError(Exception):
    """Base of every failure that the command line reports without a traceback."""


class TransientError(SecalignError):
    """A failure that may pass by itself, so that trying again is worthwhile."""


class NotFoundError(SecalignError):
    """The wiki, title or file that was asked for is not there."""


class DumpError(SecalignError):
    """A dump file is damaged, or is not what its name says."""


class DumpNotReadyError(SecalignError):
    """No complete dump exists for the wiki and month asked for."""


class DamagedArtifactError(TransientError):
    """A cached artifact failed its checksum and was discarded, so the next try rebuilds it."""


class MissingInputError(SecalignError):
    """A job was left out, because an earlier stage did not make what it needs."""


class HeldBackError(SecalignError):
    """A sound result was kept from release by a limit, so nothing needs repair."""
