"""How a segment reads, wherever it is shown to a person."""

from pipeline.results import Activity


def action_text(activity: Activity) -> str:
    """On one line. An unknown action's confidence is left out, since it belongs to a match that is not shown."""
    action = "unknown" if activity.label is None else f"{' '.join(activity.label.split())} ({activity.confidence:.0%})"
    return action + repetitions_text(activity.repetitions)


def repetitions_text(count: int | None) -> str:
    """To follow an action's name."""
    return f", {count} rep{'' if count == 1 else 's'}" if count else ""


def clock_time(time_s: float) -> str:
    """As in 01:02:03.450."""
    seconds, milliseconds = divmod(round(1000 * time_s), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"
