"""Numbers that the user types."""

from core.errors import UserError
from simulator.worlds.formats.table import number


def typed_number(label: str, text: str, whole: bool = False) -> float:
    """The number that the user typed in a field."""
    value = number(text.strip(), label)
    if value < 0 or (whole and (value != int(value) or value > 2**40)):
        raise UserError(
            f"{label}: '{text}' must be a {'whole number up to 2^40' if whole else 'number'}, and not negative."
        )
    return value
