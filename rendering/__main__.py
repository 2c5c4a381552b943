"""Render one clip: `python -m rendering walk clip.mp4`. The defaults make the service's sample clip."""

from pathlib import Path
from typing import Annotated

import typer

from rendering import ACTIONS, Facing, render_clip, write_video


def main(
    action: Annotated[str, typer.Argument(help=f"One of: {', '.join(ACTIONS)}.")],
    output: Path,
    subject: Annotated[int, typer.Option(help="Seed of the figure and the backdrop.")] = 0,
    facing: Facing | None = None,
    width: int = 320,
    height: int = 240,
    fps: float = 25.0,
    duration_s: float = 3.0,
    actor_height: Annotated[float, typer.Option(help="As a share of the picture's height.")] = 0.48,
    crf: int = 20,
) -> None:
    """Render a figure doing one action."""
    if action not in ACTIONS:
        raise typer.BadParameter(f"No action named {action!r}. Available: {', '.join(ACTIONS)}")
    clip = render_clip(
        action,
        subject=subject,
        facing=facing,
        width=width,
        height=height,
        fps=fps,
        duration_s=duration_s,
        actor_height=actor_height,
    )
    write_video(output, clip, fps=fps, crf=crf)


if __name__ == "__main__":
    typer.run(main)
