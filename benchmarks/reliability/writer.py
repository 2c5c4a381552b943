"""A client that remembers each write that the server acknowledged, and checks them later."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

import httpx

from benchmarks.reliability.material import MODEL, Material
from benchmarks.serving import await_job

_URL = f"/models/{MODEL}"


@dataclass
class Writer:
    material: Material
    statuses: Counter[int] = field(default_factory=Counter)
    job_endings: Counter[str] = field(default_factory=Counter)
    _examples: dict[str, bytes] = field(default_factory=dict)
    _versions: list[int] = field(default_factory=list)
    _jobs: list[str] = field(default_factory=list)
    _default: set[int] = field(default_factory=set)
    """The acknowledged target, and that of a request which got no answer."""
    _lock: "itertools.count[int]" = field(default_factory=itertools.count)

    @property
    def acknowledged(self) -> int:
        return sum(count for status, count in self.statuses.items() if status < 300)

    def add_example(self, admin: httpx.Client) -> None:
        label = list(self.material.clips)[len(self._examples) % 2]
        # Players ignore what follows a clip, but to the store it makes a new one.
        clip = self.material.clips[label][0] + b"\0\0\0\x10free" + next(self._lock).to_bytes(8)
        if self._took(added := admin.post(f"{_URL}/examples", params={"label": label}, content=clip)):
            self._examples[added.json()["id"]] = clip

    def import_version(self, admin: httpx.Client) -> None:
        if self._took(imported := admin.post(f"{_URL}/import", content=self.material.exports[0])):
            self._versions.append(imported.json()["version"])

    def move_alias(self, admin: httpx.Client) -> None:
        version = self._versions[next(self._lock) % len(self._versions)]
        if self._default:
            self._default.add(version)
        if self._took(admin.put(f"{_URL}/aliases/default", json={"version": version})):
            self._default = {version}

    def train(self, admin: httpx.Client) -> None:
        wanted = {"method": "motion-fisher", "examples_only": True}  # The imported versions came without their clips.
        if self._took(accepted := admin.post(f"{_URL}/train", json=wanted)):
            self._jobs.append(accepted.headers["location"])
            if result := await_job(admin, accepted)["result"]:
                self._versions.append(result["model"]["version"])

    def find_losses(self, admin: httpx.Client) -> list[str]:
        if not (described := admin.get(_URL)).is_success:
            return [f"The store does not open: {described.text}"]
        model = described.json()
        losses = [each["damage"] for each in model["versions"] if each["damage"]]
        losses += [f"version {lost}" for lost in set(self._versions) - {each["version"] for each in model["versions"]}]
        if model["aliases"].get("default") not in self._default:
            losses.append(f"the alias, which is {model['aliases']} instead of {self._default}")
        if not admin.post("/recognize", params={"model": MODEL}, content=self.material.clip).is_success:
            losses.append("the default version, which does not answer")
        for example_id, clip in self._examples.items():
            if admin.get(f"{_URL}/examples/{example_id}/clip").content != clip:
                losses.append(f"example {example_id}")
        while self._jobs:
            status = admin.get(job := self._jobs.pop()).json()["status"]
            self.job_endings[status] += 1
            if status not in ("succeeded", "interrupted", "failed"):
                losses.append(f"{job}, which is {status}")
        return losses

    def begin(self, admin: httpx.Client) -> None:
        """Write enough for every other step to have something to work on."""
        for step in (self.add_example, self.import_version, self.move_alias) * 2:
            step(admin)

    def _took(self, response: httpx.Response) -> bool:
        self.statuses[response.status_code] += 1
        return response.is_success
