# Only for brain, sandbox and background: BRAIN_KEYSTORE, HOUSE_KEYSTORES and their passwords.
# Only for follow: WATCHER_KEYSTORE and its password.
release: python manage.py migrate --no-input
web: gunicorn portal.asgi --worker-class portal.serving.worker.Worker --no-control-socket --bind 0.0.0.0:${PORT:-8000}
follow: python manage.py follow
brain: celery --app portal worker --queues brain --concurrency 32
sandbox: celery --app portal worker --queues sandbox --concurrency 3
background: celery --app portal worker --queues background --concurrency 8
beat: celery --app portal beat
