"""What kind of people walk about a world. docs/maps.md describes each setting."""

import math
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from core.errors import UserError, blame, suggest
from core.settings import Settings, convert

Speed = Annotated[float, Meta(ge=0, le=4)]
Size = Annotated[float, Meta(ge=0.1, le=0.5)]
Share = Annotated[float, Meta(ge=0, le=1)]
Rate = Annotated[float, Meta(ge=0, le=60)]


class Crowd(Settings, frozen=True, kw_only=True):
    """The defaults are the `realistic` mix."""

    slowest: Annotated[Speed, Meta(description="The slowest walker's speed, in m/s.")] = 0.5
    typical: Annotated[Speed, Meta(description="The most common speed, in m/s.")] = 1.3
    fastest: Annotated[Speed, Meta(description="The fastest walker's speed, in m/s.")] = 2.0
    smallest: Annotated[Size, Meta(description="The smallest body's radius, in metres.")] = 0.18
    largest: Annotated[Size, Meta(description="The largest body's radius, in metres.")] = 0.26
    bodies: Annotated[Share, Meta(description="The share whom the lidar sees as a body, not as legs.")] = 0.15
    trolleys: Annotated[Share, Meta(description="The share who push a trolley.")] = 0.05
    grouped: Annotated[Share, Meta(description="The share who join the walker before them, in twos and threes.")] = 0.25
    heedless: Annotated[Share, Meta(description="The share who never notice the robot.")] = 0.1
    courtesy: Annotated[Share, Meta(description="How fully the others give way. At 1 they also stop for it.")] = 1.0
    stops: Annotated[Rate, Meta(description="How often each stands still for some seconds, a minute.")] = 1.0
    turns: Annotated[Rate, Meta(description="How often each turns for somewhere else, a minute.")] = 0.5

    def __post_init__(self) -> None:
        if not self.slowest <= self.typical <= self.fastest:
            raise UserError(f"the speeds must rise from slowest to typical to fastest, and typical is {self.typical}.")
        if self.smallest > self.largest:
            raise UserError(f"smallest ({self.smallest}) is more than largest ({self.largest}).")
        if self.bodies + self.trolleys > 1 and not math.isclose(self.bodies + self.trolleys, 1):
            raise UserError(f"bodies ({self.bodies}) and trolleys ({self.trolleys}) come to more than 1.")


CROWDS = {
    "realistic": Crowd(),
    "strolling": Crowd(slowest=0.3, typical=0.8, fastest=1.3, grouped=0.45, stops=3),
    "hurried": Crowd(slowest=1.1, typical=1.6, grouped=0.1, heedless=0.3, stops=0.2),
    "heedless": Crowd(heedless=1),
    "slow": Crowd(
        slowest=0.3, typical=0.55, fastest=0.8, smallest=0.22, largest=0.22, bodies=1, trolleys=0, grouped=0,
        heedless=0, courtesy=0.4, stops=0, turns=0,
    ),
}  # fmt: skip
HELP = {
    field.name: field.type.extra_json_schema["description"]
    for field in msgspec.inspect.type_info(Crowd).fields  # type: ignore[attr-defined]
}


def crowd_of(people: str | Crowd) -> Crowd:
    """From text that has a kind, settings or both, such as "hurried, trolleys=0.2"."""
    if isinstance(people, Crowd):
        return people
    kind, changes = CROWDS["realistic"], {}
    with blame("people"):
        for part in filter(None, map(str.strip, people.lower().replace(";", ",").split(","))):
            name, is_setting, value = map(str.strip, part.partition("="))
            if is_setting:
                changes[name] = "0" * value.startswith(".") + value
            elif name in CROWDS:
                kind = CROWDS[name]
            else:
                raise UserError(f"'{name}' is neither a kind nor SETTING=NUMBER. {suggest(name, CROWDS)}")
        return convert(msgspec.structs.asdict(kind) | changes, Crowd)


def spelt(crowd: Crowd) -> str:
    """The shortest text that `crowd_of` reads as `crowd`."""

    def beside(name: str) -> list[str]:
        own: dict[str, Any] = msgspec.structs.asdict(crowd)
        return [name, *(f"{key}={value:.12g}" for key, value in own.items() if value != getattr(CROWDS[name], key))]

    parts = min(map(beside, CROWDS), key=len)
    return ", ".join(parts)
