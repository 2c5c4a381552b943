x-confined: &confined
  init: true
  restart: unless-stopped
  # Longer than ACTREC_DRAIN_S, so that running requests can finish.
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *confined
  build: .
  volumes:
    - store:/data

services:
  actrec:
    <<: *server
    ports:
      - "127.0.0.1:${ACTREC_PORT:-8000}:8000"
    environment:
      ACTREC_API_KEY:
      ACTREC_REQUIRE_KEY:
      ACTREC_ALLOWED_HOSTS:

  # Several servers behind nginx: docker compose --profile replicas up --build proxy
  replica:
    <<: *server
    profiles: [replicas]
    deploy:
      replicas: ${ACTREC_REPLICAS:-2}
    environment:
      ACTREC_API_KEY:
      ACTREC_REQUIRE_KEY:
      ACTREC_ALLOWED_HOSTS:
      # One per core, the default, would have every replica claim all of the host's.
      ACTREC_WORKERS: ${ACTREC_WORKERS:-2}
      # Replicas publish no port, so forwarded headers come from the proxy.
      FORWARDED_ALLOW_IPS: "*"

  proxy:
    <<: *confined
    profiles: [replicas]
    image: nginx:1.28-alpine
    user: "101:101"
    entrypoint: [nginx, -p, /tmp, -e, stderr, -c, /etc/actrec/nginx.conf, -g, "daemon off;"]
    volumes:
      - ./deploy/nginx:/etc/actrec:ro
    ports:
      - "127.0.0.1:${ACTREC_PROXY_PORT:-8080}:8080"
      - "${ACTREC_TLS_ADDRESS:-127.0.0.1}:${ACTREC_TLS_PORT:-8443}:8443"
    depends_on:
      replica:
        condition: service_healthy

volumes:
  store:
