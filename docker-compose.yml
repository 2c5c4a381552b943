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
    # The folder, because a mounted file would miss an editor's save. Set ACTREC_CAMERAS=/etc/actrec/cameras.yaml.
    - ./deploy/cameras:/etc/actrec:ro
  env_file: &secrets
    - path: deploy/cameras/secrets.env
      required: false

services:
  actrec:
    <<: *server
    ports:
      - "127.0.0.1:${ACTREC_PORT:-8000}:8000"
    environment:
      ACTREC_API_KEY:
      ACTREC_REQUIRE_KEY:
      ACTREC_ALLOWED_HOSTS:
      ACTREC_CAMERAS:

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
      ACTREC_CAMERAS:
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

  # A broker for the cameras' alerts: docker compose --profile mqtt up --build
  mosquitto:
    <<: *confined
    profiles: [mqtt]
    image: eclipse-mosquitto:2
    user: "1883:1883"
    env_file: *secrets
    entrypoint:
      - sh
      - -c
      - >-
        rm -f /tmp/passwords && umask 077
        && mosquitto_passwd -b -c /tmp/passwords actrec "$${MQTT_PASSWORD:?Set it in deploy/cameras/secrets.env}"
        && exec mosquitto -c /etc/actrec/mosquitto.conf
    volumes:
      - ./deploy/mosquitto:/etc/actrec:ro
      - mosquitto:/mosquitto/data
    ports:
      - "${ACTREC_MQTT_ADDRESS:-127.0.0.1}:${ACTREC_MQTT_PORT:-1883}:1883"

volumes:
  mosquitto:
  store:
