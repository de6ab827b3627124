"""Keeps the episode that `lerobot-record` has finished but not yet saved."""

import inspect


def end_if_between_episodes() -> bool:
    """If `lerobot-record` is in the pause after an episode, ends it as its Escape key does, and says so.

    It saves an episode only after that pause, so an exception would lose it. It tells a robot nothing of where it is,
    and so its loop is looked for among the callers.
    """
    for caller in inspect.stack(context=0):
        known = caller.frame.f_locals
        if caller.function == "record_loop" and known.get("dataset", ...) is None and "events" in known:
            known["events"].update(stop_recording=True, exit_early=True)
            return True
    return False
