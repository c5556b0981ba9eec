# A consortium's own stack. First run `python deploy/make_secrets.py`; see docs/deployment.md.
name: markerlab

x-markerlab: &markerlab
  image: markerlab:local
  build: {context: ., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health {interval: 10s, timeout: 10s, retries: 6, start_period: 60s}

x-tls: &tls
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /run/secrets/ca.pem
  # Dask's pages have no login, so only the health check is served, and only inside the container.
  DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES: '["distributed.http.health"]'
  DASK_DISTRIBUTED__WORKER__HTTP__ROUTES: '["distributed.http.health"]'

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, listen_addresses=0.0.0.0, -c, port=5432]
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run python deploy/make_secrets.py}
      PGDATA: /var/lib/postgresql/data
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=mlflow]

  mlflow:
    <<: *markerlab
    command:
      - mlflow
      - server
      - --app-name=basic-auth
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --artifacts-destination=/data/artifacts
      - --allowed-hosts=mlflow:5000,localhost:5000,127.0.0.1:5000,${MLFLOW_PUBLIC_HOST:-localhost}
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql://mlflow:${POSTGRES_PASSWORD}@postgres:5432/mlflow
      MLFLOW_AUTH_CONFIG_PATH: /run/secrets/auth.ini
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_ADMIN_PASSWORD:?run python deploy/make_secrets.py}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?run python deploy/make_secrets.py}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_ENABLE_AI_GATEWAY: "false"
      MLFLOW_ENABLE_ASSISTANT_SANDBOX: "true"  # it has no off switch; without Docker it then runs nothing
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_MODEL_CATALOG_URI: ""
      DO_NOT_TRACK: "true"
    secrets: [auth.ini]
    volumes: ["artifacts:/data/artifacts"]
    networks: [default, database]
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  scheduler:
    <<: *markerlab
    command: [dask, scheduler, --protocol=tls, --host=0.0.0.0, --port=8786, --no-dashboard, "--dashboard-address=127.0.0.1:8787"]
    environment:
      <<: *tls
      DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /run/secrets/scheduler.pem
    secrets: [ca.pem, scheduler.pem]
    ports: ["127.0.0.1:8786:8786"]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]

  worker:  # more of them: docker compose up -d --scale worker=8
    <<: *markerlab
    command: [dask, worker, "tls://scheduler:8786", --nthreads=1, --no-dashboard, "--dashboard-address=127.0.0.1:8788"]
    environment:
      <<: *tls
      DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /run/secrets/worker.pem
    secrets: [ca.pem, worker.pem]
    deploy: {replicas: 2}
    depends_on:
      scheduler: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8788/health')"]

  model:  # once there is a champion: MARKERLAB_MODEL=NAME@champion docker compose up -d model
    <<: *markerlab
    profiles: [serve]
    command: [markerlab, serve, "${MARKERLAB_MODEL:-set-MARKERLAB_MODEL}", --host=0.0.0.0, --port=8000]
    environment:
      MARKERLAB_TOKEN: ${MARKERLAB_TOKEN:?run python deploy/make_secrets.py}
      MLFLOW_TRACKING_URI: http://mlflow:5000
      MLFLOW_TRACKING_USERNAME: ${MODEL_SERVER_USERNAME:-admin}
      MLFLOW_TRACKING_PASSWORD: ${MODEL_SERVER_PASSWORD:-${MLFLOW_ADMIN_PASSWORD}}
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      mlflow: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

networks:
  database: {internal: true}

volumes:
  database:
  artifacts:

secrets:
  auth.ini: {file: "${SECRETS:-./deploy/secrets}/auth.ini"}
  ca.pem: {file: "${SECRETS:-./deploy/secrets}/ca.pem"}
  scheduler.pem: {file: "${SECRETS:-./deploy/secrets}/scheduler.pem"}
  worker.pem: {file: "${SECRETS:-./deploy/secrets}/worker.pem"}
