"""Files that ship with the app: fonts, presets, robots and trained agents."""

from pathlib import Path

ASSETS = Path(__file__).parent
