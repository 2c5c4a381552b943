"""What `pose` saw: the person's skeleton."""

import numpy as np

from pipeline.actors.patches import cut_patch
from pipeline.actors.person.joints import named_joints
from pipeline.actors.view import View
from pipeline.arrays import Floats, Pixels
from pipeline.drawing.plots import ORANGE
from pipeline.drawing.skeleton import draw_skeleton
from pipeline.explanation.interface import TILE_PX, Explainer, Panel
from pipeline.features.pose import PoseFeatures
from pipeline.recognition.recognizer import Recognizer

_BODY_SHARE = 0.8
"""Of a tile's side."""


class PoseExplainer(Explainer[PoseFeatures]):
    def panels(self, recognizer: Recognizer, vector: Floats, best_class: int) -> list[Panel]:
        caption = "The joints that the network found. A thin line leads to a hidden joint, whose place is a guess."
        return [Panel("The person", caption, self.filmstrip(_draw_pose))]


def _draw_pose(view: View) -> Pixels:
    pose, colour = view.pose, view.pair.frame.colour
    assert pose is not None
    assert colour is not None
    side = max(view.size, view.box.long_side) / _BODY_SHARE
    picture, corner = cut_patch(colour, *view.box.centre, side, TILE_PX), np.subtract(view.box.centre, side / 2)
    draw_skeleton(picture, named_joints((pose.points - corner) * (TILE_PX / side), pose.visibility), ORANGE)
    return picture[..., ::-1]
