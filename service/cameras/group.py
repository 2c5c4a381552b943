"""The cameras of one worker process. Each is decoded in its own thread, and they take turns to be analysed."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from pipeline.errors import ActrecError
from pipeline.recognition.recognizer import Model
from pipeline.timeline.recording import encode_clip
from service.cameras.alerter import PendingClip
from service.cameras.camera import Camera
from service.cameras.messages import Plan, Raised, Recorded, Report
from service.cameras.records import CameraStatus
from service.workers.tasks import StoredModel, load

logger = logging.getLogger(__name__)

_REPORT_INTERVAL_S = 0.2
_LOAD_RETRY_S = 10.0
_MAX_WAITING_CLIPS = 32


class CameraGroup:
    """Models load and clips are encoded on threads of their own, so that neither holds a camera up."""

    def __init__(self) -> None:
        self.cameras: dict[str, Camera] = {}
        self._plans: dict[str, Plan] = {}
        self._changed = threading.Condition()
        self._loader, self._encoder = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._models: dict[StoredModel, tuple[Future[Model], float]] = {}
        self._clips: dict[str, Future[Recorded]] = {}

    def assign(self, plans: Sequence[Plan]) -> None:
        self._plans = {plan.name: plan for plan in plans}
        for name in self.cameras.keys() - self._plans.keys():
            camera = self.cameras.pop(name)
            camera.feed.stop()
            self._encode(camera.finished_clips(all_of_them=True))
        wanted = {plan.model for plan in plans}
        self._models = {stored: loading for stored, loading in self._models.items() if stored in wanted}

    def watch(self) -> Report:
        """For a moment, or until there is an alert."""
        problems = {name: self._apply(plan) for name, plan in self._plans.items()}
        cameras, deadline_s = self.cameras.values(), time.monotonic() + _REPORT_INTERVAL_S
        raised: list[Raised] = []
        while not raised and (left_s := deadline_s - time.monotonic()) > 0:
            with self._changed:
                self._changed.wait_for(lambda: any(camera.feed.is_ready for camera in cameras), left_s)
            raised += [each for camera in cameras for each in camera.advance()]
        for camera in cameras:
            self._encode(camera.finished_clips())
        return Report([self._status(name, problem) for name, problem in problems.items()], raised, self._recorded())

    def finish(self) -> Report:
        """Stop every camera, and keep as much of each open clip as there is."""
        self.assign([])
        wait(self._clips.values())
        return Report([], [], self._recorded())

    def _apply(self, plan: Plan) -> str | None:
        """Returns why its model cannot be used. A camera goes on with its old model until the new one has loaded."""
        camera = self.cameras.get(plan.name)
        model, problem = camera.model if camera else None, None
        if plan.model:
            if plan.model not in self._models:
                self._models[plan.model] = self._loader.submit(_load, plan.model), time.monotonic()
            loading, since_s = self._models[plan.model]
            if loading.done() and (error := loading.exception()):
                problem = str(error) if isinstance(error, ActrecError) else f"Its model cannot be loaded: {error!r}."
                if time.monotonic() > since_s + _LOAD_RETRY_S:
                    self._models[plan.model] = self._loader.submit(_load, plan.model), time.monotonic()
            elif loading.done():
                model = loading.result()
        if model and not camera:
            self.cameras[plan.name] = Camera(plan, model, self._changed)
        elif model and camera and (camera.plan is not plan or camera.model is not model):
            camera.follow(plan, model)
        return problem

    def _status(self, name: str, problem: str | None) -> CameraStatus:
        if name not in self.cameras:
            return self._plans[name].status("failed" if problem else "starting", problem)
        status = self.cameras[name].status()
        return status.model_copy(update={"detail": status.detail or problem})

    def _encode(self, clips: Sequence[PendingClip]) -> None:
        for clip in clips:
            if len(self._clips) >= _MAX_WAITING_CLIPS:
                logger.warning("A clip was dropped, because alerts come faster than their clips can be encoded.")
                clip.frames = []
            self._clips[clip.provisional_id] = self._encoder.submit(_record, clip)

    def _recorded(self) -> list[Recorded]:
        return [self._clips.pop(key).result() for key, clip in list(self._clips.items()) if clip.done()]


def _load(stored: StoredModel) -> Model:
    model = load(stored)
    model.store.fetch(stored.version)
    model.warm_up()
    return model


def _record(clip: PendingClip) -> Recorded:
    try:
        if clip.frames:
            return Recorded(clip.provisional_id, encode_clip(clip.frames), clip.annotation())
    except Exception:
        logger.exception("A clip could not be encoded.")
    return Recorded(clip.provisional_id, None, None)
