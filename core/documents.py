"""YAML and XML files of other tools. Call these inside `blame(path)`."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import defusedxml
import defusedxml.ElementTree
from ruamel.yaml import YAML, YAMLError

from core.errors import UserError
from core.files import read_bytes, read_text


def read_yaml(path: Path, limit: int) -> Any:
    """Every value as text, since ROS's savers write numbers, such as -nan, that YAML does not know."""
    try:
        return YAML(typ="base").load(read_text(path, limit).expandtabs(2))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        raise UserError(
            f"{place}not valid YAML: {getattr(error, 'problem', 'it has a forbidden character')}."
        ) from None
    except RecursionError, TypeError:
        raise UserError("the values are nested too deeply.") from None


def read_xml(path: Path, limit: int) -> ElementTree.Element:
    try:
        root: ElementTree.Element = defusedxml.ElementTree.fromstring(read_bytes(path, limit).lstrip(b" \t\r\n"))
    except defusedxml.DefusedXmlException:
        raise UserError("the file defines XML entities, which are unsafe. Save it in its plain form.") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UserError(f"not valid XML: {error}.") from None
    return root
