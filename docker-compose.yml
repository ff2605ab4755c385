# A cluster: see docs/cluster.md. It will not start until .env gives the two passwords and the address.

x-surefix: &surefix
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 15s
  volumes:
    - data:/data
    - ./deploy/tls:/tls:ro
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_healthy}

x-storage: &storage
  SUREFIX_DATABASE_URL: postgresql://surefix:${DATABASE_PASSWORD:?set it in .env}@database/surefix
  SUREFIX_BROKER_URL: redis://:${BROKER_PASSWORD:?set it in .env}@broker

services:
  balancer:
    image: haproxy:3.2-alpine
    restart: unless-stopped
    cap_drop: [ALL]
    ports: ["${HTTPS_PORT:-443}:8443"]
    volumes: ["./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    depends_on:
      api: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8404/healthz"]
      interval: 10s

  api:  # its health check is the image's
    <<: *surefix
    command: [serve]
    deploy: {replicas: 3}
    environment:
      <<: *storage
      SUREFIX_PUBLIC_URL: ${PUBLIC_URL:?set it in .env}
      SUREFIX_TLS: "on"
      SUREFIX_TLS_CERT: ${TLS_CERT:-}
      SUREFIX_TLS_KEY: ${TLS_KEY:-}
      SUREFIX_ALLOWED_ORIGINS: ${ALLOWED_ORIGINS:-}
      SUREFIX_MQTT_URL: ${MQTT_URL:-}
      SUREFIX_WEBHOOK_URLS: ${WEBHOOK_URLS:-}
      SUREFIX_WEBHOOK_SECRET: ${WEBHOOK_SECRET:-}

  worker:
    <<: *surefix
    command: [worker]
    deploy: {replicas: 2}
    volumes: ["data:/data"]
    environment: *storage
    healthcheck:
      test: [CMD, surefix, worker, --check]
      interval: 30s
      start_period: 1m

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: surefix
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, surefix]
      interval: 5s
      start_period: 1m

  broker:  # holds live positions, so it never writes to disk
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, "", --appendonly, "no", --requirepass, "${BROKER_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${BROKER_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep PONG"]
      interval: 5s

volumes:
  data:
  database:
