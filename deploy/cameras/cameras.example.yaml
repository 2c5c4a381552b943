# Copy this to cameras.yaml, and put each ${VARIABLE} in secrets.env beside it. See docs/cameras.md.
mqtt:
  url: mqtt://actrec:${MQTT_PASSWORD}@mosquitto
cameras:
  lounge:
    source: rtsp://admin:${LOUNGE_PASSWORD}@192.168.1.20/sub
    zones:
      sofa: [[0.55, 0.4], [1, 0.4], [1, 0.9], [0.55, 0.9]]
alerts:
  fall:
    label: fall
  on-the-floor:
    label: lying
    for_s: 30
    outside: [sofa]
    cooldown_s: 300
