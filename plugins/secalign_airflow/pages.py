"""The explorer, and the pages behind a task's Output link. All need Airflow's login."""

import json
from pathlib import Path
from typing import Annotated

from airflow.api_fastapi.core_api.security import requires_access_dag
from fastapi import Depends, HTTPException
from fastapi import Path as Segment
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Environment, FileSystemLoader

from secalign import Translator
from secalign.results.server import create_app
from secalign.runtime.settings import load_settings

_SHOWN_OUTPUTS = 500
_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)

Name = Annotated[str, Segment(pattern=r"^\w[\w.]*$")]

_SETTINGS = load_settings()
app = create_app(
    _SETTINGS.out,
    [Depends(requires_access_dag("GET"))],
    Translator(_SETTINGS.translator) if _SETTINGS.translator else None,
)


@app.get("/reports/{run}/{task}", response_class=HTMLResponse)
def report(run: Name, task: Name) -> str:
    found = _read_report(run, task)
    outputs = [(Path(path), _manifest(Path(path))) for path in found["outputs"][:_SHOWN_OUTPUTS]]
    return _TEMPLATES.get_template("report.html").render(task=task, report=found, outputs=outputs)


@app.get("/reports/{run}/{task}/{number}")
def database(run: Name, task: Name, number: int) -> FileResponse:
    outputs = _read_report(run, task)["outputs"]
    if not 0 <= number < len(outputs) or not Path(outputs[number]).is_file():
        raise HTTPException(404, "This task wrote no such database, or it has been removed.")
    return FileResponse(outputs[number], filename=Path(outputs[number]).name)


def _read_report(run: str, task: str) -> dict:
    try:
        return json.loads((load_settings().workdir / "reports" / run / f"{task}.json").read_bytes())
    except FileNotFoundError:
        raise HTTPException(404, "This task has no report in the work directory.") from None


def _manifest(folder: Path) -> dict | None:
    path = folder / "manifest.json"
    return json.loads(path.read_bytes()) if path.is_file() else None
