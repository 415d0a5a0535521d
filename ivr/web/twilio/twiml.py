"""The TwiML that we answer Twilio's webhooks with."""

from urllib.parse import urlencode, urlsplit
from xml.etree.ElementTree import Element, tostring

from fastapi import Response

from ivr.telephony.stack import refer_to
from ivr.telephony.stream.returning import CallResult


def response(*verbs: Element) -> Response:
    document = tostring(_element("Response", *verbs), "utf-8", xml_declaration=True)
    return Response(document, media_type="text/xml")


def connect(stream_address: str, token: str) -> Element:
    """The token is a parameter, since Twilio drops the query of a stream's address."""
    parameter = _element("Parameter", name="token", value=token)
    return _element("Connect", _element("Stream", parameter, url=stream_address))


def redirect(address: str, **facts: str) -> Element:
    """The facts are added to the address's query."""
    parts = urlsplit(address)
    query = "&".join(filter(None, (parts.query, urlencode(facts))))
    return _element("Redirect", text=parts._replace(query=query).geturl(), method="POST")


def transfer(result: CallResult, afterwards: str) -> Element:
    """Twilio asks the address `afterwards` what to do when a dialled call is over or has failed."""
    scheme, _, place = result.target.partition(":")
    if scheme == "queue":
        return _element("Enqueue", text=place)
    if scheme == "tel":
        noun = _element("Number", text=place.partition(";")[0])
    else:
        uri = refer_to(result.target, result.outcome, result.reference).strip("<>")
        noun = _element("Sip", text=uri)
    return _element("Dial", noun, action=afterwards, method="POST")


def say(text: str, locale: str) -> list[Element]:
    """Nothing for a recorded prompt without text."""
    return [_element("Say", text=text, language=locale)] if text else []


def hang_up() -> Element:
    return _element("Hangup")


def _element(
    tag: str, /, *children: Element, text: str | None = None, **attributes: str
) -> Element:
    element = Element(tag, attributes)
    element.text = text
    element.extend(children)
    return element
