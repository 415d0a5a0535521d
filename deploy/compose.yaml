# Kamailio, two servers and PostgreSQL on one Linux host. See docs/deploy.md for the steps.
# SIP and RTP carry addresses inside their messages, so these use the host's own network.
x-server: &server
  build: {context: .., dockerfile: deploy/Dockerfile}
  network_mode: host
  restart: unless-stopped
  stop_grace_period: 320s
  read_only: true
  tmpfs: [/tmp]
  depends_on:
    postgres: {condition: service_healthy}
  volumes:
    - ${HOTLINE:-../dialogues/bank}:/hotline:ro
  environment:
    IVR_TRUST: ${ADDRESS:?the address of this host}
    # Trunks send audio straight to the servers. Behind a NAT, set PUBLIC_ADDRESS.
    IVR_PUBLIC_MEDIA_ADDRESS: ${PUBLIC_ADDRESS:-}
    IVR_KEY: ${IVR_KEY:?from `ivr keys new`}
    IVR_KEY_FILE: ""  # The image names one, and a server refuses to choose between two keys.
    IVR_DATABASE_URL: postgresql://ivr:${DATABASE_PASSWORD:?letters and digits}@127.0.0.1:5432/ivr

services:
  ivr1:
    <<: *server
    command: >-
      serve /hotline/dialogue.yaml --sip ${ADDRESS}:5071 --rtp-ports 20000-21999 --http 8081

  ivr2:
    <<: *server
    command: >-
      serve /hotline/dialogue.yaml --sip ${ADDRESS}:5072 --rtp-ports 22000-23999 --http 8082

  kamailio:
    build:
      dockerfile_inline: |
        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install -y --no-install-recommends kamailio kamailio-tls-modules
    command: kamailio -DD -E
    network_mode: host
    restart: unless-stopped
    volumes:
      - ./kamailio:/etc/kamailio:ro

  postgres:
    image: postgres:15
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_USER: ivr
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username ivr
      interval: 2s
      retries: 30
    volumes:
      - database:/var/lib/postgresql/data

volumes:
  database:
