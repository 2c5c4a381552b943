services:
  actrec:
    build: .
    ports:
      - "127.0.0.1:${ACTREC_PORT:-8000}:8000"
    volumes:
      - store:/data
    init: true
    restart: unless-stopped
    # Longer than ACTREC_DRAIN_S, so that running requests can finish.
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  store:
