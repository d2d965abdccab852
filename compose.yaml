# Untried: these services have never been started by Docker.
#
# Operates the network in ./network.json with the key in ./brain.json. Every setting goes in .env, which needs
# at least PORTAL_URL, SECRET_KEY, POSTGRES_PASSWORD, BRAIN_KEYSTORE_PASSWORD and a Jev key. There, put a
# value that holds a $ in single quotes.
# Any service but `follow` and `beat` can be scaled; `web` then needs a proxy in place of its fixed port.

# These win over .env. docker/entrypoint copies each secret to /run/portal.
x-environment: &environment
  PORTAL_NETWORK: /run/portal/network.json
  PORTAL_URL: ${PORTAL_URL:?the public address}
  SECRET_KEY: ${SECRET_KEY:?fifty random characters}
  DATABASE_URL: postgres://portal:${POSTGRES_PASSWORD:?letters and digits}@postgres/portal
  BROKER_URL: redis://redis/0
  CACHE_URL: redis://redis/1
  PROXY_COUNT: ${PROXY_COUNT:-1}
  LOG_FORMAT: ${LOG_FORMAT:-json}
  WEB_CONCURRENCY: ${WEB_CONCURRENCY:-2}
  # A keystore's password reaches only the services that sign with it.
  BRAIN_KEYSTORE_PASSWORD: ""
  HOUSE_KEYSTORES_PASSWORD: ""
  WATCHER_KEYSTORE_PASSWORD: ""

x-portal: &portal
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment: *environment
  secrets: [network.json]
  volumes: ["tools:/var/lib/portal/tools"]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

# For a house model, add its keystore to these secrets, and its path under /run/portal to HOUSE_KEYSTORES.
x-worker: &worker
  <<: *portal
  secrets: [network.json, brain.json]
  environment:
    <<: *environment
    BRAIN_KEYSTORE: /run/portal/brain.json
    BRAIN_KEYSTORE_PASSWORD: ${BRAIN_KEYSTORE_PASSWORD:?the password of brain.json}
    HOUSE_KEYSTORES_PASSWORD: ${HOUSE_KEYSTORES_PASSWORD:-}

services:
  migrate:
    <<: *portal
    command: brainchain-portal migrate --no-input
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
  web:
    <<: *portal
    command: gunicorn portal.asgi --worker-class portal.serving.worker.Worker --no-control-socket --bind 0.0.0.0:8000
    ports: ["127.0.0.1:8000:8000"]
  follow:
    <<: *portal
    command: brainchain-portal follow
    # For the automatic veto, put the watcher's key in ./watcher.json and enable these lines and its secret.
    # secrets: [network.json, watcher.json]
    # environment:
    #   <<: *environment
    #   WATCHER_KEYSTORE: /run/portal/watcher.json
    #   WATCHER_KEYSTORE_PASSWORD: ${WATCHER_KEYSTORE_PASSWORD:?the password of watcher.json}
  brain:
    <<: *worker
    command: celery --app portal worker --queues brain --concurrency 32
  sandbox:
    <<: *worker
    command: celery --app portal worker --queues sandbox --concurrency 3
  background:
    <<: *worker
    command: celery --app portal worker --queues background --concurrency 8
  beat:
    <<: *portal
    command: celery --app portal beat
  postgres:
    image: postgres:17
    command: postgres -c max_connections=200
    restart: unless-stopped
    environment:
      POSTGRES_USER: portal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username portal
      interval: 2s
      retries: 30
  redis:
    image: redis:7
    command: redis-server --save ""
    restart: unless-stopped

secrets:
  network.json:
    file: ./network.json
  brain.json:
    file: ./brain.json
  # watcher.json:
  #   file: ./watcher.json

volumes:
  postgres:
  tools:
