# emolex on Celery workers; see docs/deployment.md.
#   docker compose up --detach --build --scale worker=3
name: emolex

x-emolex: &emolex
  build: .
  init: true
  volumes:
    - workspace:/workspace
    - secrets:/workspace/airflow/secrets

x-component: &component
  <<: *emolex
  restart: unless-stopped
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-health: &health
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 60s

services:
  configure: # makes every password and key on first use
    <<: *emolex
    command: [python, -m, emolex_tasks.hosting.cluster, configure, --port, "${EMOLEX_PORT:-8080}"]

  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/secrets:ro
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 5s
    depends_on:
      configure: { condition: service_completed_successfully }

  redis:
    image: redis:7.2
    restart: unless-stopped
    user: "50000" # the owner of the secrets
    command: [redis-server, /secrets/redis.conf]
    volumes:
      - secrets:/secrets:ro
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis-password) redis-cli ping | grep -q PONG"]
      interval: 5s
    depends_on:
      configure: { condition: service_completed_successfully }

  migrate:
    <<: *emolex
    command: [airflow, db, migrate]
    depends_on:
      postgres: { condition: service_healthy }

  api-server:
    <<: *component
    command: [airflow, api-server, --host, 0.0.0.0, --port, "8080"]
    ports:
      - 127.0.0.1:${EMOLEX_PORT:-8080}:8080
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/monitor/health')"]

  dag-processor:
    <<: *component
    command: [airflow, dag-processor]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  scheduler:
    <<: *component
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  triggerer: # where a crawl waits out a rate limit
    <<: *component
    command: [airflow, triggerer, --skip-serve-logs]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, TriggererJob, --local]

  worker:
    <<: *component
    # The pid file stays out of the shared volume, where it would stop a second worker from starting.
    command: [airflow, celery, worker, --skip-serve-logs, --pid, /dev/shm/worker.pid]
    env_file:
      - { path: .env, required: false } # the crawlers' credentials
    healthcheck:
      <<: *health
      test:
        - CMD-SHELL
        - celery --app airflow.providers.celery.executors.celery_executor.app inspect ping --destination celery@$$(hostname)
    depends_on:
      api-server: { condition: service_healthy }

  cleaner:
    <<: *component
    command: [python, -m, emolex_tasks.hosting.cluster, clean]

volumes:
  workspace:
  secrets:
  postgres:
