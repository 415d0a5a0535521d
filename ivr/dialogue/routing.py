"""Where a call goes: what the caller picks at a menu, and the transfers that follow."""

from collections.abc import Sequence

from ivr.dialogue import wording
from ivr.dialogue.actions import Choose, Say, Transfer
from ivr.dialogue.definition import Dialogue
from ivr.dialogue.events import Chosen, Done, HungUp, Keyed, Spoke
from ivr.dialogue.keypad import AGENT_KEY
from ivr.dialogue.menu import MENU, Menu, MenuOption
from ivr.dialogue.policies import Ending
from ivr.dialogue.turns import WANTS_AGENT, Asking, Flow, Prompter, Stop, expect
from ivr.store.records import Outcome

LEFT_AT_MENU = Ending(Outcome.INCONCLUSIVE, "left_at_menu")
NO_CHOICE = Ending(Outcome.INCONCLUSIVE, "no_menu_choice")


def choose(dialogue: Dialogue, prompter: Prompter, menu: Menu) -> Flow[MenuOption | None]:
    """None if the caller picked nothing in all the tries."""
    step = wording.menu_step(dialogue, menu)
    by_key = {option.key: option for option in menu.options}
    by_value = {step.kind.parse(words): option for option in menu.options for words in option.say}
    asking = Asking(MENU, step)
    for tries in range(step.tries):
        reply = yield from prompter.take(asking, tries)
        if isinstance(reply, Keyed):
            return by_key[reply.keys]
        if isinstance(reply, Spoke):
            chosen = yield from expect(Choose(step.kind, tuple(by_value), step.level), Chosen)
            if chosen.value:
                return by_value[chosen.value]
        prompter.apologise(reply)
    prompter.lead_with()
    return None


def choose_at_end(dialogue: Dialogue, prompter: Prompter, menu: Menu) -> Flow[MenuOption | None]:
    """For a menu under an outcome, which a hang-up or a failure here can no longer change."""
    try:
        return (yield from choose(dialogue, prompter, menu))
    except Stop as stop:
        if stop.ending == WANTS_AGENT:
            return MenuOption(key=AGENT_KEY, transfer=dialogue.agent)
        return None


def stop_unless_going_on(menu: Menu, picked: MenuOption | None) -> None:
    """For the first menu. A caller who picks nothing goes on, if any option does."""
    if picked and picked.transfer:
        raise Stop(LEFT_AT_MENU)
    if picked is None and all(option.transfer or option.dialogue for option in menu.options):
        raise Stop(NO_CHOICE)


def hand_on(
    dialogue: Dialogue, targets: Sequence[str | None], outcome: Outcome, prompts: wording.Prompts
) -> Flow[None]:
    """Says the prompts, and tries each target in turn and then the fallback, if there is any."""
    words = dialogue.wording
    if any(targets):
        addresses = dict.fromkeys(filter(None, (*targets, dialogue.fallback)))
        for number, address in enumerate(addresses):
            notice = words.trying_fallback if number else words.connecting
            if isinstance((yield Say((*prompts, notice))), HungUp):
                return
            if isinstance((yield Transfer(address, outcome)), Done | HungUp):
                return
            prompts = (words.transfer_failed,)
        prompts = (*prompts, words.call_again)
    yield Say(prompts)
