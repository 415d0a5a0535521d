"""What each kind takes as a way to say a value, and what it does not."""

import pytest

from ivr.answers.kinds import make_kind
from tests.answers.paths import accepts, readings

US, GB = "en-US", "en-GB"

# Kind, locale, value, wordings of it, and wordings of something else.
CASES = [
    ("digits", US, "61", "sixty one; six one", "sixteen; sixty; six one one"),
    ("digits", US, "601", "six oh one; six zero one; six hundred and one", "sixty one"),
    ("digits", US, "15", "fifteen; one five", "fifty"),
    ("digits", US, "105", "one hundred five; a hundred and five; ten five", "one fifty"),
    ("digits", US, "1005", "one thousand five; one double oh five", "one hundred five"),
    ("digits", US, "10500", "ten thousand five hundred", "one hundred five hundred"),
    ("digits", US, "2100", "twenty one hundred; two thousand one hundred", "two thousand one"),
    ("digits", US, "8000", "eight thousand; eight triple zero", "eighty hundred"),
    ("digits", US, "00772", "double oh double seven two; oh oh seventy seven two", "oh oh"),
    ("digits", GB, "0555", "nought treble five; oh five double five", "treble five"),
    ("date", US, "1984-09-09", "the ninth of the ninth eighty four; nine nine eighty four", ""),
    ("date", US, "1984-03-07", "march seventh nineteen eighty four; seventh of march eighty four; "
     "three seven eighty four; oh three oh seven one nine eight four; "
     "the seventh of the third nineteen hundred and eighty four",
     "seven three eighty four; march seventh; the third of the seventh eighty four"),
    ("date", GB, "1984-03-07", "seven three eighty four; march the seventh eighty four",
     "three seven eighty four"),
    ("date", US, "1984-03-27", "twenty seven three eighty four; three two seven eight four", ""),
    ("date", US, "2005-01-20", "january twentieth two thousand and five; one twenty oh five; "
     "jan twenty twenty oh five; oh one two oh two double oh five", "january twenty five"),
    ("date", US, "2000-02-29", "february twenty ninth two thousand; two twenty nine oh oh", ""),
    ("date", GB, "2012-01-20", "twenty oh one twelve", "twenty one twelve"),
    ("date", US, "1965-01-02", "one two nineteen sixty five", "one two one nine six five"),
    ("name", US, "Tull", "tull; T U double L; tull T U L L; T U L L tull; tull that's T U L L; "
     "tango uniform lima lima; T for tommy U L as in lemon L", "T U L; tull tull; D U L L"),
    ("name", US, "Muus", "M U U S", "M double U S"),
    ("name", GB, "o’neill-day", "o'neill day; O apostrophe N E I double L hyphen D A Y; "  # noqa: RUF001
     "O N E I L L D A Y", "o'neill; day"),
    ("name", US, "Müller", "müller; M U L L E R; M U umlaut L L E R; M U E L L E R", ""),
    ("name", US, "Al Ray", "al ray; al ray R A Y; A L space R A Y; al ray spelled A L R A Y; "
     "al A L ray R A Y", "al; ray al"),
    ("name", US, "Niamh (neev) Ng | Nia", "neev ng; niamh ng; N I A M H N G; nia; N I A", "neev"),
    ("code", US, "BB1200", "double B twelve hundred; bravo B for bob one two double oh; "
     "B as in banana B dash one two zero zero", "B twelve hundred"),
    ("code", US, "T9", "T for tommy nine; T for tomato nine; capital T and nine", "T four B nine"),
    ("code", GB, "S20 1AA", "S twenty one double A; sierra two oh space one alpha alpha", ""),
    ("code", GB, "S2 1AA", "S two one A A", "S twenty one A A"),
    ("yes_no", US, "yes", "yes; yeah; that's right; yes it is", "no; that's not right"),
    ("yes_no", US, "no", "no; nope; no it isn't; that's not right", "yes; right"),
    ("amount", US, "42.50", "forty two fifty; forty two dollars and fifty cents; "
     "forty two dollars fifty; forty two point five", "forty two fifteen; forty two dollars"),
    ("amount", US, "1200", "twelve hundred; one thousand two hundred dollars; "
     "twelve hundred bucks even; twelve hundred dollars and no cents", "twelve dollars"),
    ("amount", US, "125", "a hundred and twenty five; one twenty five dollars", "one twenty five"),
    ("amount", US, "100.50", "one hundred dollars fifty", "one hundred fifty"),
    ("amount", US, "20.05", "twenty oh five; twenty and five cents", "twenty five cents"),
    ("amount", US, "1", "a dollar; one dollar", "one cent"),
    ("amount", GB, "0.99", "ninety nine pence; ninety nine P", "ninety nine; ninety nine pounds"),
    ("amount", GB, "2000300.10", "two million three hundred pounds ten", ""),
    ("phrase", US, "The 5th Ave. & Route 66", "fifth avenue and route sixty six; "
     "the fifth avenue and route double six", "fifth avenue"),
    ("phrase", GB, "St Ives | Porth Ia (ee-ah)", "saint ives; porth ee-ah", "ives"),
    ("phrase", US, "Tulsa, OK", "tulsa; tulsa oklahoma", "oklahoma"),
    ("digits", GB, "309411", "thirty dash ninety four dash eleven; thirty slash nine four and then "
     "double one", "thirty dash ninety four"),
    ("digits", US, "1005", "ten and oh five", "one hundred and five"),
    ("code", US, "RG7", "the letter R the letter G seven; capital R and capital G dot seven; "
     "R like radish G for gravel seven", "R seven"),
    ("date", US, "1979-10-23", "ten slash twenty three slash seventy nine; "
     "twenty three dash ten dash seventy nine; nineteen seventy nine october twenty third; "
     "nineteen seventy nine ten twenty three; nineteen seventy nine the twenty third of october; "
     "ten twenty three of seventy nine; the twenty third day of october in the year nineteen "
     "seventy nine", "seventy nine october twenty third; ten slash twenty three"),
    ("date", GB, "1979-02-06", "six stroke two stroke seventy nine; sixth of oh two seventy nine; "
     "nineteen seventy nine oh two oh six", "two dot six dot seventy nine; "
     "nineteen seventy nine oh six oh two"),
    ("amount", US, "3000", "three grand; three K; three zero zero zero dollars", "three; a grand"),
    ("amount", GB, "4500", "four and a half thousand pounds; four point five K", "four point five"),
    ("amount", US, "317.20", "three one seven dot two zero; three one seven dollars twenty",
     "three one seven twenty"),
    ("amount", US, "2345.10", "twenty three forty five ten", "twenty three forty five"),
    ("name", US, "Browne", "browne with an E; browne with an E on the end; "
     "browne senior", "browne with a Y; browne with a W at the end"),
    ("name", US, "Elliott", "elliott with two t's; elliott with a double L", "elliott with one T"),
    ("name", US, "Dr. Omar K. Reyes, Jr.", "omar reyes; omar K reyes junior",
     "omar reyes senior; omar; omar J reyes"),
    ("name", GB, "MC KAY", "mckay; M C capital K A Y", "kay"),
    ("name", GB, "ODOWD", "O apostrophe D O W D", "D O W D"),
    ("name", US, "van den Broek", "vandenbroek; van den broek", "broek"),
    ("name", US, "DELAROSA", "de la rosa", "rosa"),
    ("name", US, "St. Pierre", "saint pierre; S T P I E double R E", "pierre"),
    ("name", US, "Major", "major", "junior"),
    ("phone", US, "(206) 555-0188 ext. 7", "two oh six five five five oh one eight eight; "
     "one two oh six triple five oh one double eight; plus one area code two zero six dash five "
     "fifty five dash oh one eighty eight extension nine", "five five five oh one eight eight; "
     "two two oh six five five five oh one eight eight"),
    ("phone", GB, "0113 496 0200", "oh double one three four nine six oh two hundred; "
     "plus forty four one one three four nine six oh two oh oh; double oh double four one one "
     "three four nine six oh two oh oh; one one three four nine six oh two oh oh",
     "plus one one one three four nine six oh two oh oh"),
    ("phone", US, "+353 1 555 0100", "plus three five three one five five five oh one hundred", ""),
    ("address", US, "907 W Juniper Blvd Ste 12, Boise ID", "nine oh seven juniper; "
     "nine hundred seven west juniper boulevard suite twelve boise idaho; unit twelve nine zero "
     "seven juniper boulevard in boise", "juniper boulevard; nine oh seven; ninety seven juniper; "
     "nine oh seven east juniper; nine oh seven juniper road; nine oh seven juniper suite two"),
    ("address", US, "60 Alder", "sixty north alder drive apartment two C; sixty alder lane in "
     "tacoma; sixty alder lane tacoma nine eight four oh two; unit two sixty alder",
     "unit two one sixty alder; sixty alder tree lane; sixty one alder"),
    ("address", US, "15 E 63 St", "fifteen east sixty third street", "fifteen east sixty street"),
    ("address", US, "P.O. Box 77", "P O box seventy seven; box double seven", "seventy seven"),
    ("address", GB, "Flat 2, 9b St Marys Cres, York YO1 7HH", "nine B saint marys crescent; "
     "flat two nine B saint marys crescent york Y O one seven double H; "
     "number nine B saint marys flat two", "nine saint marys crescent; two saint marys crescent"),
    ("address", GB, "Yew Lodge, Kiln Lane", "yew lodge kiln lane", "kiln lane; yew lodge"),
    ("address", GB, "Flat 6 Kiln Ct", "flat six kiln court; six kiln court ely C B seven four A B",
     "kiln court"),
    ("address", GB, "217 Kiln Rd", "two seventeen kiln road", "flat two seventeen kiln road"),
    ("address", US, "8 Tyne Rd", "eight on tyne road; eight T Y N E road; eight tyne T Y N E; "
     "eight tyne road that's T Y N E", "eight T I N E road; eight tyne road T I N E"),
    ("date", GB, "1962-05-21", "nineteen sixty two on the twenty first of may; "
     "nineteen sixty two twenty first may; may twenty first back in sixty two", ""),
    ("address", GB, "4 The Parade", "four the parade", "four the"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "locale", "value", "right", "wrong"), CASES)
