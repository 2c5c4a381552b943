"""Recognition with an explainer looking on for each kind of features that has one."""

from collections.abc import Iterator
from io import BytesIO
from pkgutil import resolve_name
from typing import Any

from pipeline.arrays import Pixels
from pipeline.drawing.photos import photo
from pipeline.explanation.interface import EvenSample, Explainer, Panel
from pipeline.explanation.page import draw_page
from pipeline.recognition.clip import recognize_with_grounds
from pipeline.recognition.recognizer import Model
from pipeline.results import Explanation, VideoInfo
from pipeline.video.frame import Frame, FrameParameters, Source

_EXPLAINERS = {
    "pose": "pipeline.explanation.pose:PoseExplainer",
    "flow-grid": "pipeline.explanation.motion_fisher:FlowExplainer",
    "motion-fisher": "pipeline.explanation.motion_fisher:MotionExplainer",
    "fuzzy-logpolar": "pipeline.explanation.fuzzy_logpolar:LogPolarExplainer",
    "silhouette-edges": "pipeline.explanation.silhouette:SilhouetteExplainer",
    "video-embedding": "pipeline.explanation.xclip:NetworkExplainer",
    "text-embedding": "pipeline.explanation.xclip:NetworkExplainer",
}


def explain(source: Source, model: Model, *, threshold: float | None = None) -> Explanation:
    """The verdict that `recognize` gives, and a picture of it, from one pass over the video."""
    recorder, recognizer = _Recorder(source), model.recognizer

    def explainers() -> list[Explainer[Any]]:
        return [
            resolve_name(_EXPLAINERS[part.kind])(part)
            for part in recognizer.method.features
            if part.kind in _EXPLAINERS
        ]

    recognition, grounds = recognize_with_grounds(recorder, model, explainers, threshold=threshold)
    caption, panels = "A frame of the video.", []
    if grounds.pooled is None or recognition.best_match is None:
        caption += f" {recognizer.method.actors.nobody} for long enough, or clearly enough, for the method to describe."
    else:
        vector, best_class = recognizer.embed(grounds.pooled), recognizer.labels.index(recognition.best_match)
        panels = [panel for each in grounds.observers for panel in each.panels(recognizer, vector, best_class)]
    panels = panels or [Panel("The scene", caption, photo(grey, 640, 400)) for grey in recorder.stills.spread(1)]
    png = BytesIO()
    draw_page(recognition, panels).save(png, "PNG", compress_level=3)
    return Explanation(recognition, png.getvalue())


class _Recorder:
    """A source that keeps a few of its frames, to have something to show if nobody moves."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.stills: EvenSample[Pixels] = EvenSample(4)

    def frames(self, parameters: FrameParameters) -> Iterator[Frame]:
        for frame in self._source.frames(parameters):
            self.stills.offer(frame.grey)
            yield frame

    @property
    def info(self) -> VideoInfo:
        return self._source.info
