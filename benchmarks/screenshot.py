"""Make docs/screenshot.png: the web page's Try view, on rendered footage.

python -m benchmarks.screenshot
"""

import io
from pathlib import Path

from PIL import Image

from benchmarks.browser import chromium
from benchmarks.serving import serving
from rendering import Actor, Scene, encode_video

TARGET = Path(__file__).parents[1] / "docs" / "screenshot.png"
_WIDTH_PX = 1200
_SHOWN_S = 2.4
_PAUSE_AT = """(video, time_s) => new Promise((resolve) => {
    video.pause();
    video.controls = false;
    video.onseeked = resolve;
    video.currentTime = time_s;
})"""


def footage() -> bytes:
    actors = [
        Actor([("wave-two-hands", 0, 4.5), ("wave-right-hand", 4.5, 8)], subject=0, x=0.17, feet=0.88, height=0.52),
        Actor([("jumping-jack", 0, 8)], subject=2, x=0.5, feet=0.93, height=0.58),
        Actor([("squat", 0, 8)], subject=3, x=0.83, feet=0.88, height=0.52),
    ]
    return encode_video(Scene(actors, width=800, height=450, background=1))


def capture() -> bytes:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": _WIDTH_PX, "height": 1000})
        page.set_default_timeout(120_000)
        page.goto(f"{server.url}/#try?model=everyday")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a video").click()
        with page.expect_response("**/timeline?*") as answer:
            chooser.value.set_files({"name": "three-people.mp4", "mimeType": "video/mp4", "buffer": footage()})
        # Between two boxes, the page can only estimate the skeleton.
        times_s = [box["time_s"] for box in answer.value.json()["segments"][0]["boxes"]]
        page.locator(".segment").first.wait_for()
        page.get_by_label("Your clip").evaluate(_PAUSE_AT, min(each for each in times_s if each >= _SHOWN_S))
        page.mouse.move(0, 0)
        below = page.locator("#explanation").bounding_box()
        assert below is not None
        return page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": _WIDTH_PX, "height": below["y"]})


def main() -> None:
    # In full colour, the footage's grain would make the file several times as large.
    picture = Image.open(io.BytesIO(capture())).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
    picture.save(TARGET, optimize=True)
    print(f"{TARGET}: {TARGET.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
