"""What a caller may say or key at a menu. It proves nothing, so no question has this kind."""

from dataclasses import dataclass

from ivr.answers.choice import Choice


@dataclass(frozen=True, kw_only=True)
class MenuChoice(Choice):
    """`options` has every phrase that picks something, and `keys` every key that does."""

    fewest_options = 0
    keys: str = ""

    def key_lengths(self) -> tuple[int, ...]:
        return (1,)

    def valid_keys(self, keys: str) -> bool:
        return len(keys) == 1 and keys in self.keys

    def key_hint(self) -> None:
        return None

    def say_hint(self) -> str:
        return "Say one of the choices, or press its key."
