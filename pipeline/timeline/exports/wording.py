"""How a segment reads, wherever it is shown to a person."""

from pipeline.results import Activity


def action_text(activity: Activity) -> str:
    """On one line. An unknown action's confidence is left out, since it belongs to a match that is not shown."""
    if activity.label is None:
        return "unknown"
    return f"{' '.join(activity.label.split())} ({activity.confidence:.0%})"


def clock_time(time_s: float) -> str:
    """As in 01:02:03.450."""
    seconds, milliseconds = divmod(round(1000 * time_s), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"
