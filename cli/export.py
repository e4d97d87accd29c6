"""quorumnav export"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cli.options import Force, Plugins, RobotName


def export(
    driver: Annotated[str, Argument(help="An agent or an ensemble.")],
    out: Annotated[Path, Option(help="The folder for model.onnx and model.json.")],
    robot: RobotName = None,
    force: Force = False,
    plugins: Plugins = None,
) -> None:
    """Write a driver as ONNX, with a description of its inputs."""
    from core.files import refuse_existing
    from deploy import export as onnx_export
    from ensemble.catalogue import load_driver

    for name in (onnx_export.MODEL, onnx_export.DESCRIPTION):
        refuse_existing(out / name, force)
    onnx_export.export(load_driver(driver), out, robot)
    print(f"Wrote {out / onnx_export.MODEL} and {out / onnx_export.DESCRIPTION}. They are not enough to drive a robot.")
    print(*onnx_export.NOT_INCLUDED.values(), sep="\n")
