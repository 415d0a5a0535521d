"""A walk through every route: one that changes or discloses stored data must leave an entry."""

import time

from ivr.store.voiceprints import Voiceprint
from ivr.web.scopes import Scope
from tests.web.hosting import PROFILE

# Each route, with the action of its entry, whether that names the account, and how to call it.
AUDITED = [
    ("GET /v1/audit", "view", False, {}),
    ("GET /v1/audit", "export", False, {"params": {"format": "csv"}}),
    ("GET /v1/calls", "view", False, {}),
    ("GET /v1/calls", "export", False, {"params": {"format": "csv"}}),
    ("GET /v1/calls/{id}", "view", True, {}),
    ("POST /v1/references/redeem", "redeem", True, {}),
    ("GET /v1/locks", "view", False, {}),
    ("GET /v1/locks/{account}", "view", True, {}),
    ("DELETE /v1/locks/{account}", "unlock", True, {}),
    ("GET /v1/voiceprints", "view", False, {}),
    ("GET /v1/voiceprints/{account}", "view", True, {}),
    (
        "PATCH /v1/voiceprints/{account}",
        "voiceprint_confirm",
        True,
        {"json": {"status": "confirmed"}},
    ),
    ("DELETE /v1/voiceprints/{account}", "voiceprint_delete", True, {}),
    ("GET /v1/profiles", "view", False, {}),
    ("GET /v1/profiles/{account}", "view", True, {}),
    ("PUT /v1/profiles/{account}", "edit", True, {"json": {"values": {**PROFILE, "zip": "02139"}}}),
    ("DELETE /v1/profiles/{account}", "erase", False, {}),
]
NO_STORED_DATA = {
    "GET /health",
    "GET /metrics",
    "GET /v1/token",
    "GET /v1/dialogues",
    "GET /v1/line/dialogues",
    "POST /v1/verify",
}
ONLY_TOTALS = {"GET /v1/statistics"}
# These carry a call, which has a record of its own.
CALLS = {
    "POST /v1/attempts",
    "POST /v1/attempts/{id}/answers",
    "DELETE /v1/attempts/{id}",
    "POST /v1/audiosocket/{uuid}",
    "GET /v1/audiosocket/{uuid}",
}


def test_every_route_is_walked_or_known_to_need_no_entry(site):
    paths = site.api.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert routes == {route for route, *_ in AUDITED} | NO_STORED_DATA | ONLY_TOTALS | CALLS


def test_each_route_leaves_an_entry_with_its_token_and_no_value(site):
    store, account, now = site.store, site.new_account(), time.time()
    call_id = site.succeed(account)["call_id"]
    store.voiceprints.record_consent(account, True, "form")
    store.voiceprints.put(account, Voiceprint(b"print", "old", False, now, now, now + 99))
    redemption = {"json": {"reference": store.references.issue(call_id)}}
    for number, (route, action, is_named, options) in enumerate(AUDITED):
        method, path = route.format(id=call_id, account=account).split()
        with site.client(store.tokens.create(f"walker {number}", list(Scope))) as client:
            options = redemption if action == "redeem" else options
            client.request(method, path, **options).raise_for_status()
        found = site.api.get("/v1/audit", params={"actor": f"walker {number}"})
        expected = (action, "api", account if is_named else None)
        items = found.json()["items"]
        assert expected in [(e["action"], e["via"], e["account"]) for e in items], route
        assert not [value for value in (*PROFILE.values(), "02139") if f'"{value}' in found.text]
    assert site.api.get("/v1/audit", params={"account": account}).json()["items"] == []
