import numpy as np

from pipeline.drawing.text import shorten, text_width, upright_text
from pipeline.learning.confusion_picture import draw_confusion
from pipeline.results import Confusion


def picture(labels, counts=((3, 0), (0, 3))):
    return np.asarray(draw_confusion(Confusion(labels=labels, counts=counts, no_motion=[0, 0]), "title")).astype(int)


def test_only_mistakes_are_red():
    def red_pixels(image):
        return (image[..., 0] > image[..., 2] + 40).sum()

    assert red_pixels(picture(["a", "b"])) == 0
    assert red_pixels(picture(["a", "b"], [[1, 2], [0, 3]])) > 1000


def test_long_labels_keep_both_ends_and_do_not_grow_the_picture():
    label = f"start {'x' * 500} left"
    short = shorten(label, 15, 200)
    assert (short[:5], short[-4:]) == ("start", "left")
    assert text_width(short, 15) <= 200
    assert max(picture([label, "b"]).shape) < 600


def test_labels_in_any_script_look_different_whatever_fonts_are_installed():
    words = ["走る", "歩く", "жим", "шаг", "a\nb", "a\tb"]
    assert len({upright_text(word, 15).tobytes() for word in words}) == len(words)
