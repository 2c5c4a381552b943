"""The optical flow in a square about an actor."""

from pydantic import Field

from pipeline.actors.patches import cut_patch
from pipeline.actors.view import View
from pipeline.arrays import Floats
from pipeline.features.motion_fisher import descriptors
from pipeline.features.motion_fisher.descriptors import Motion
from pipeline.features.motion_fisher.flow import Vector
from pipeline.parameters import Parameters, Share


class PatchFlow(Parameters):
    patch_px: int = Field(default=48, ge=descriptors.MIN_PATCH_PX, le=descriptors.MAX_PATCH_PX, multiple_of=4)
    patch_sizes: float = Field(default=1.5, ge=0.1, le=10)
    """Side of the patch, in actor sizes."""
    min_change: float = Field(default=4.0, ge=0.1, le=255)
    floor_share: Share = 0.08
    """A pixel moved if it changed by `min_change` grey levels, and by this share of the patch's largest change."""
    kept_travel: Share = 0.3
    """Share of the body's sideways travel that stays in the flow."""

    def cells(self, view: View) -> Floats:
        """The histograms of `describe_cells` for a view's patch."""
        motion, travel, speed_per_px = self.measure(view)
        return descriptors.describe_cells(motion, self.patch_px, travel, self.kept_travel, speed_per_px)

    def measure(self, view: View) -> tuple[Motion, Vector, float]:
        """The motion in a view's patch, the body's travel in patch pixels, and actor sizes per second per pixel."""
        pair, side, half = view.pair, self.patch_sizes * view.size, self.patch_px / 2
        interval_s, zoom = view.time_s - pair.previous.time_s, self.patch_px / side
        travel = view.speed_x * interval_s * zoom, view.speed_y * interval_s * zoom
        left, top, right, bottom = view.box.shifted(-view.x, -view.y)
        motion = descriptors.measure_motion(
            cut_patch(pair.previous.grey, view.x, view.y, side, self.patch_px, pair.camera),
            cut_patch(pair.frame.grey, view.x, view.y, side, self.patch_px),
            (pair.gain, pair.bias),
            (half + zoom * left - 1, half + zoom * top - 1, half + zoom * right + 1, half + zoom * bottom + 1),
            travel,
            max(self.min_change, pair.noise),
            self.floor_share,
        )
        return motion, travel, self.patch_sizes / self.patch_px / interval_s
