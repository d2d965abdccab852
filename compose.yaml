# Untried: these services have never been started by Docker.
#
# Operates the network in ./network.json with the key in ./brain.json. Put the variables below in .env.
# Any service but `follow` and `beat` can be scaled; `web` then needs a proxy in place of its fixed port.

x-environment: &environment
  PORTAL_NETWORK: /etc/portal/network.json
  PORTAL_URL: ${PORTAL_URL:?the public address}
  SECRET_KEY: ${SECRET_KEY:?fifty random characters}
  RPC_URL: ${RPC_URL:-}
  TYPESAFE_API_KEY: ${TYPESAFE_API_KEY:-}
  OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
  ALERT_URLS: ${ALERT_URLS:-}
  HEARTBEAT_URL: ${HEARTBEAT_URL:-}
  PROXY_COUNT: ${PROXY_COUNT:-1}
  DATABASE_URL: postgres://portal:${POSTGRES_PASSWORD:?letters and digits}@postgres/portal
  BROKER_URL: redis://redis/0
  CACHE_URL: redis://redis/1
  LOG_FORMAT: json
  WEB_CONCURRENCY: 2

x-portal: &portal
  build: .
  init: true
  restart: unless-stopped
  environment: *environment
  volumes:
    - ./network.json:/etc/portal/network.json:ro
    - tools:/var/lib/portal/tools
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

# Only the workers are given the brain's key.
x-worker: &worker
  <<: *portal
  secrets: [brain]
  environment:
    <<: *environment
    BRAIN_KEYSTORE: /run/secrets/brain
    BRAIN_KEYSTORE_PASSWORD: ${BRAIN_KEYSTORE_PASSWORD:?the password of brain.json}

services:
  migrate:
    <<: *portal
    command: brainchain-portal migrate --no-input
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
  web:
    <<: *portal
    command: gunicorn portal.wsgi --threads 16 --no-control-socket --bind 0.0.0.0:8000
    ports: ["127.0.0.1:8000:8000"]
  follow:
    <<: *portal
    command: brainchain-portal follow
    # For the automatic veto, put the watcher's key in ./watcher.json and enable these lines and its secret.
    # secrets: [watcher]
    # environment:
    #   <<: *environment
    #   WATCHER_KEYSTORE: /run/secrets/watcher
    #   WATCHER_KEYSTORE_PASSWORD: ${WATCHER_KEYSTORE_PASSWORD:?the password of watcher.json}
  brain:
    <<: *worker
    command: celery --app portal worker --queues brain --concurrency 32
  sandbox:
    <<: *worker
    command: celery --app portal worker --queues sandbox --concurrency 2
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
  brain:
    file: ./brain.json
  # watcher:
  #   file: ./watcher.json

volumes:
  postgres:
  tools:
