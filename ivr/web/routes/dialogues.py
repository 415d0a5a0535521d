"""The dialogues that this server runs, in outline."""

from fastapi import APIRouter

from ivr.dialogue import definition, steps, wording
from ivr.dialogue.parts import Prompt
from ivr.store.records import Outcome
from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.scopes import Scope
from ivr.web.views import View

router = APIRouter(tags=["dialogues"], dependencies=needs(Scope.CALLS))


class Step(View):
    field: str
    prompt: str
    kind: str
    length: list[int]
    speech: bool
    keys: bool
    level: str
    tries: int


class Policy(View):
    rule: str
    ask: int
    order: str
    need: int | None


class Closing(View):
    outcome: Outcome
    say: str
    transfer: str | None


class Dialogue(View):
    name: str
    locale: str
    numbers: list[str]
    greeting: str | None
    identify: Step
    header: str | None
    calling_number: str | None
    parts: list[Step]
    """What is asked in place of `identify`, for an account in parts."""
    search: list[Step]
    """What finds the account of a caller who does not know its number."""
    questions: list[Step]
    code_field: str | None
    """The field of the last question, if that asks for a one-time code."""
    menus: list[str]
    """The prompt of each menu."""
    policy: Policy
    speaker: str | None
    """What the voice decides, or null if it is not compared."""
    challenge: int | None
    closings: list[Closing]
    lookup: bool
    webhook: bool


@router.get("/dialogues")
async def list_dialogues(backend: TheBackend) -> list[Dialogue]:
    return [_outline(dialogue) for dialogue in backend.hotline.dialogues]


def describe_step(field: str, step: steps.Step) -> Step:
    return Step(
        field=field,
        prompt=words(step.prompt),
        kind=step.kind_name,
        length=list(getattr(step.kind, "lengths", ())),
        speech=step.takes_speech,
        keys=step.takes_keys,
        level=step.level,
        tries=step.tries,
    )


def _outline(dialogue: definition.Dialogue) -> Dialogue:
    policy, speaker = dialogue.policy, dialogue.speaker
    return Dialogue(
        name=dialogue.name,
        locale=dialogue.locale,
        numbers=list(dialogue.numbers),
        greeting=words(dialogue.greeting) if dialogue.greeting else None,
        identify=describe_step("account", dialogue.identify),
        header=dialogue.identify.header,
        calling_number=dialogue.identify.calling_number,
        parts=[describe_step(part.field, part) for part in dialogue.identify.parts],
        search=[describe_step(step.field, step) for step in dialogue.identify.search],
        questions=[describe_step(question.field, question) for question in dialogue.questions],
        code_field=next((one.field for one in dialogue.questions if one.send), None),
        menus=[words(menu.prompt) for menu in dialogue.menus.values()],
        policy=Policy(rule=policy.rule, ask=dialogue.ask, order=policy.order, need=policy.need),
        speaker=speaker.mode if speaker else None,
        challenge=speaker.challenge if speaker else None,
        closings=[
            Closing(
                outcome=outcome,
                say=words(wording.outcome(dialogue, outcome)),
                transfer=dialogue.closing(outcome).transfer,
            )
            for outcome in Outcome
            if outcome is not Outcome.ABANDONED
        ],
        lookup=dialogue.lookup is not None,
        webhook=dialogue.webhook is not None,
    )


def words(prompt: Prompt) -> str:
    if prompt.private:
        return "•"
    return prompt.text or f"(recording {prompt.audio.name if prompt.audio else ''})"
