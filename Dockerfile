FROM python:3.11-slim

COPY requirements.txt /tmp/
RUN pip install --no-cache-dir --no-deps --requirement /tmp/requirements.txt

COPY . /tmp/emolex
RUN pip install --no-cache-dir --no-deps /tmp/emolex \
    && useradd --uid 50000 --create-home emolex \
    && install --directory --owner emolex --group emolex /workspace /workspace/airflow /workspace/airflow/secrets

USER emolex
ENV EMOLEX_HOME=/workspace AIRFLOW_HOME=/workspace/airflow PYTHONUTF8=1
WORKDIR /workspace
