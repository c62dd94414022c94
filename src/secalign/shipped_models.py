"""Where the models that come with the package lie."""

from pathlib import Path


def shipped_folder(method: str) -> Path:
    package = Path(__file__).parent
    in_wheel = package / "shipped" / method
    return in_wheel if in_wheel.is_dir() else package.parents[1] / "models" / method
