"""A timeline as a job."""

from contextlib import AsyncExitStack, aclosing
from functools import partial

from starlette.requests import Request

from actrec.video import EncodedVideo
from pipeline.results import Timeline
from pipeline.video.limits import Limits
from service.api.runtime import Runtime
from service.jobs.records import Job, JobProgress
from service.jobs.work import Reporter, Work
from service.uploads.body import receive_video
from service.uploads.scratch import Spool
from service.workers import tasks


async def start_timeline(
    runtime: Runtime, request: Request, ref: str | None, threshold: float | None, keypoints: bool
) -> Job:
    """The video waits in this server's temporary folder, never in the store."""

    def conclude(timeline: Timeline) -> Timeline:
        runtime.metrics.count_verdicts(timeline)
        return timeline

    runtime.resolve(ref)  # Before the upload too, which would be wasted.
    runtime.jobs.check_room()
    async with AsyncExitStack() as upload:
        spool = await upload.enter_async_context(aclosing(Spool(runtime.scratch)))
        async with runtime.time_limit():
            video = await receive_video(request, spool, runtime.settings)
        model = runtime.resolve(ref)
        compute = partial(_compute, video, runtime.settings.limits, model, threshold, keypoints)
        return await runtime.jobs.start(Work("timeline", str(model.version), compute, conclude), upload)


def _compute(
    video: EncodedVideo,
    limits: Limits,
    model: tasks.StoredModel,
    threshold: float | None,
    keypoints: bool,
    report: Reporter,
) -> Timeline:
    total_s = video.stated_duration_s()

    def progress(done_s: float) -> None:
        fraction = round(min(done_s / total_s, 1), 4) if total_s else None
        report(JobProgress(stage="analysing", done=round(done_s, 2), total=total_s, fraction=fraction))

    return tasks.load(model).timeline(video.open(limits), threshold=threshold, keypoints=keypoints, progress=progress)
