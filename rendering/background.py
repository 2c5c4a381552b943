"""A still, textured backdrop."""

import cv2
import numpy as np

from pipeline.arrays import Pixels


def render_background(width: int, height: int, seed: int) -> Pixels:
    """A light wall with panels above a floor, in BGR. One seed gives the same view at every size of one shape."""
    random = np.random.default_rng([seed, 1])
    rows = 360
    columns = max(round(rows * width / height), 1)
    horizon = int(rows * random.uniform(0.55, 0.7))
    wall = random.uniform(175, 205) + random.normal(0, 7, 3)
    image = np.empty((rows, columns, 3), np.float32)
    image[:horizon] = wall
    image[horizon:] = random.uniform(145, 175) + random.normal(0, 8, 3)
    image[horizon - 6 : horizon] *= 0.8
    for _ in range(5):
        left, top = int(random.uniform(0, columns)), int(random.uniform(0.05, 0.45) * horizon)
        across, down = (random.uniform(0.2, 0.45, 2) * horizon).astype(int)
        image[top : top + down, left : left + across] = 0.8 * wall
        image[top + 3 : top + down - 3, left + 3 : left + across - 3] = wall + random.normal(0, 9, 3)
    for cell_px, strength in ((90, 6.0), (20, 3.5), (5, 3.5)):
        noise = random.normal(0, strength, (rows // cell_px + 2, columns // cell_px + 2)).astype(np.float32)
        image += cv2.resize(noise, (columns, rows), interpolation=cv2.INTER_CUBIC)[..., None]
    interpolation = cv2.INTER_AREA if height < rows else cv2.INTER_CUBIC
    sized = cv2.resize(image.clip(0, 255).astype(np.uint8), (width, height), interpolation=interpolation)
    return np.asarray(sized, np.uint8)
