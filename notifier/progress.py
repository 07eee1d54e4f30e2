"""How long work says where it is: a callback that is given short lines."""

from collections.abc import Callable

Progress = Callable[[str], None]


def silent(_: str) -> None:
    pass
