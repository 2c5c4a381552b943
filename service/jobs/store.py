"""Every job in a store, whichever replica runs it."""

import math
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from actrec.errors import JobNotFoundError, TrainingInProgressError
from pipeline.store import ModelStore
from pipeline.store.durable import PRIVATE_FOLDER, make_folder, make_private
from pipeline.store.locks import WriteLock
from pipeline.store.model_folder import list_names
from service.jobs.folder import JobFolder
from service.jobs.records import JobSummary, Kind

_ID = re.compile(r"[0-9a-f]{20}")
_MAX_KEPT = 1000


class JobStore:
    def __init__(self, store: Path, *, retention_s: float = math.inf) -> None:
        self._models = ModelStore(store)
        self._root = store.absolute() / ".jobs"
        self._lock = WriteLock(store, "jobs-")
        self._retention_s = retention_s

    def open(self, kind: Kind, model: str) -> tuple[JobSummary, JobFolder, BinaryIO]:
        """Record a new job. It counts as alive until the file is closed."""
        job = JobSummary(
            id=secrets.token_hex(10), kind=kind, model=model, status="queued", created_at=datetime.now(UTC)
        )
        folder = JobFolder(self._root / job.id)
        with self._without_training(model) if kind == "train" else self._lock.take(), ExitStack() as undo:
            make_folder(self._root, PRIVATE_FOLDER)
            make_folder(folder.path, PRIVATE_FOLDER)
            undo.callback(shutil.rmtree, folder.path, ignore_errors=True)
            owner = undo.enter_context(folder.claim())
            folder.write(job)
            undo.pop_all()
        return job, folder, owner

    def delete_model(self, name: str) -> None:
        """Delete a model, and the jobs that name its files. Refused while it is being trained."""
        if not self._folders():
            return self._models.delete_model(name)
        with self._without_training(name):
            self._models.delete_model(name)
            return self._forget_deleted_models()

    @contextmanager
    def _without_training(self, model: str) -> Iterator[None]:
        """Refuse if any replica is training this model, and let none start during the block."""
        with self._lock.take():
            for folder in self._folders():
                if folder.is_owned() and (job := folder.read()) and job.active and job.model == model:
                    raise TrainingInProgressError(
                        f"{model} is being trained by the job {job.id}. Wait for it, or cancel it: "
                        f"DELETE /jobs/{job.id}"
                    )
            yield

    def summaries(self) -> list[JobSummary]:
        """Newest first."""
        jobs = filter(None, (folder.read() for folder in self._folders()))
        return sorted(jobs, key=lambda job: job.created_at, reverse=True)

    def get(self, job_id: str) -> tuple[JobSummary, BinaryIO | None]:
        """The job, and its result's JSON if it has one."""
        folder = JobFolder(self._root / job_id)
        if not (_ID.fullmatch(job_id) and (job := folder.read())):
            raise JobNotFoundError(f"No job {job_id[:80]!r}. It may have expired. GET /jobs lists the others.")
        return job, folder.open_result() if job.status == "succeeded" else None

    def cancel(self, job_id: str) -> tuple[JobSummary, BinaryIO | None]:
        """Ask the job's server to stop it. A job that has ended stays as it is."""
        job, result = self.get(job_id)
        if job.active:
            JobFolder(self._root / job_id).ask_to_cancel()
        return job, result

    def expire(self) -> None:
        make_private(self._root)  # Release 0.1 left it open to other users.
        if not self._folders():
            return
        with self._lock.take():
            self._forget_deleted_models()
            ended = []
            for folder in self._folders():
                with suppress(FileNotFoundError):
                    if not folder.is_owned():
                        ended.append((time.time() - folder.path.stat().st_mtime, folder.path))
            for newer, (age_s, path) in enumerate(sorted(ended)):
                if age_s > self._retention_s or newer >= _MAX_KEPT:
                    shutil.rmtree(path, ignore_errors=True)

    def _forget_deleted_models(self) -> None:
        """A training's report names the clips, and so may any job's error. A finished timeline names none."""
        for folder in self._folders():
            job = folder.read()
            names_files = job and not job.active and (job.kind == "train" or job.error)
            if job and names_files and self._models.was_deleted(job.model.partition(":")[0]):
                shutil.rmtree(folder.path, ignore_errors=True)

    def _folders(self) -> list[JobFolder]:
        return [JobFolder(self._root / name) for name in list_names(self._root) if _ID.fullmatch(name)]
