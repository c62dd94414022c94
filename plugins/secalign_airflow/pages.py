"""The explorer, and the pages behind a task's Output link. All need Airflow's login."""

import json
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from airflow.api_fastapi.core_api.security import requires_access_dag
from fastapi import Depends, HTTPException, Request, Response
from fastapi import Path as Segment
from fastapi.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
)
from jinja2 import Environment, FileSystemLoader

from secalign import Translator
from secalign.release.folder import Folder
from secalign.runtime.settings import load_settings
from secalign.server.app import create_app
from secalign_airflow.operator import base_path

_SHOWN_OUTPUTS = 500
_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)

Name = Annotated[str, Segment(pattern=r"^\w[\w.]*$")]

_SETTINGS = load_settings()
app = create_app(
    _SETTINGS.out,
    [Depends(requires_access_dag("GET"))],
    Translator(_SETTINGS.translator) if _SETTINGS.translator else None,
)


@app.exception_handler(401)
def _to_the_login(request: Request, error: Any) -> Response:
    """For a person. A program gets the 401."""
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": error.detail}, 401)
    return RedirectResponse(f"{base_path()}/auth/login?{urlencode({'next': request.url.path})}")


@app.get("/reports/{run}/{task}", response_class=HTMLResponse)
def report(run: Name, task: Name) -> str:
    found = _read_report(run, task)
    own_page = load_settings().workdir / "reports" / run / f"{task}.html"
    if own_page.exists() and not (found["failed"] or found["stopped_by"]):
        return own_page.read_text("utf-8")
    outputs = [(Path(path), _manifest(Path(path))) for path in found["outputs"][:_SHOWN_OUTPUTS]]
    files = [
        one | {"path": folder.path / name, "is_there": _is_listed(folder, name, one)}
        for folder, name, one in _files(found)
    ]
    return _TEMPLATES.get_template("report.html").render(
        task=task, report=found, outputs=outputs, files=files
    )


@app.get("/reports/{run}/{task}/{number}")
def download(run: Name, task: Name, number: int) -> Response:
    """Only the very file that this run wrote or confirmed."""
    for folder, name, one in _files(_read_report(run, task))[max(number, 0) : number + 1]:
        if _is_listed(folder, name, one) and folder.is_sound(name):
            return FileResponse(folder.path / name, filename=Path(name).name)
    return PlainTextResponse(
        "This run's file has been replaced or removed since. The newest is in the Output of "
        "the latest run's summary, and a month that was kept is in its own folder.",
        410,
    )


def _files(report: dict) -> list[tuple[Folder, str, dict]]:
    databases = [(Path(one["path"]), one) for one in report.get("databases", ())]
    return [(Folder(path.parent), path.name, one) for path, one in databases] + [
        (Folder(Path(one["folder"])), one["name"], one) for one in report.get("files", ())
    ]


def _is_listed(folder: Folder, name: str, then: dict) -> bool:
    return then["sha256"] == folder.entry(name).get("sha256", "")


def _read_report(run: str, task: str) -> dict:
    try:
        return json.loads((load_settings().workdir / "reports" / run / f"{task}.json").read_bytes())
    except FileNotFoundError:
        raise HTTPException(404, "This task has no report in the work directory.") from None


def _manifest(folder: Path) -> dict | None:
    path = folder / "manifest.json"
    return json.loads(path.read_bytes()) if path.is_file() else None
