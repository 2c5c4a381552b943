"""Requests that nobody would write: generated from the OpenAPI document, or made by damaging good files."""

import io
import json
import random
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import httpx

from benchmarks.reliability.material import MODEL, Material, import_both
from benchmarks.reliability.site import CAMERA, Alerts, open_site, read_log
from benchmarks.serving import KEY, Server, clean_environment
from rendering import encode_video, render_clip

_CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
_FORMATS = (("mp4", "libx264"), ("webm", "libvpx"), ("matroska", "libx264"), ("avi", "mpeg4"), ("mpegts", "libx264"))
_HANG_S = 30


@dataclass(frozen=True)
class Fuzzing:
    statuses: Counter[int]
    faults: list[str]
    alerts: Alerts


def run_schemathesis(material: Material, examples_per_operation: int) -> Fuzzing:
    """First the operations that need a model, a camera or an alert, with ones that exist. Then every operation."""
    # Schemathesis counts a 503 as a fault, and starts jobs faster than they end.
    with open_site() as site, site.serve(max_queued_jobs=1000) as server:
        import_both(server, material)
        known = {"query.model": "everyday", "path.name": CAMERA, "path.id": site.await_clips(server)}
        needing_them = {"include-path-regex": "^/(recognize|timeline$|explain|cameras/|events/[{])"}
        faults = _schemathesis(server, examples_per_operation, known, needing_them | {"exclude-method": "DELETE"})
        but_the_endless_one = {"exclude-path": "/events/stream"}
        faults += _schemathesis(server, examples_per_operation, {}, but_the_endless_one)
        statuses = Counter(line["status"] for line in read_log(server) if line["message"] == "request")
        return Fuzzing(statuses, faults + _tracebacks(server), site.check_alerts(server))


def _schemathesis(server: Server, examples: int, parameters: dict[str, str], filters: dict[str, str]) -> list[str]:
    """Its report, if it found a fault."""
    options = {
        "checks": _CHECKS,
        "header": f"Authorization: Bearer {KEY}",
        "max-examples": examples,
        "phases": "examples,coverage,fuzzing",
        "request-timeout": _HANG_S,
        "seed": 0,
        "suppress-health-check": "all",
        **filters,
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    with tempfile.TemporaryDirectory() as folder:
        fixed = "".join(f'"{name}" = "{value}"\n' for name, value in parameters.items())
        Path(folder, "schemathesis.toml").write_text(f"[parameters]\n{fixed}")
        run = subprocess.run(
            [*command, *(f"--{name}={value}" for name, value in options.items())],
            cwd=folder,
            env=clean_environment() | {"NO_PROXY": "*", "no_proxy": "*"},
            capture_output=True,
            text=True,
        )
    return [run.stdout + run.stderr] if run.returncode else []


def _tracebacks(server: Server) -> list[str]:
    return [line["traceback"] for line in read_log(server) if "traceback" in line]


def send_damaged(material: Material, count: int) -> Fuzzing:
    """Clips in five formats to each route that decodes, and zips, exports and an alert's correction to theirs."""
    scene = render_clip("walk")
    clips = [encode_video(scene, fps=scene.fps, container=container, codec=codec) for container, codec in _FORMATS]
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("walk/a.mp4", material.clip)
    targets = [
        *((route, "", clip) for route in ("/recognize", "/recognize", "/timeline", "/explain") for clip in clips),
        *(("/recognize", "?model=everyday", clip) for clip in clips),
        ("/timeline", "?model=everyday&keypoints=true", clips[0]),
        ("/explain", "?model=everyday", clips[0]),
        ("/events/{id}/example", "", json.dumps({"label": "_background", "model": "corrected"}).encode()),
        *(("/models/{name}/examples", "?label=walk", clip) for clip in clips),
        *[("/models/{name}/examples", "", zipped.getvalue()), ("/models/{name}/import", "", material.exports[0])] * 3,
    ]
    chance, faults = random.Random(0), []
    statuses: Counter[int] = Counter()
    with open_site() as site, site.serve() as server:
        paths = server.client.get("/openapi.json").json()["paths"]
        event_id = site.await_clips(server)
        for turn in range(count):
            route, query, content = targets[turn % len(targets)]
            url, damaged = route.format(name=MODEL, id=event_id) + query, _damage(content, chance)
            try:
                response = server.admin.post(url, content=damaged, timeout=_HANG_S)
            except httpx.TimeoutException:
                faults.append(f"Case {turn} hung {route}")
                continue
            statuses[response.status_code] += 1
            if response.is_server_error or str(response.status_code) not in paths[route]["post"]["responses"]:
                faults.append(f"Case {turn} on {route}: {response.text}")
        return Fuzzing(statuses, faults + _tracebacks(server), site.check_alerts(server))


def _damage(content: bytes, chance: random.Random) -> bytes:
    if chance.random() < 0.3:
        return content[: chance.randrange(len(content))]
    damaged = bytearray(content)
    # Headers and indexes lie at the two ends, and a flip there does the most harm.
    region = chance.choice([range(len(content)), range(min(1000, len(content))), range(-min(300, len(content)), 0)])
    for _ in range(chance.choice([1, 4, 32])):
        damaged[chance.choice(region)] ^= chance.randrange(1, 256)
    return bytes(damaged)
