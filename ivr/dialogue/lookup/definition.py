"""The `lookup` section of a dialogue file, and the replies that a scenario states in its place."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import AfterValidator, Field, model_validator

from ivr.dialogue.parts import OneOrMore, Scalar, Section, Url, Variable, Word
from ivr.dialogue.steps import FieldName
from ivr.errors import IvrError

PLACEHOLDER = re.compile(r"\{(\w+)\}")
_OUR_HEADERS = ("host", "content-length", "transfer-encoding", "accept-encoding", "connection")
_SECRET_HEADER = re.compile(r"authorization|cookie|key|token|secret|password", re.IGNORECASE)


def _expression(text: str) -> str:
    try:
        jmespath.compile(text)
    except (JMESPathError, RecursionError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise ValueError(f"expected a JMESPath such as person.birthDate ({cause})") from None
    return text


def _header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError("expected a header's name, of letters, digits and hyphens")
    if name.lower() in _OUR_HEADERS:
        raise ValueError("this header is set for each request: remove it")
    return name


def _header_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("expected one line of ASCII text")
    return text


Expression = Annotated[str, Field(max_length=500), AfterValidator(_expression)]


class Header(Section):
    """The value of an HTTP header."""

    shorthand = "text"

    text: Annotated[Scalar, AfterValidator(_header_text)] | None = None
    """The value itself."""
    env: Variable | None = None
    """The environment variable that holds it, for a secret."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.text is None) == (self.env is None):
            raise ValueError("expected a text, or {env: VARIABLE}")
        return self


class OAuth(Section):
    """OAuth 2 client credentials."""

    token_url: Url
    """Where access tokens are issued."""
    client_id: Scalar
    """This hotline's name at the authorisation server."""
    client_secret_env: Variable
    """The environment variable that holds the client secret."""
    scope: OneOrMore[str] = ()
    """The scopes to ask for."""
    audience: str | None = None
    """The API that the token is for, if the authorisation server wants to know."""
    credentials_in: Word[Literal["header", "body"]] = "header"
    """Whether the id and secret are sent by HTTP Basic, or as form fields."""


class Lookup(Section):
    """Fetches the profile from your own system during the call.

    A URL with placeholders is fetched by GET. One without gets their values as JSON, by POST.
    """

    shorthand = "url"

    url: Url
    """Finds a profile by its {account}."""
    by_number: Url | None = None
    """Finds profiles by the calling {number} in E.164, or by its {national_number}."""
    by_search: Url | None = None
    """Finds profiles by the fields of identify.search, such as {zip} and {ssn4}."""
    by_keys: Url | None = None
    """Finds the accounts with letters that the keyed digits, {keys}, can stand for."""
    timeout: float = Field(default=1.0, gt=0, le=10)
    """Seconds. Every look-up takes this long, so that its speed tells nothing."""
    token_env: Variable | None = None
    """The environment variable that holds a bearer token."""
    oauth: OAuth | None = None
    headers: Mapping[Annotated[str, AfterValidator(_header_name)], Header] = {}
    """Sent with every look-up."""
    records: Expression = "@"
    """A JMESPath to the customer, or the list of customers, in a reply."""
    map: Mapping[FieldName, Expression] = {}
    """A JMESPath into a customer for each field, and for `account`, unless a key has its name."""
    fields: OneOrMore[FieldName] = ()
    """The dynamic answers to fetch, if the others are stored. The default is all."""

    @model_validator(mode="after")
    def _keeps_secrets_out(self) -> Self:
        for name, header in self.headers.items():
            if header.text is not None and _SECRET_HEADER.search(name):
                raise ValueError(f"the header {name} is a secret: write {{env: VARIABLE}}")
        has_header = "authorization" in map(str.lower, self.headers)
        if sum(map(bool, (self.token_env, self.oauth, has_header))) > 1:
            raise ValueError("keep one of token_env, oauth and an Authorization header")
        return self

    def variables(self) -> Iterator[tuple[tuple[str, ...], str]]:
        """Each environment variable that the look-up reads, with the keys that lead to it."""
        if self.token_env:
            yield ("token_env",), self.token_env
        if self.oauth:
            yield ("oauth", "client_secret_env"), self.oauth.client_secret_env
        for name, header in self.headers.items():
            if header.env:
                yield ("headers", name), header.env


class StatedReply(Section):
    """What a scenario says that the CRM would reply."""

    when: Mapping[FieldName, Scalar] = {}
    """The placeholders of the requests that get this reply. Without them, all requests do."""
    status: int = Field(default=200, ge=100, le=599)
    body: Any = None


class StatedLookup(Lookup):
    """A look-up that a scenario answers. It needs no server, no secret and no waiting."""

    replies: tuple[StatedReply, ...] = ()


def secret(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise IvrError(f"the look-up needs a secret: set the variable {variable}")
    if not (value.isascii() and value.isprintable()):
        raise IvrError(f"the variable {variable} must hold one line of ASCII text")
    return value
