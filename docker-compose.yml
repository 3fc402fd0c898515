name: barometer

x-barometer: &barometer
  build:
    context: .
    args:
      EXTRAS: ${BAROMETER_EXTRAS:-}
  init: true
  restart: unless-stopped
  stop_grace_period: 90s
  shm_size: 256mb
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    BAROMETER_DATABASE_URL: postgresql://barometer@postgres/barometer
    BAROMETER_DATABASE_PASSWORD_FILE: /secrets/password
    BAROMETER_HOME: /var/lib/barometer
    BAROMETER_HOST: 0.0.0.0
    BAROMETER_PORT: "8000"
  volumes:
    - secrets:/secrets:ro
    - files:/var/lib/barometer
  depends_on:
    postgres:
      condition: service_healthy
  logging: &logging
    driver: local

services:
  # Gives each installation a password of its own, once.
  password:
    image: postgres:17
    entrypoint: [sh, -c]
    command:
      - test -s /secrets/password || od -An -tx1 -N24 /dev/urandom | tr -dc 0-9a-f > /secrets/password
    volumes:
      - secrets:/secrets

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 512mb
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=2GB]
    environment:
      POSTGRES_USER: barometer
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes:
      - secrets:/secrets:ro
      - data:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:${BAROMETER_POSTGRES_PORT:-5433}:5432
    depends_on:
      password:
        condition: service_completed_successfully
    healthcheck:
      # Over TCP: during its first boot the server listens on its socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, barometer]
      interval: 5s
      retries: 20
    logging: *logging

  daemon:
    <<: *barometer
    ports:
      - 127.0.0.1:${BAROMETER_PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/alive', timeout=8)"]
      interval: 30s
      timeout: 10s
      start_period: 60s

  # The daemon has a worker of its own. More: docker compose up -d --scale worker=2
  worker:
    <<: *barometer
    command: [barometer, worker]
    scale: 0
    healthcheck:
      test: [CMD, barometer, sql, SELECT 1]
      interval: 60s
      timeout: 20s
      start_period: 60s

volumes:
  data:
  files:
  secrets:
