"""What `ivr check` finds in a valid dialogue, alone and against the stored profiles."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ivr.answers.kind import InvalidValue
from ivr.answers.missing import ValueCounts, is_guessable, read_value
from ivr.audio import read_audio
from ivr.dialogue.document import Document
from ivr.dialogue.drawing import can_pass
from ivr.dialogue.events import Candidate
from ivr.dialogue.guessing import chance_of_passing
from ivr.dialogue.loader import build
from ivr.dialogue.policies import guess_chance
from ivr.dialogue.problems import Place, Problem
from ivr.dialogue.prompt_review import prompt_warnings
from ivr.dialogue.sharing import Sharing
from ivr.dialogue.wording import all_prompts
from ivr.errors import IvrError
from ivr.store.profiles import Profile

EASY_TO_GUESS = 1 / 10_000  # For each call.
_EXAMPLES = 3
_PLACEHOLDER = "a placeholder such as 0000, 12345 or 1970-01-01"


@dataclass
class _Tally:
    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, account: str) -> None:
        self.count += 1
        if self.count <= _EXAMPLES:
            self.examples.append(account)

    def __str__(self) -> str:
        more = ", ..." if self.count > _EXAMPLES else ""
        return f"{_profiles(self.count)} ({', '.join(self.examples)}{more})"


class Review:
    """Errors stop some calls from being served as meant. Warnings and notes may be intended."""

    def __init__(self, path: Path, profiles: Iterable[Profile]) -> None:
        self._document = Document(path)
        self.dialogue = build(self._document)
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self.notes: list[str] = []
        self._values: dict[str, ValueCounts] = defaultdict(ValueCounts)
        self._sharing = Sharing(self.dialogue)
        self._check_recordings()
        for text, message in prompt_warnings(self.dialogue):
            self._warn(self._document.find(text), message)
        self._check_secrets()
        self._check_profiles(profiles)
        self._check_sharing()
        self._check_guessing()
        self._describe_endings()

    @property
    def summary(self) -> str:
        dialogue, policy = self.dialogue, self.dialogue.policy
        fields = ", ".join(f"{q.field} ({q.kind_name})" for q in dialogue.knowledge_questions)
        code = ", and then a one-time code" if dialogue.questions[-1].send else ""
        rule = f"{policy.need} must be right" if policy.need else policy.rule
        return (
            f"{dialogue.name} ({dialogue.locale}) asks {dialogue.ask} of {fields};"
            f" {policy.order} order, {rule}{code}."
        )

    def _error(self, place: Place, message: str) -> None:
        self.errors.append(self._document.problem(place, message))

    def _warn(self, place: Place, message: str) -> None:
        self.warnings.append(self._document.problem(place, message))

    def _check_recordings(self) -> None:
        for audio in {prompt.audio for prompt in all_prompts(self.dialogue) if prompt.audio}:
            try:
                read_audio(audio, channel="mix")
            except IvrError as error:
                self._error(self._document.find(audio.name), str(error))

    def _check_secrets(self) -> None:
        lookup, webhook = self.dialogue.lookup, self.dialogue.webhook
        secrets: list[tuple[Place, str]] = (
            [(("lookup", *keys), name) for keys, name in lookup.variables()] if lookup else []
        )
        if webhook:
            secrets.append((("webhook", "secret_env"), webhook.secret_env))
        for index, question in enumerate(self.dialogue.questions):
            if question.send and question.send.token_env:
                secrets.append((("questions", index, "send", "token_env"), question.send.token_env))
        for place, variable in secrets:
            if not os.environ.get(variable):
                self._warn(place, f"{variable} is not set here: set it where the server runs")

    def _check_profiles(self, profiles: Iterable[Profile]) -> None:
        dialogue, lookup = self.dialogue, self.dialogue.lookup
        if lookup and not lookup.fields:
            self.notes.append("Profiles come from the look-up, so none were checked.")
            return
        remote = frozenset(lookup.fields if lookup else ())
        stored = dialogue.stored_kinds
        faults: dict[tuple[str, str], _Tally] = defaultdict(_Tally)  # By field and cause.
        strays, stuck, count = _Tally(), _Tally(), 0
        can_pass: dict[frozenset[str], bool] = {}
        for profile in profiles:
            if not self._can_be_entered(profile.account):
                strays.add(profile.account)
                continue
            count += 1
            self._sharing.add(profile)
            usable = set(remote)
            for name, kind in stored.items():
                try:
                    value = read_value(profile.values.get(name, ""), kind)
                except InvalidValue as error:
                    faults[name, str(error)].add(profile.account)
                    continue
                if value is None or is_guessable(value, kind):
                    faults[name, _PLACEHOLDER if value else ""].add(profile.account)
                    continue
                if not dialogue.can_ask(name, value):
                    faults[name, "it has fewer characters than are asked"].add(profile.account)
                    continue
                usable.add(name)
                self._values[name].add(value)
            if (fields := frozenset(usable)) not in can_pass:
                can_pass[fields] = self._can_pass(fields)
            if not can_pass[fields]:
                stuck.add(profile.account)
        self._report_profiles(count, faults, strays, stuck)

    def _report_profiles(
        self, count: int, faults: dict[tuple[str, str], _Tally], strays: _Tally, stuck: _Tally
    ) -> None:
        for (name, cause), tally in faults.items():
            place = ("questions", list(self.dialogue.kinds).index(name))
            if cause == _PLACEHOLDER:
                self._warn(place, f"'{name}' is {cause} in {tally}: it counts as missing")
            elif cause:
                advice = "correct the values, or the question's format"
                self._error(place, f"'{name}' cannot be asked in {tally}: {cause}; {advice}")
            elif tally.count == count:
                self._warn(place, f"no profile has '{name}': check it against the column's name")
            else:
                self._warn(
                    place, f"'{name}' is missing in {tally}: a spare is asked if one is left"
                )
        if strays.count:
            message = f"callers cannot enter the account of {strays}: check 'length'"
            (self._warn if count else self._error)(("identify",), message)
        if stuck.count:
            advice = "fill in their answers, or list spare questions and set policy.ask"
            self._error(("questions",), f"{stuck} can never be verified: {advice}")
        if count:
            self.notes.append(f"Checked against {_profiles(count)}.")
        elif not strays.count:
            self.notes.append("No profiles are stored yet: `ivr profiles import` loads them.")

    def _can_be_entered(self, account: str) -> bool:
        try:
            return self.dialogue.account_kind.parse(account) == account
        except InvalidValue:
            return False

    def _can_pass(self, fields: frozenset[str]) -> bool:
        return can_pass(self.dialogue, Candidate("", dict.fromkeys(fields, "")))

    def _check_sharing(self) -> None:
        self.notes += self._sharing.notes()
        for place, message in self._sharing.warnings():
            self._warn(place, message)

    def _check_guessing(self) -> None:
        chances = {}
        for index, question in enumerate(self.dialogue.knowledge_questions):
            assumed, values = guess_chance(question), self._values[question.field]
            share = values.top_share
            chances[question.field] = max(assumed, share)
            if values.is_implausible(assumed):
                self._warn(
                    ("questions", index),
                    f"{share:.0%} of profiles have the same '{question.field}', which is"
                    " implausibly common: if it is a default, empty it. Otherwise"
                    f" ask something else, or set 'guess_chance: {min(share, 0.99):.2g}'",
                )
            if (
                self.dialogue.agent
                and question.kind_name == "digits"
                and 1 in (question.kind.key_lengths() or ())
            ):
                self._warn(("questions", index), "a keyed 0 asks for an agent: ask for more digits")
        accounts = self._sharing.accounts_per_call
        chance = min(1.0, accounts * chance_of_passing(self.dialogue, chances))
        if self.dialogue.questions[-1].send:
            chance *= guess_chance(self.dialogue.questions[-1])
        odds = f"about 1 call in {float(f'{1 / chance:.2g}'):,.0f}" if chance > 1e-9 else None
        self.notes.append(f"A stranger who guesses passes {odds or 'under 1 call in a billion'}.")
        if accounts > 1:
            self.notes.append(f"That allows for one call being tested on {accounts} accounts.")
        if chance > EASY_TO_GUESS:
            self._warn(("questions",), "this is easy to guess: ask more or harder questions")

    def _describe_endings(self) -> None:
        verified = self.dialogue.closing("verified")
        if not (verified.transfer or verified.menu):
            self.notes.append("Verified calls end with BYE: `transfer:` would hand them on.")
        if not self.dialogue.agent:
            self.notes.append(
                "There is no `agent:`, so nobody can ask for a person,"
                " and other outcomes end with BYE unless they have a transfer."
            )


def _profiles(count: int) -> str:
    return "1 profile" if count == 1 else f"{count:,} profiles"
