"""What the console's telephone needs to know before it calls."""

from fastapi import APIRouter, Request

from ivr.web.backend import TheBackend
from ivr.web.gate import needs
from ivr.web.scopes import Scope
from ivr.web.views import View

router = APIRouter(tags=["dialogues"], dependencies=needs(Scope.LINE))


class ExampleAnswer(View):
    field: str
    say: str
    keys: str


class CallableDialogue(View):
    name: str
    example: list[ExampleAnswer]
    """The answers of an invented customer. It is empty except under `ivr demo --web`."""


@router.get("/line/dialogues")
async def list_callable_dialogues(backend: TheBackend, request: Request) -> list[CallableDialogue]:
    """The names that `/v1/line` takes as its `dialogue`."""
    return [
        CallableDialogue(name=dialogue.name, example=request.app.state.example)
        for dialogue in backend.hotline.dialogues
    ]
