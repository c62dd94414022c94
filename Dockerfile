# One image for Airflow, Spark and MLflow, so that drivers and workers run the same Python.
FROM python:3.11.13-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless libgomp1 procps curl tini \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/secalign
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
COPY models models
# PyPI's torch would bring gigabytes of CUDA libraries that constraints.txt doesn't pin.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir --no-deps --constraint constraints.txt --index-url "$TORCH_INDEX" torch \
    && pip install --no-cache-dir --constraint constraints.txt '.[airflow,postgres,translate]'
COPY dags dags
COPY plugins plugins
COPY scripts/compose_init.sh scripts/

RUN useradd --uid 50000 --create-home secalign \
    && install -d -o secalign /data /airflow /mlartifacts
USER secalign
WORKDIR /data
ENV AIRFLOW_HOME=/airflow \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/secalign/dags \
    AIRFLOW__CORE__PLUGINS_FOLDER=/opt/secalign/plugins \
    HF_HUB_DISABLE_TELEMETRY=1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HOME=/data/huggingface \
    SPARK_HOME=/usr/local/lib/python3.11/site-packages/pyspark
ENTRYPOINT ["tini", "--"]
