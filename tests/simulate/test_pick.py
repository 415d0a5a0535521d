"""A simulated caller hears which characters are asked for, and gives those."""

from ivr.simulate.scenario import ScriptedTurn

DIALOGUE = """\
name: memorable
identify: {length: 6}
questions:
  - {field: word, kind: phrase, characters: 2, prompt: "From your word:"}
  - {field: pin, kind: digits, length: 6, characters: 3, prompt: "From your PIN:"}
"""


def test_the_asked_characters_are_heard_and_keyed(simulate, tmp_path):
    (tmp_path / "dialogue.yaml").write_text(DIALOGUE)
    (tmp_path / "profiles.csv").write_text("account,word,pin\n482913,row boat,730461\n")
    word, pin = ({"pick": {"of": whole, "input": "keys"}} for whole in ("row boat", "730461"))
    turns = [{"keys": "482913"}, word, pin]
    result = simulate(dialogue=tmp_path / "dialogue.yaml", turns=turns, expect="verified")
    assert result.decisions == ["given", "accept", "accept"]


def test_only_the_asked_characters_are_said():
    turn = ScriptedTurn(pick="row boat 7").picking([3, 8])
    assert [part.text for part in turn.speech] == ["W as in whiskey,", "seven,"]
