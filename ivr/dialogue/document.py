"""Reads YAML into plain lists, mappings and text, and remembers the line of each.

Every value stays text until its key says what it is, so `no`, `012345` and `1:30` mean what they
look like.
"""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from ivr.dialogue.parts import plain_word
from ivr.dialogue.problems import DialogueError, Place, Problem

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 20_000  # With every alias expanded.

_NOTHING = ("", "~", "null", "Null", "NULL")
_SPOKEN_KEYS = ("greeting", "prompt", "retry", "help", "say", "text", "wording", "outcomes")
# The keys below these belong to another system, so their case and hyphens are kept.
_FOREIGN_KEYS = ("headers", "body")
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_QUOTE = "put quotes around text that holds ': ' or starts with a symbol"
_SYNTAX_ADVICE = {
    "'\\t'": "use spaces, not tabs",
    "mapping values are not allowed": f"{_QUOTE}, and check the indentation",
    "cannot start any token": _QUOTE,
    "end of stream": "a quote or bracket is not closed",
    "expected ','": "close the bracket, or put quotes around text that holds ? , : [ or {",
    "another document": "a file holds one dialogue",
}


class _Composer(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _too_deep(self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _too_deep(mark: Any) -> yaml.MarkedYAMLError:
    problem = f"nested more than {MAX_DEPTH} deep, or an alias holds itself"
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


def _as_typed(text: str) -> str:
    """Undoes what editors and pasting from a page add. Every line keeps its number."""
    text = re.sub(r"(?m)^```\w*", "", text.replace("\N{NO-BREAK SPACE}", " "))
    # A tab is one level. If it meant another, its key is unknown there and is reported.
    level = min(re.findall(r"(?m)^( {1,8})[^\s#]", text), key=len, default="  ")
    return re.sub(r"(?m)^\t+", lambda tabs: level * len(tabs[0]), text)


class Document:
    """Raises DialogueError if the file is not YAML. Lesser faults are kept in `problems`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[Problem] = []
        self._lines: dict[Place, int] = {}
        self._texts: list[tuple[Place, str]] = []
        self._values = 0
        try:
            self._text = _as_typed(self._read())
            root = yaml.compose(self._text, _Composer)
            self.data = None if root is None else self._convert(root, ())
        except yaml.MarkedYAMLError as error:
            raise DialogueError([self._syntax_problem(error)]) from error
        except yaml.reader.ReaderError as error:
            line = self._text.count("\n", 0, error.position) + 1
            message = f"holds the control character U+{error.character:04X}: save it as UTF-8 text"
            raise DialogueError([Problem(path, line, message)]) from error

    def problem(self, place: Place, message: str) -> Problem:
        """At the line of the place, or of the nearest thing around it that the file has."""
        around = (place[:end] for end in range(len(place), 0, -1))
        line = next((self._lines[outer] for outer in around if outer in self._lines), 1)
        return Problem(self.path, line, message)

    def find(self, ending: str) -> Place:
        """The place of the first value that ends so."""
        return next((place for place, text in self._texts if text.endswith(ending)), ())

    def _read(self) -> str:
        with self.path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise DialogueError([Problem(self.path, 1, f"is larger than {MAX_BYTES // 1024} KB")])
        try:
            return raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise DialogueError([Problem(self.path, line, "is not UTF-8: save it so")]) from error

    def _syntax_problem(self, error: yaml.MarkedYAMLError) -> Problem:
        cause = error.problem or "is not YAML"
        unclosed = "end of stream" in cause or "expected ','" in cause
        mark = error.context_mark if unclosed and error.context_mark else error.problem_mark
        advice = next((text for sign, text in _SYNTAX_ADVICE.items() if sign in cause), None)
        if advice is None and error.context:
            advice = "check the indentation and the quotes"
        return Problem(
            self.path, mark.line + 1 if mark else 1, f"{cause}: {advice}" if advice else cause
        )

    def _convert(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        if depth > MAX_DEPTH:
            raise _too_deep(node.start_mark)
        if self._values > MAX_VALUES:
            problem = f"holds more than {MAX_VALUES:,} values, counting each use of an alias"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        if not re.fullmatch(r"tag:yaml.org,2002:(str|int|float|bool|null|seq|map)", node.tag):
            self._note(node, f"'{node.tag}' is read as a YAML tag: put quotes around the text")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            items = enumerate(node.value)
            return [self._convert(item, (*place, index), depth + 1) for index, item in items]
        return self._scalar(node, place)

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        first_lines: dict[str, int] = {}
        merges: list[yaml.Node] = []
        for key_node, value in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                self._note(key_node, "a key must be a word: put quotes around text with brackets")
                continue
            as_written = any(outer in _FOREIGN_KEYS for outer in place)
            key = key_node.value if as_written else plain_word(key_node.value)
            if key in first_lines:
                self._note(key_node, f"'{key}' is also on line {first_lines[key]}: keep one")
                continue
            first_lines[key] = key_node.start_mark.line + 1
            if key == "<<":
                merges = value.value if isinstance(value, yaml.SequenceNode) else [value]
            else:
                self._lines.setdefault((*place, key), first_lines[key])
                own[key] = self._convert(value, (*place, key), depth)
        for merge in merges:
            if isinstance(merged := self._convert(merge, place, depth), dict):
                own = merged | own
            else:
                self._note(merge, "'<<' takes the alias of a mapping")
        return own

    def _scalar(self, node: Any, place: Place) -> Any:
        text: str = node.value
        if node.style is None:
            if text in _NOTHING:
                return None
            if "body" in place and _JSON_LITERAL.fullmatch(text):  # A reply that a scenario states.
                return json.loads(text)
            # "Key it in, then # to finish" would lose its end without a word.
            cut_short = self._text.startswith(" #", node.end_mark.index) and text[-1] not in ".?!"
            if cut_short and " " in text and any(key in _SPOKEN_KEYS for key in place):
                self._note(node, "the words after '#' are a comment: put the text in quotes")
        self._texts.append((place, text))
        return text.strip()

    def _note(self, node: yaml.Node, message: str) -> None:
        self.problems.append(Problem(self.path, node.start_mark.line + 1, message))