def test_wordings(name, locale, value, right, wrong):
    kind = make_kind(name, locale)
    grammar = kind.spoken(kind.parse(value))
    for words in right.split("; "):
        assert accepts(grammar, words), words
        assert accepts(kind.rivals(), words), words
    for words in wrong.split("; "):
        assert not accepts(grammar, words), words


def test_a_number_follows_eight_hundred_only_where_the_length_leaves_no_doubt():
    words = "eight hundred five five five oh one double two"
    phone = make_kind("digits", length=[7, 10])
    assert accepts(phone.spoken("8005550122"), words)
    assert readings(phone.complete(), words) == {"8005550122": 1}
    assert not accepts(make_kind("digits").spoken("8005550122"), words)
    assert not accepts(make_kind("digits", length=[9, 10]).spoken("8005550122"), words)


def test_a_number_follows_any_hundred_where_the_length_is_known():
    kind = make_kind("digits", length=6)
    assert readings(kind.complete(), "three hundred seven four one") == {"300741": 1}
    assert not accepts(make_kind("digits", length=4).spoken("1005"), "one hundred five")


def test_the_end_of_a_zip_plus_four_is_ignored_after_a_dash():
    grammar = make_kind("digits", length=5).spoken("30301")
    assert accepts(grammar, "three oh three oh one dash forty one oh nine")
    assert not accepts(grammar, "three oh three oh one forty one oh nine")
    assert not accepts(grammar, "three oh three oh one dash three oh three oh two")


