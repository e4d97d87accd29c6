"""The bundled maps."""

from pathlib import Path

BUNDLED_MAPS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
