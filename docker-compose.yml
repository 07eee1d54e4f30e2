# The fleet: "docker compose up --build --detach". It needs no .env and no follows.toml, and
# uses those beside this file if they exist. See docs/operating.md.

x-notifier: &notifier
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 2m # for the sends in hand
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
    - .:/project:ro # for follows.toml; the Dockerfile says why it is the folder
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    mailpit: { condition: service_healthy }
  environment:
    NOTIFIER_DATABASE_URL: postgresql://notifier@postgres:5432/notifier
    PGPASSWORD: ${POSTGRES_PASSWORD:-notifier} # apart from the URL, so that it needs no escaping
    NOTIFIER_REDIS_URL: redis://redis:6379/0
    NOTIFIER_SMTP_URL: ${NOTIFIER_SMTP_URL:-smtp+insecure://mailpit:1025}
    NOTIFIER_PUBLIC_URL: ${NOTIFIER_PUBLIC_URL:-http://localhost:8000}
    # A reverse proxy on this machine arrives from Docker's gateway.
    NOTIFIER_TRUSTED_PROXIES: ${NOTIFIER_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
    # These are passed on from .env or the shell, if they are set there.
    NOTIFIER_CATALOGUE_FILE:
    NOTIFIER_MAIL_FROM:
    NOTIFIER_SENDGRID_API_KEY:
    NOTIFIER_SENDGRID_HOST:
    NOTIFIER_SENDGRID_WEBHOOK_KEY:
    NOTIFIER_MAIL_CONCURRENCY:
    NOTIFIER_MAIL_RATE:
    NOTIFIER_SLACK_BOT_TOKEN:
    NOTIFIER_SLACK_SIGNING_SECRET:
    NOTIFIER_SLACK_APP_TOKEN:
    NOTIFIER_SLACK_API_URL:
    NOTIFIER_SLACK_COMMAND:
    NOTIFIER_ARXIV_OAI_URL:
    NOTIFIER_ARXIV_RSS_URL:
    NOTIFIER_ARXIV_API_URL:
    NOTIFIER_ARXIV_HTML_URL:
    NOTIFIER_ARXIV_DELAY:
    NOTIFIER_ARCHIVES:
    NOTIFIER_LLM_URL:
    NOTIFIER_LLM_MODEL:
    NOTIFIER_LLM_API_KEY:
    NOTIFIER_LLM_CALLS_PER_HOUR:
    NOTIFIER_SIGNUP:
    NOTIFIER_SIGNUP_DOMAINS:
    NOTIFIER_TICK_SECONDS:
    NOTIFIER_ALERT_TO:
    NOTIFIER_KEEP_DAYS:
    NOTIFIER_LOG_LEVEL:
    NOTIFIER_LOG_FORMAT:

x-slow-check: &slow-check
  interval: 60s
  timeout: 30s
  start_period: 60s

services:
  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: notifier
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-notifier}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first, temporary server answers on the socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, notifier]
      interval: 5s
      retries: 24

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    # It only carries nudges, so nothing is saved. An evicted key would break the broker.
    command: [redis-server, --maxmemory-policy, noeviction, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s
      retries: 12

  mailpit:
    image: axllent/mailpit:v1.27
    restart: unless-stopped
    environment:
      MP_DATABASE: /data/mailpit.db
    volumes:
      - mailpit:/data
    ports:
      - 127.0.0.1:8025:8025
    healthcheck:
      test: [CMD, /mailpit, readyz]
      interval: 5s
      retries: 12

  beat:
    <<: *notifier
    command: [celery, -A, workers, beat]
    healthcheck:
      <<: *slow-check
      test: [CMD, python, -c, "import workers; workers.app.connection().connect()"]

  worker:
    <<: *notifier
    command: [celery, -A, workers, worker, --concurrency, "4", --hostname, worker@%h]
    healthcheck:
      <<: *slow-check
      test: [CMD-SHELL, "celery -A workers inspect ping -t 10 -d worker@$$HOSTNAME"]

  web:
    <<: *notifier
    command: [notifier, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      # Not /healthz: that fails while arXiv or mail does, which no restart would mend.
      test:
        - CMD
        - python
        - -c
        - from http.client import HTTPConnection as C; c = C("127.0.0.1", 8000); c.request("GET", "/robots.txt"); assert c.getresponse().status == 200
      interval: 15s
      timeout: 10s
      start_period: 60s

volumes:
  data:
  postgres:
  mailpit:
