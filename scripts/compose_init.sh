#!/usr/bin/env bash
# Prepares Airflow's database, pools and login for docker-compose.yaml. Safe to run again.
set -euo pipefail
airflow db migrate
airflow pools import "$AIRFLOW__CORE__PLUGINS_FOLDER/pools.json"
umask 077
python -c 'import json, os; print(json.dumps({"admin": os.environ["ADMIN_PASSWORD"]}))' \
    > "$AIRFLOW_HOME/simple_auth_manager_passwords.json.generated"
