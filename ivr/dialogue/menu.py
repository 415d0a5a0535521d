"""A menu in a dialogue file: it routes by what the caller wants, and is never graded or counted."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from ivr.answers.kind import InvalidFormat, Kind
from ivr.answers.locales import Locale
from ivr.answers.menu_choice import MenuChoice
from ivr.dialogue.parts import OneOrMore, Prompt, Scalar, Section, Target
from ivr.dialogue.steps import MAX_TRIES, Step

MENU = "menu"  # The step's name in call records and scenarios.
MAX_OPTIONS = 20


def _key(written: str) -> str:
    if len(written) != 1 or written not in "0123456789*#":
        raise ValueError('expected one key: a digit, or "*" or "#" in quotes')
    return written


class MenuOption(Section):
    """One thing that a caller can pick. With no transfer or dialogue, the call simply goes on."""

    key: Annotated[Scalar, AfterValidator(_key)] | None = None
    """The key that picks it."""
    say: OneOrMore[Scalar] = ()
    """Words or phrases, each of which picks it."""
    transfer: Target | None = None
    """Where the call is handed on."""
    dialogue: str | None = Field(default=None, min_length=1, max_length=64)
    """The name of the dialogue that the call goes on with."""

    @model_validator(mode="after")
    def _can_be_picked(self) -> Self:
        if self.key is None and not self.say:
            raise ValueError("nothing picks it: give it a 'key', or words to 'say'")
        if self.transfer and self.dialogue:
            raise ValueError("has both 'transfer' and 'dialogue': keep one")
        return self


class Menu(Section):
    """Lets the caller pick where the call goes."""

    prompt: Prompt
    """Lists the options."""
    retry: OneOrMore[Prompt] = Field(default=(), max_length=MAX_TRIES - 1)
    """The menu as it is put on the second try, and on the third."""
    options: tuple[MenuOption, ...] = Field(min_length=1, max_length=MAX_OPTIONS)

    def kind(self, locale: Locale = "en-US") -> MenuChoice:
        phrases = tuple(phrase for option in self.options for phrase in option.say)
        keys = "".join(option.key or "" for option in self.options)
        return MenuChoice(locale=locale, options=phrases, keys=keys)

    @model_validator(mode="after")
    def _options_differ(self) -> Self:
        keys = [option.key for option in self.options if option.key]
        if twice := next((key for key in keys if keys.count(key) > 1), None):
            raise ValueError(f"two options have the key {twice}: give each its own")
        try:
            self.kind()
        except InvalidFormat as error:
            raise ValueError(f"counting the words to 'say' from the top, {error}") from error
        return self


class MenuStep(Step):
    """A menu as something that the caller is asked."""

    menu: Menu

    def _make_kind(self) -> Kind:
        return self.menu.kind(self.locale)
