"""Everything that a user can set, from flags or from SECALIGN_* environment variables."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from secalign.errors import SecalignError
from secalign.release.gap_lists import ALL
from secalign.wikimedia.mirror import is_url
from secalign.wikimedia.wikis import parse_wikis

LABSE = "sentence-transformers/LaBSE"
MAX_NAMED_HUBS = 32


class Settings(BaseSettings):
    """docs/commands.md says what each one does."""

    model_config = SettingsConfigDict(
        env_prefix="SECALIGN_", env_ignore_empty=True, frozen=True, validate_default=True
    )

    workdir: Path = Path("work")
    out: Path = Path("out")
    dumps: str | None = None
    dumps_other: str | None = None
    snapshot: str | None = None
    contact: str | None = None
    connections: int = Field(2, ge=1, le=3)
    method: Literal["hub", "published"] = "hub"
    hubs: str | None = None
    floor: float = Field(0.03, ge=0, le=1)
    corrections: Path | None = None
    model: str | None = None
    encoder: str = LABSE
    precision: Literal["int8", "float"] | None = None
    pairs: Literal["all", "hubs"] | None = None
    top: int = Field(5, ge=1, le=100)
    max_titles: int = Field(100_000, ge=0)
    gaps_from: str | None = None
    match_from: str | None = None
    translated: Path | None = None
    translator: str | None = None
    tracking_uri: str | None = None
    mlflow_ui: str | None = None
    content_table: str | None = None
    item_table: str | None = None
    spark_master: str | None = None
    spark_conf: dict[str, str] = {}
    memory_gb: float | None = Field(None, ge=4)
    force: bool = False
    delete_dumps: bool = False
    skip_disk_check: bool = False

    @field_validator("workdir", "out")
    @classmethod
    def _folder(cls, path: Path) -> Path:
        path = path.expanduser().resolve()
        if path.exists() and not path.is_dir():
            raise ValueError(f"{path} is a file; name a folder")
        return path

    @field_validator("corrections", "translated")
    @classmethod
    def _file(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @field_validator("dumps", "dumps_other")
    @classmethod
    def _location(cls, location: str | None) -> str | None:
        if location is None or is_url(location):
            return location
        return str(Path(location.removeprefix("file://")).expanduser().resolve())

    @field_validator("snapshot")
    @classmethod
    def _month(cls, text: str | None) -> str | None:
        if text is None or text.strip().lower() == "latest":
            return None
        if month := re.fullmatch(r"(\d{4})[-/]?(0?[1-9]|1[0-2])(?:[-/]?01)?", text.strip()):
            return f"{month[1]}-{int(month[2]):02}"
        raise ValueError(f"{text!r} is not a month; write it like 2026-11")

    @field_validator("pairs")
    @classmethod
    def _needs_hubs(cls, pairs: str | None, field: ValidationInfo) -> str | None:
        if pairs == "hubs" and field.data.get("method") == "published":
            raise ValueError("the published method has no hubs; leave out one of the two")
        return pairs

    @field_validator("hubs", "gaps_from", "match_from")
    @classmethod
    def _wikis(cls, names: str | None, field: ValidationInfo) -> str | None:
        if field.field_name == "gaps_from" and (names or "").strip().lower() == ALL:
            return ALL
        try:
            wikis = parse_wikis(names or "")
        except SecalignError as error:
            raise ValueError(str(error)) from error
        if field.field_name == "hubs" and len(wikis) > MAX_NAMED_HUBS:
            raise ValueError(f"name at most {MAX_NAMED_HUBS}")
        return ",".join(wikis) or None

    @field_validator("contact")
    @classmethod
    def _header_text(cls, text: str | None) -> str | None:
        if text is not None and not (text.isascii() and text.isprintable()):
            raise ValueError("it goes into an HTTP header, so use one line of ASCII")
        return text


def load_settings(**given: Any) -> Settings:
    """Values that are None fall back on the environment. All mistakes are reported together."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        mistakes = [
            f"{str(mistake['loc'][0]).replace('_', '-')}: "
            + mistake["msg"].removeprefix("Value error, ")
            for mistake in error.errors()
        ]
        raise SecalignError("Check these settings:\n  " + "\n  ".join(mistakes)) from error
    except ValueError as error:
        raise SecalignError(f"Check the SECALIGN_* variables: {error}.") from error
