#!/usr/bin/env bash
# Prepares Airflow's database, pools and login for docker-compose.yaml. Safe to run again.
set -euo pipefail
for name in SECALIGN_DUMPS SECALIGN_CORRECTIONS; do
    path=${!name:-}
    if [[ $path && $path != http*://* && ! -r ${path#file://} ]]; then
        echo "$name is $path, which the containers can't read. Give an absolute path, set" \
            "SECALIGN_INPUTS to a folder of the host that holds it, and let others read it." >&2
        exit 1
    fi
done
airflow db migrate
airflow pools import "$AIRFLOW__CORE__PLUGINS_FOLDER/pools.json"
umask 077
python -c 'import json, os; print(json.dumps({"admin": os.environ["ADMIN_PASSWORD"]}))' \
    > "$AIRFLOW_HOME/simple_auth_manager_passwords.json.generated"
