"""What becomes of a scale that a map does not need."""


def own_scale(scale: float | None) -> tuple[str, ...]:
    """The note for a map that has a true scale, if another was given."""
    return (f"It has a true scale of its own, so the scale {scale:g} is not used.",) if scale else ()
