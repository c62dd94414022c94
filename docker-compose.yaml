# Needs Docker Compose 2.23.1 or newer. docs/cluster.md says which variables to set.
# Ports are published on loopback only.
name: secalign

x-service: &service
  image: secalign:0.1.0
  pull_policy: never
  restart: unless-stopped

x-health: &health
  interval: 20s
  timeout: 15s
  retries: 5
  start_period: 90s

# Files of the host, under the same paths in the containers.
x-inputs: &inputs ${SECALIGN_INPUTS:-./inputs}:${SECALIGN_INPUTS:-/inputs}:ro

x-airflow-environment: &airflow-environment
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://secalign:${POSTGRES_PASSWORD:?}@postgres/airflow
  AIRFLOW__CORE__EXECUTOR: LocalExecutor
  AIRFLOW__CORE__PARALLELISM: "8"
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow-api:8080/execution/
  AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?}
  AIRFLOW__API__BASE_URL: ${AIRFLOW_URL:-http://localhost:8080}
  AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET_KEY:?}
  AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?}
  SECALIGN_WORKDIR: /data/work
  SECALIGN_OUT: /data/out
  SECALIGN_CONTACT: ${SECALIGN_CONTACT:?an e-mail address or URL for Wikimedia}
  SECALIGN_DUMPS: ${SECALIGN_DUMPS:-}
  SECALIGN_WIKIS: ${SECALIGN_WIKIS:-}
  SECALIGN_CORRECTIONS: ${SECALIGN_CORRECTIONS:-}
  SECALIGN_TRACKING_URI: http://mlflow:5000
  SECALIGN_MLFLOW_UI: ${MLFLOW_URL:-http://localhost:5000}
  SECALIGN_SPARK_MASTER: spark://spark-master:7077
  SECALIGN_SPARK_CONF: '{"spark.driver.host": "airflow-scheduler"}'

x-airflow: &airflow
  <<: *service
  environment: *airflow-environment
  volumes: [data:/data, airflow:/airflow, *inputs]
  depends_on:
    airflow-init: {condition: service_completed_successfully}

services:
  postgres:
    image: postgres:15.14-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: secalign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      POSTGRES_DB: airflow
    configs:
      - {source: mlflow-database, target: /docker-entrypoint-initdb.d/mlflow.sql}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, secalign, -d, airflow]

  mlflow:
    <<: *service
    command: mlflow server --host 0.0.0.0 --port 5000 --workers 2 --artifacts-destination /mlartifacts
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://secalign:${POSTGRES_PASSWORD:?}@postgres/mlflow
      MLFLOW_SERVER_ALLOWED_HOSTS: ${MLFLOW_ALLOWED_HOSTS:-mlflow:5000,localhost:5000,127.0.0.1:5000}
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: ${MLFLOW_URL:-http://localhost:5000}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_DISABLE_TELEMETRY: "true"
    ports: ["127.0.0.1:5000:5000"]
    volumes: [mlartifacts:/mlartifacts]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://localhost:5000/health"]

  spark-master:
    <<: *service
    command: spark-class org.apache.spark.deploy.master.Master --host spark-master --webui-port 8081
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://spark-master:8081/"]

  spark-worker:
    <<: *service
    command: >-
      spark-class org.apache.spark.deploy.worker.Worker spark://spark-master:7077
      --cores ${SPARK_WORKER_CORES:-4} --work-dir /tmp/spark --webui-port 8081
    environment:
      SPARK_WORKER_OPTS: -Dspark.worker.cleanup.enabled=true
    volumes: [data:/data, *inputs]
    deploy:
      replicas: ${SPARK_WORKERS:-2}
    depends_on:
      spark-master: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "curl -fsS http://$$HOSTNAME:8081/"]

  airflow-init:
    <<: *airflow
    build: .
    pull_policy: build
    restart: "no"
    command: /opt/secalign/scripts/compose_init.sh
    environment:
      <<: *airflow-environment
      ADMIN_PASSWORD: ${AIRFLOW_ADMIN_PASSWORD:?}
    depends_on:
      postgres: {condition: service_healthy}

  airflow-api:
    <<: *airflow
    command: airflow api-server
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://localhost:8080/api/v2/version"]

  airflow-dag-processor:
    <<: *airflow
    command: airflow dag-processor
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  airflow-scheduler:
    <<: *airflow
    command: airflow scheduler
    depends_on:
      airflow-api: {condition: service_healthy}
      mlflow: {condition: service_healthy}
      spark-worker: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

configs:
  mlflow-database:
    content: CREATE DATABASE mlflow;

volumes:
  airflow:
  data:
  mlartifacts:
  postgres:
