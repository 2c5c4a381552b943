FROM python:3.11-slim

ENV PATH=/opt/actrec/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/var/cache/actrec \
    HF_HOME=/data/.huggingface \
    ACTREC_HOST=0.0.0.0 \
    ACTREC_PORT=8000 \
    ACTREC_STORE=/data

# Pillow's own font has only Latin letters. Add fonts-noto-core and fonts-noto-cjk for labels in Asian scripts.
ARG FONTS=fonts-dejavu-core
RUN apt-get update && apt-get install -y --no-install-recommends $FONTS && rm -rf /var/lib/apt/lists/*

RUN useradd --uid 10001 --create-home actrec \
    && install -d -o actrec -g actrec "$ACTREC_STORE" "$NUMBA_CACHE_DIR"

# --build-arg EXTRAS=cluster for a Dask worker, or EXTRAS=deep. constraints-deep.txt includes the core's pins.
ARG EXTRAS=
RUN --mount=type=bind,target=/src \
    python -m venv /opt/actrec \
    && /opt/actrec/bin/pip install --no-cache-dir -c /src/constraints-deep.txt "/src${EXTRAS:+[$EXTRAS]}"

USER 10001
WORKDIR /home/actrec

# Compiles the kernels into the cache. It stays writable, because a processor unlike the builder's needs its own.
RUN actrec recognize /opt/actrec/lib/python3.*/site-packages/service/static/sample.mp4

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['ACTREC_PORT'])); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]

ENTRYPOINT ["actrec"]
CMD ["serve"]
