"""Reads a dialogue file, or says everything that is wrong with it."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ivr.dialogue.definition import Dialogue
from ivr.dialogue.document import Document
from ivr.dialogue.parts import Section
from ivr.dialogue.problems import DialogueError, Place, one_of
from ivr.dialogue.rules import broken_rules

S = TypeVar("S", bound=Section)

_EXPECTED = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "keys with values, indented below it",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number such as 2.5",
    "float_type": "a number such as 2.5",
    "finite_number": "a number such as 2.5",
    "string_type": "text; if it holds ': ' or brackets, put quotes around it",
    "path_type": "the path of a file",
    "tuple_type": "a list, with '- ' before each item",
    "model_type": "keys with values, indented below it",
    "string_pattern_mismatch": "a name of letters, digits and hyphens",
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "less than {lt:g}",
    "less_than_equal": "at most {le:g}",
    "too_short": "a list of at least {min_length}",
    "too_long": "a list of at most {max_length}",
    "string_too_short": "some text",
    "string_too_long": "at most {max_length} characters",
}


def load_dialogue(path: Path | str) -> Dialogue:
    """Raises DialogueError with every problem and its line."""
    return build(Document(Path(path)))


def load_dialogues(paths: Iterable[Path]) -> list[Dialogue]:
    """Several for one server, each with a name and dialled numbers of its own.

    The dialogues that their menus lead to follow, if they are not among the paths. Those need no
    numbers.
    """
    loaded = [(document, build(document)) for document in map(Document, paths)]
    for document, dialogue in loaded:  # The list grows as we go.
        for name in dialogue.linked:
            if all(other.name != name for _, other in loaded):
                loaded.append(_find_linked(document, dialogue, name))
    linked = {name for _, dialogue in loaded for name in dialogue.linked}
    claimed: dict[tuple[str, str], Path] = {}
    for document, dialogue in loaded:
        numbers = dialogue.numbers or (() if dialogue.name in linked else ("*",))
        claims = [
            ("name", dialogue.name),
            *(("numbers", number.lstrip("+").lower()) for number in numbers),
        ]
        for key, value in claims:
            if other := claimed.get((key, value)):
                clash = "has no numbers either" if value == "*" else f"has '{value}' too"
                message = f"{other} {clash}: give each dialogue its own {key}"
                raise DialogueError([document.problem((key,), message)])
        claimed |= dict.fromkeys(claims, document.path)
    return [dialogue for _, dialogue in loaded]


def _find_linked(origin: Document, dialogue: Dialogue, name: str) -> tuple[Document, Dialogue]:
    """Looks in the origin's folder, and then at dialogue.yaml in the folders beside it."""
    folder = origin.path.resolve().parent
    nearby = [*sorted(folder.glob("*.y*ml")), *sorted(folder.parent.glob("*/dialogue.yaml"))]
    for path in nearby:
        try:
            document = Document(path)
        except DialogueError:
            continue
        data = document.data
        if isinstance(data, dict) and data.get("name") == name and "questions" in data:
            return document, build(document)
    place: Place = next(
        (*place, "options", index, "dialogue")
        for place, menu in dialogue.menus.items()
        for index, option in enumerate(menu.options)
        if option.dialogue == name
    )
    message = f"there is no dialogue named '{name}': put its file beside this one, or list it too"
    raise DialogueError([origin.problem(place, message)])


def build(document: Document) -> Dialogue:
    if not isinstance(document.data, dict):
        message = "expected a dialogue with name, identify and questions: `ivr init` writes one"
        raise DialogueError([document.problem((), message)])
    return validate(document, Dialogue, broken_rules)


def validate(
    document: Document,
    model: type[S],
    rules: Callable[[S], Iterable[tuple[Place, str]]] = lambda _: (),
) -> S:
    """The document as a typed object. `rules` lists what else is wrong once its types are right."""
    try:
        made = model.model_validate(document.data, context={"folder": document.path.parent})
    except ValidationError as error:
        found = [document.problem(d["loc"], _explain(model, d)) for d in _causes(error.errors())]
        raise DialogueError([*document.problems, *found]) from error
    if problems := [*document.problems, *(document.problem(*fault) for fault in rules(made))]:
        raise DialogueError(problems)
    return made


def _causes(details: list[ErrorDetails]) -> list[ErrorDetails]:
    """Without the lists that are only too short because their items are wrong."""
    outer = {detail["loc"][:end] for detail in details for end in range(len(detail["loc"]))}
    return [d for d in details if not (d["type"] == "too_short" and d["loc"] in outer)]


def _explain(model: type[Section], detail: ErrorDetails) -> str:
    place, written, context = detail["loc"], detail["input"], detail.get("ctx", {})
    name = _name(model, place)
    match detail["type"]:
        case "missing":
            return f"{_name(model, place[:-1])} has no '{place[-1]}': add it"
        case "extra_forbidden":
            return _unknown_key(model, place, written)
        case _ if written is None:
            return f"{name} is empty: give it a value, or remove it"
        case "value_error":
            return f"{name}: {context['error']}"
        case "literal_error" | "enum":
            allowed = re.findall(r"'(.*?)'", context["expected"])
            return f"{name} cannot be {_shown(written)}: {one_of(str(written), allowed)}"
        case kind if kind in _EXPECTED:
            return f"{name} is {_shown(written)}: expected {_EXPECTED[kind].format(**context)}"
    return f"{name}: {detail['msg']}"


def _unknown_key(model: type[Section], place: Place, value: Any) -> str:
    key = str(place[-1])
    advice = one_of(key, _keys_at(model, place[:-1]))
    if not advice.endswith("?"):
        if value is None:  # What is left of `{say: Sorry, try again}`.
            advice = "if it is the rest of a text, put quotes around that text"
        elif len(place) > 1 and key in _keys_at(model, ()):
            advice = "it belongs at the top, without indentation"
    return f"'{key[:40]}' is not a key of {_name(model, place[:-1])}: {advice}"


def _keys_at(section: type[Section], place: Place) -> list[str]:
    for key in place:
        if key in section.model_fields:
            section = _section_in(section.model_fields[str(key)].annotation) or section
    return [field.alias or name for name, field in section.model_fields.items()]


def _section_in(annotation: Any) -> type[Section] | None:
    if inner := get_args(annotation):
        return next(filter(None, map(_section_in, inner)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, Section) else None


def _name(model: type[Section], place: Place) -> str:
    match place:
        case (str(items), int(index), *inner):
            item = f"{items.removesuffix('s')} {index + 1}"
            return f"{_dotted(inner)} of {item}" if inner else item
    return _dotted(place) if place else f"the {model.__name__.lower()}"


def _dotted(place: Iterable[str | int]) -> str:
    return f"'{'.'.join(key for key in place if isinstance(key, str) and key != '[key]')}'"


def _shown(written: Any) -> str:
    if isinstance(written, str):
        return f"'{written}'" if len(written) <= 40 else f"'{written[:37]}...'"
    return "a mapping" if isinstance(written, dict) else f"a list of {len(written)}"
