# One weir, with RabbitMQ and PostgreSQL. docs/deployment.md says how to start it.
name: weir

services:
  weir:
    build: site
    command: [run, --log-format, json]
    environment:
      WEIR_BROKER_FILE: /run/secrets/broker_url
      WEIR_STORE_FILE: /run/secrets/store_url
      WEIR_CONSOLE_TOKENS_FILE: /run/secrets/console_tokens
      WEIR_VAR_head_end_token_FILE: /run/secrets/head_end_token
    secrets: [broker_url, store_url, console_tokens, head_end_token]
    ports: ["127.0.0.1:8420:8420"]
    volumes: ["weir:/data"] # the unfinished files of jobs
    tmpfs: ["/tmp:mode=1777"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s # more than --grace
    restart: unless-stopped
    depends_on:
      rabbitmq: { condition: service_healthy }
      postgres: { condition: service_healthy }

  rabbitmq:
    image: rabbitmq:4.1
    hostname: rabbitmq # its data folder is named after the host
    secrets:
      - { source: rabbitmq_user, target: /etc/rabbitmq/conf.d/20-user.conf }
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, gosu, rabbitmq, rabbitmq-diagnostics, -q, check_port_connectivity]
      interval: 10s
      start_period: 60s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: weir
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    secrets: [postgres_password]
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=weir]
      interval: 10s
      start_period: 60s

volumes:
  weir:
  rabbitmq:
  postgres:

# make-secrets.sh writes these.
secrets:
  broker_url: { file: secrets/broker_url }
  store_url: { file: secrets/store_url }
  console_tokens: { file: secrets/console_tokens }
  head_end_token: { file: secrets/head_end_token }
  rabbitmq_user: { file: secrets/rabbitmq_user }
  postgres_password: { file: secrets/postgres_password }
