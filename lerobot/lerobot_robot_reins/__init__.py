"""`--robot.type=reins`: an SO-101 whose every move passes through a reins server."""

from .config import ReinsConfig
from .robot import Reins

__all__ = ["Reins", "ReinsConfig"]
