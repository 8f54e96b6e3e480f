# See docs/deploy.md. The settings are in .env, beside this file.
name: cardprobe

x-service: &service
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # it rotates

x-cardprobe: &cardprobe
  <<: *service
  build: ..
  init: true
  env_file: .env
  tmpfs: [/tmp]
  volumes: ["ledger:/var/lib/cardprobe"]

services:
  watch:
    <<: *cardprobe
    command: [watch, --harvested, --wait]
    stop_grace_period: 90s # for the probes under way

  harvest:
    <<: *cardprobe
    entrypoint: [harvest-daily]
    command: []
    stop_grace_period: 90s

  serve:
    <<: *cardprobe
    command: [serve, --wait, --host, 0.0.0.0, --port, "8000"]
    environment:
      CARDPROBE_NOTIFY: ""
      CARDPROBE_WEBHOOK_URL: ""
      CARDPROBE_GITHUB_TOKEN: ""
    ports: ["127.0.0.1:8000:8000"] # for /metrics
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8000); c.request("GET", "/healthz"); exit(c.getresponse().status != 200)
      interval: 30s
      timeout: 10s
      start_period: 60s

  proxy:
    <<: *service
    image: caddy:2.11
    cap_add: [NET_BIND_SERVICE]
    depends_on: [serve]
    environment:
      CARDPROBE_BASE_URL: ${CARDPROBE_BASE_URL:?set it in deploy/.env}
      UPSTREAM: serve:8000
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    tmpfs: [/config]

volumes:
  ledger:
  certificates:
