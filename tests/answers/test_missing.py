"""Values that a stranger would guess count as missing, and ordinary ones do not."""

import pytest

from ivr.answers.kinds import make_kind
from ivr.answers.missing import ValueCounts, expected_value

CASES = [
    (
        make_kind("digits"),
        "0000|000|0|99999|7777|1234|4321|0123|7890|1212|121212|123123|00001|123-45-6789|XXXX|n/a"
        "|111-111-1111|(555) 555-5555|415-000-0000|123-456-7890|415 555 1212|07000000000|01011970",
        "4071|0694|1243|02134|10001|60606|7|42|4155550132|07700 900123|1985",
    ),
    (
        make_kind("date"),
        "1/1/1970|1969-12-31|1900-01-01|1900-06-15|2000-01-01|0000-00-00|9999-12-31|0001-01-01"
        "|1753-01-01 00:00:00.000|30/12/1899|unknown",
        "1970-01-02|1985-01-01|1999-12-31|12/30/1999",
    ),
    (make_kind("amount"), "0|$0.00|0.01|9999.99|99,999", "0.50|1.00|84.50|999.99|100"),
    (make_kind("amount", tolerance=1), "0.50|1.00", "1.01"),
    (
        make_kind("code"),
        "XXXXXX|X000000|AA0 0AA|AA11 1AA|ZZ99 3VZ|000000|TBD",
        "AB12345|E1 1AA|N1 1NN",
    ),
    (make_kind("name"), "UNKNOWN|Test|xxx|Not Provided|N/A|LNU", "Null|Nan|Doe|Testa"),
    (make_kind("phrase"), "password|change me|none", "purple garden window"),
    (make_kind("choice", options=("None", "Test", "Some")), "NULL", "None|Test"),
]


@pytest.mark.parametrize(("kind", "missing", "real"), CASES, ids=[case[0].name for case in CASES])
def test_placeholders_are_missing_and_real_values_are_not(kind, missing, real):
    assert [text for text in missing.split("|") if expected_value(text, kind)] == []
    assert [text for text in real.split("|") if not expected_value(text, kind)] == []


def test_few_random_pins_are_lost():
    kind = make_kind("digits", length=4)
    assert sum(not expected_value(f"{pin:04}", kind) for pin in range(10_000)) == 28


def test_a_default_is_found_among_more_values_than_are_kept():
    counts = ValueCounts()
    for number in range(60_000):
        counts.add("default" if number > 30_000 and number % 20 == 0 else str(number))
    assert counts.top_share == pytest.approx(0.025, abs=0.001)
    assert counts.is_implausible(0.001)
    assert not counts.is_implausible(0.02)
