PYTHON ?= python3
BIN := .venv/bin
DEEP_BIN := .venv-deep/bin
PEER_PYTHON ?= .venv-peer/bin/python
ROOT_ON_DEBIAN := [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release
APT_INSTALL := apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends

.PHONY: serve install test test-deep lint format browser nginx mosquitto speed constraints
.DELETE_ON_ERROR:

# Options go in ARGS, as in: make serve ARGS="--port 9000"
serve: install
	$(BIN)/actrec serve $(ARGS)

install: .venv/.installed

test: lint browser nginx mosquitto
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadfile $(ARGS)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/kernels

# The first run downloads the network, about 800 MB. Each process that it starts would otherwise compile PyTorch anew.
test-deep: .venv-deep/.installed
	$(DEEP_BIN)/ruff check .
	$(DEEP_BIN)/mypy --cache-dir .mypy_cache/deep -p pipeline.features.xclip -p benchmarks.deep
	PYTHONDONTWRITEBYTECODE= $(DEEP_BIN)/pytest tests/deep $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy hatch_build.py
	$(BIN)/lint-imports

format: .venv/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

browser: .venv/.installed-dev
	@if command -v chromium || command -v chromium-browser || command -v google-chrome; then :; \
	elif $(ROOT_ON_DEBIAN); then $(APT_INSTALL) chromium; \
	else $(BIN)/playwright install chromium; fi

# Unpacked rather than installed, because the package would start a server on port 80.
nginx: .venv/.installed-dev
	@if PATH="$(BIN):$$PATH:/usr/sbin" command -v nginx; then :; \
	elif $(ROOT_ON_DEBIAN); then \
		scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && chown _apt "$$scratch" \
		&& $(APT_INSTALL) openssl libpcre2-8-0 && (cd "$$scratch" && apt-get download nginx && dpkg -x nginx_*.deb .) \
		&& cp "$$scratch/usr/sbin/nginx" $(BIN)/; \
	else echo "nginx is not installed, so the tests of deploy/nginx will be skipped."; fi

# Unpacked too, because the package would start a broker.
mosquitto: .venv/.installed-dev
	@if PATH="$(BIN):$$PATH:/usr/sbin" command -v mosquitto; then :; \
	elif $(ROOT_ON_DEBIAN); then \
		scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && chown _apt "$$scratch" \
		&& apt-get update && (cd "$$scratch" && apt-get download mosquitto && dpkg -x mosquitto_*.deb .) \
		&& DEBIAN_FRONTEND=noninteractive apt-get satisfy -y --no-install-recommends \
			"$$(dpkg-deb -f "$$scratch"/mosquitto_*.deb Depends)" \
		&& cp "$$scratch/usr/sbin/mosquitto" $(BIN)/; \
	else echo "Mosquitto is not installed, so the tests of MQTT will be skipped."; fi

speed: install $(PEER_PYTHON)
	$(BIN)/python -m benchmarks.speed --peer-python $(PEER_PYTHON) $(ARGS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && $(PYTHON) -m venv "$$scratch" \
		&& "$$scratch/bin/pip" install --quiet -e '.[dev]' \
		&& "$$scratch/bin/pip" freeze --exclude-editable > constraints.txt \
		&& "$$scratch/bin/pip" install --quiet -c constraints.txt -e '.[deep]' \
		&& { echo '-c constraints.txt'; "$$scratch/bin/pip" freeze --exclude-editable | grep -vxFf constraints.txt \
		| sed 's/+.*//'; } > constraints-deep.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("actrec needs Python 3.11 to 3.14. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# The first recognition compiles the kernels into a cache, which spares the server's first start that wait.
.venv/.installed: pyproject.toml hatch_build.py constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	$(BIN)/actrec recognize service/static/sample.mp4
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

# An environment of its own, so that `make test` also shows that the core works without the extra.
.venv-deep/.installed: pyproject.toml constraints.txt constraints-deep.txt
	$(PYTHON) -m venv .venv-deep
	$(DEEP_BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints-deep.txt \
		-e '.[deep]' mypy pytest ruff
	touch $@

# The speed benchmark's peer gets an environment of its own. OpenVINO comes without its telemetry package.
.venv-peer/bin/python:
	$(PYTHON) -m venv .venv-peer
	$@ -m pip install --quiet -c constraints.txt torch==2.13.0 pytorchvideo==0.1.5 av numpy packaging \
		&& $@ -m pip install --quiet --no-deps openvino==2026.5.1 || { rm -rf .venv-peer; exit 1; }

# So does stock MediaPipe, which needs NumPy 1. Pose uses none of the large packages that it also asks for.
.venv-mediapipe/bin/python:
	$(PYTHON) -m venv .venv-mediapipe
	$@ -m pip install --quiet absl-py attrs flatbuffers matplotlib 'numpy<2' 'opencv-python-headless<4.12' 'protobuf<5' \
		&& $@ -m pip install --quiet --no-deps mediapipe==0.10.21 || { rm -rf .venv-mediapipe; exit 1; }