def test_a_pattern_leaves_each_place_only_its_own_signs():
    kind = make_kind("code", pattern=["AA999", "9X"])
    assert readings(kind.complete(), "hotel A eight double two") == {"HA822": 1}
    assert readings(kind.complete(), "double K eighty oh", any_word=False) == {"KK800": 1}
    assert accepts(kind.rivals(), "H A eight")
    assert not accepts(kind.complete(), "H A eight")
    assert not accepts(kind.rivals(), "H eight eight two two")
    assert not accepts(kind.longest().complete(), "eight A")


def test_a_tolerance_takes_every_amount_within_it_and_no_other():
    grammar = make_kind("amount", tolerance=1).spoken("99.50")
    for words in ("ninety eight fifty", "ninety nine dollars", "a hundred dollars fifty"):
        assert accepts(grammar, words)
    for words in ("ninety eight forty nine", "ninety eight", "a hundred dollars fifty one"):
        assert not accepts(grammar, words)


def test_a_choice_is_said_by_any_of_its_aliases():
    kind = make_kind("choice", options=["Checking | current account", "Savings"])
    assert accepts(kind.spoken("checking"), "current account")
    assert not accepts(kind.spoken("checking"), "savings")
    assert accepts(kind.rivals(), "savings")


@pytest.mark.parametrize(
    ("name", "format", "partial", "may_go_on", "finished"),
    [
        ("digits", {"length": [2, 4]}, "one two three", "one two", "twelve thirty one"),
        ("digits", {"length": 3}, "sixty one", "one sixty", "one sixty one"),
        ("date", {}, "may fifth nineteen", "may fifth nineteen sixty", "may fifth sixty one"),
        ("date", {}, "may fifth twenty", "may fifth two thousand", "may fifth twenty oh one"),
        ("date", {}, "oh five oh five one nine", "oh five oh five six one", "five five sixty one"),
        ("code", {"length": [2, 3]}, "B for bob", "B two", "B as in bed twelve"),
        ("amount", {}, "forty two", "forty two dollars", "forty two dollars and six cents"),
        ("amount", {}, "one hundred twenty", "forty two fifty", "fifty cents"),
        ("choice", {"options": ["gold", "gold plus"]}, "plus", "gold", "gold plus"),
    ],
)
def test_when_an_answer_is_complete(name, format, partial, may_go_on, finished):
    kind = make_kind(name, **format)
    stages = (partial, may_go_on, finished)
    assert [accepts(kind.complete(), words) for words in stages] == [False, True, True]
    assert [accepts(kind.longest().complete(), words) for words in stages] == [False, False, True]


def test_a_postcode_is_complete_only_at_its_last_letter():
    grammar = make_kind("code", "en-GB", postcode=True).complete()
    words = ["S", "W", "one", "A", "one", "A", "alpha"]
    assert [count for count in range(8) if accepts(grammar, words[:count])] == [7]


@pytest.mark.parametrize("name", ["digits", "code", "name", "phrase", "address"])
def test_only_silence_ends_an_answer_of_open_length(name):
    kind = make_kind(name)
    assert kind.complete() is None
    assert kind.longest() == kind
