"""Recognition with the method's illustrator looking on."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO

from pipeline.arrays import Pixels
from pipeline.drawing.photos import photo
from pipeline.explanation.page import draw_page
from pipeline.explanation.sampling import EvenSample
from pipeline.methods.interface import Panel
from pipeline.recognition.clip import recognize_with_grounds
from pipeline.recognition.recognizer import Model
from pipeline.results import Recognition, VideoInfo
from pipeline.video.frame import Frame, FrameParameters, Source


@dataclass(frozen=True)
class Explanation:
    recognition: Recognition
    png: bytes


def explain(source: Source, model: Model, *, threshold: float | None = None) -> Explanation:
    """The verdict that `recognize` gives, and a picture of it, from one pass over the video."""
    recorder, recognizer = _Recorder(source), model.recognizer
    recognition, (pooled, illustrator) = recognize_with_grounds(recorder, model, threshold=threshold, illustrate=True)
    if pooled is None or illustrator is None or recognition.best_match is None:
        caption = "A frame of the video. Nobody moved for long enough, or clearly enough, for the method to describe."
        panels = [Panel("The scene", caption, photo(grey, 640, 400)) for grey in recorder.stills.spread(1)]
    else:
        vector = recognizer.method.embed(recognizer.arrays, pooled)
        panels = illustrator.panels(recognizer.arrays, vector, recognizer.labels.index(recognition.best_match))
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
