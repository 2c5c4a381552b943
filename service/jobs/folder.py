"""One job's files in the store.

The server that runs a job locks its `owner` file. The system drops a dead process's locks, so any replica can tell a
running job from an interrupted one without clocks or heartbeats.
"""

import fcntl
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from pipeline.results import Timeline
from pipeline.store.durable import PRIVATE_FILE, put_file, storage_errors
from service.jobs.records import Failure, JobProgress, JobSummary, TrainingResult

_INTERRUPTED = Failure(
    code="interrupted",
    detail="The server stopped, or could no longer write to its store, before this job ended. "
    "No example was lost. Start the job again.",
)


@dataclass(frozen=True)
class JobFolder:
    path: Path

    def claim(self) -> BinaryIO:
        """The job counts as alive until this file is closed."""
        (self.path / "owner").touch(PRIVATE_FILE, exist_ok=False)
        owner = (self.path / "owner").open("wb")
        fcntl.flock(owner, fcntl.LOCK_EX)
        return owner

    def read(self) -> JobSummary | None:
        # The lock is tested first, because the server writes a job's final status before it releases the lock.
        owned = self.is_owned()
        try:
            job = JobSummary.model_validate_json((self.path / "job.json").read_bytes())
        except (OSError, ValidationError):
            return None
        if job.active and not owned:
            job = job.model_copy(update={"status": "interrupted", "error": _INTERRUPTED})
        return job if job.progress else job.model_copy(update={"progress": self.read_progress()})

    def write(self, job: JobSummary) -> None:
        self._put("job.json", job)

    def open_result(self) -> BinaryIO | None:
        """Its JSON. Parsed, a long timeline would take forty times the memory."""
        with suppress(OSError):
            return (self.path / "result.json").open("rb")
        return None

    def write_result(self, result: TrainingResult | Timeline) -> None:
        self._put("result.json", result)

    def read_progress(self) -> JobProgress | None:
        with suppress(OSError, ValidationError):
            return JobProgress.model_validate_json((self.path / "progress.json").read_bytes())
        return None

    def write_progress(self, progress: JobProgress) -> None:
        """Progress is only advice, so it is not flushed to disk, and a failure to write it is ignored."""
        with suppress(OSError):
            (staged := self.path / "progress.new").touch(PRIVATE_FILE)
            staged.write_text(progress.model_dump_json())
            staged.replace(self.path / "progress.json")

    def ask_to_cancel(self) -> None:
        with storage_errors("cancel the job"):
            (self.path / "cancel").touch(PRIVATE_FILE)

    def is_asked_to_cancel(self) -> bool:
        return (self.path / "cancel").exists()

    def is_owned(self) -> bool:
        try:
            with (self.path / "owner").open("rb") as owner:
                fcntl.flock(owner, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _put(self, name: str, content: BaseModel) -> None:
        with storage_errors("record the job"), tempfile.TemporaryDirectory(dir=self.path) as scratch:
            put_file(self.path / name, content.model_dump_json().encode(), scratch=Path(scratch))
