from typing import ClassVar

from airflow.plugins_manager import AirflowPlugin
from secalign_airflow.operator import MlflowLink, OldestRunFirst, OutputLink, base_path
from secalign_airflow.pages import app


class SecalignPlugin(AirflowPlugin):
    name = "secalign"
    operator_extra_links: ClassVar = [OutputLink(), MlflowLink()]
    priority_weight_strategies: ClassVar = [OldestRunFirst]
    fastapi_apps: ClassVar = [{"app": app, "url_prefix": "/secalign", "name": "secalign"}]
    external_views: ClassVar = [
        {
            "name": "Alignments",
            "href": f"{base_path()}/secalign/",
            "destination": "nav",
            "url_route": "alignments",
        }
    ]
