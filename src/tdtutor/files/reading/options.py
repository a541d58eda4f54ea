"""What a user can say about a table. Each option beats whatever the reader would have guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

ROLES = ("time", "value", "error", "image", "band", "telescope", "lens", "ignore")


@dataclass(frozen=True)
class Options:
    """How to read light curves.

    Attributes:
        flux: ``True`` if the values are fluxes, and ``False`` if they are magnitudes.
        columns: For any of `ROLES`, its column or columns, by name or by number from 1.
        units: For ``time``, ``value`` or ``error``, its unit; for dates, a ``strptime`` format.
        band: The band to take, of several.
        lens: The lens to take, of several.
        images: The images to take, in order.
    """

    flux: bool | None = None
    columns: Mapping[str, str | int | Sequence[str | int]] | None = None
    units: Mapping[str, str] | None = None
    band: str | None = None
    lens: str | None = None
    images: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for given, roles in (self.columns, ROLES), (self.units, ROLES[:3]):
            if unknown := [role for role in given or {} if role not in roles]:
                raise ValueError(f"{unknown[0]!r} is not one of the roles {', '.join(roles)}")

    def named(self, role: str) -> list[str]:
        """The columns that the user gave a role, by name or by number."""
        wanted = (self.columns or {}).get(role, [])
        return [str(name) for name in ([wanted] if isinstance(wanted, str | int) else wanted)]

    def unit(self, role: str) -> str:
        """The unit that the user gave to a role, if any."""
        return str((self.units or {}).get(role, ""))


def hint(option: str, role: str, value: str) -> str:
    """The words that name ``--column`` or ``--unit`` in a message."""
    return f"--{option} {role}={value} (in Python, {option}s={{{role!r}: {value!r}}})"


def listed(names: Sequence[object], most: int = 30) -> str:
    """Names in a message, cut short if they are many or long."""
    text = ", ".join(str(name)[:40] for name in names[:most])
    return f"{text}, …" if len(names) > most else text
