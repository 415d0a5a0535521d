// The accounts that are locked now, and one account's lock-out, profile and voiceprint.

import { h, icon } from "../dom.js";
import { filters, textFilter } from "../filters.js";
import { date, label, moment, plural } from "../format.js";
import { PAGE_SIZE, pager } from "../lists.js";
import * as parts from "../parts.js";
import { find, get, may, send } from "../session.js";

const { badge, card, empty, facts } = parts;

const LOCK_CAUSES = {
  calls: "too many calls in a row ended without being verified",
  answers: "too many answers were not accepted",
  again: "a call failed again after an earlier lock had run out",
};

const path = (resource, account) => `${resource}/${encodeURIComponent(account)}`;

export function accountsPage(view) {
  const actions = new Actions(view);
  let counted = true;
  return {
    // To see whether an account with no failures exists may take a request to the CRM.
    get seconds() {
      return counted ? 5 : 15;
    },
    header: (query) =>
      parts.header(
        "Accounts",
        "Lock-outs and voiceprints. Stored answers are never shown.",
        filters(
          "accounts",
          textFilter(query, "account", "Account", ""),
          h("button.primary", "Look up"),
        ),
      ),
    async load({ account, cursor }) {
      const found = await (account
        ? loadAccount(account)
        : get("locks", { cursor, limit: PAGE_SIZE }));
      counted = !account || found.lock.counted;
      return found;
    },
    render(found, query) {
      if (query.account) return oneAccount(found, actions);
      actions.forget();
      return lockedNow(found, query);
    },
  };
}

async function loadAccount(typed) {
  const lock = await get(path("locks", typed)).catch((error) => {
    if (![404, 422].includes(error.status)) throw error;
    return { account: typed, exists: false };
  });
  if (lock.exists === false) return { lock };
  const { account } = lock;
  const [profile, print, calls] = await Promise.all([
    may("profiles") && find(path("profiles", account)),
    may("voiceprints") && find(path("voiceprints", account)),
    may("calls") && get("calls", { account, limit: 10 }),
  ]);
  return { lock, profile, print, calls };
}

function lockedNow({ items, next }, query) {
  const row = (lock) => [
    lock.account ? parts.accountLink(lock.account) : h("span.faint", "Not on record"),
    moment(lock.locked_until),
    label(LOCK_CAUSES[lock.cause]),
  ];
  const keys = items.map(({ account }) => account);
  return card(
    "Locked now",
    "The longest lock first. Numbers that are no account lock too, and are not listed.",
    items.length
      ? parts.table(["Account", "Until", "Why"], items.map(row), keys)
      : empty("No account is locked."),
    pager("accounts", query, next, ["First", "More"]),
  );
}

/** Buttons that change an account, and the message about the last one, for as long as it is true. */
class Actions {
  #last = null;

  constructor(view) {
    this.view = view;
  }

  /** `holds(found)` says whether `done` is still true of the account. */
  button(text, { question, request, done, holds }) {
    const onclick = async () => {
      if (!confirm(question)) return;
      const { account } = this.view.query;
      const failure = await send(...request).then(
        () => null,
        (error) => `That may not have worked. ${error.message}`,
      );
      this.forget();
      await this.view.refresh();
      this.#last = failure
        ? { account, text: failure, failed: true, holds: (found) => !holds(found) }
        : { account, text: done, holds };
      this.view.draw();
      document.querySelector("[data-key=message]")?.focus();
    };
    return h("button", { onclick }, text);
  }

  message(found) {
    if (this.#last?.account !== this.view.query.account || !this.#last.holds(found)) this.forget();
    if (!this.#last) return null;
    const properties = { role: "status", tabindex: -1, "data-key": "message" };
    return h(this.#last.failed ? "p.notice.bad" : "p.notice", properties, this.#last.text);
  }

  forget() {
    this.#last = null;
  }
}

function oneAccount(found, actions) {
  const { lock, profile, print, calls } = found;
  if (lock.exists === false) {
    actions.forget();
    return parts.warning(
      "There is no such account: ",
      h("bdi", lock.account),
      ". Check the number.",
    );
  }
  return [
    actions.message(found),
    lock.exists === null &&
      parts.warning("The look-up did not answer, so it is not known whether this account exists."),
    h("h2.subject", icon(lock.locked ? "lock" : "unlock"), h("bdi", lock.account)),
    h(
      "div.split",
      (lock.exists || lock.counted) && lockCard(lock, actions),
      may("profiles") && profileCard(profile),
      may("voiceprints") && voiceprintCard(lock.account, print, actions),
    ),
    calls &&
      card(
        "Recent calls",
        "",
        calls.items.length ? parts.callTable(calls.items) : empty("None on record."),
      ),
  ];
}

function lockSentence(lock) {
  if (lock.locked)
    return `It is locked until ${moment(lock.locked_until)}, because ${LOCK_CAUSES[lock.cause]}.`;
  if (!lock.calls_left || !lock.answers_left)
    return "Its lock has run out. One more failed call locks it again, for twice as long.";
  const calls = plural(lock.calls_left, "failed call");
  return `It locks after ${calls} or ${plural(lock.answers_left, "failed answer")} more.`;
}

function lockCard(lock, actions) {
  const clear = {
    question: "Give this account all its tries back? Do so only once you know who is asking.",
    request: ["DELETE", path("locks", lock.account)],
    done: lock.locked ? "The account is unlocked." : "The account has all its tries back.",
    holds: (found) => !found.lock.counted,
  };
  return card(
    "Lock-out",
    "",
    h("div", lock.locked ? badge("locked") : badge("verified", "Not locked")),
    h("p", lockSentence(lock)),
    lock.counted &&
      h("div.controls", actions.button(lock.locked ? "Unlock" : "Clear the count", clear)),
  );
}

const profileCard = (profile) =>
  card(
    "Profile",
    "",
    profile
      ? facts(profile.fields.map((name) => [label(name), h("span.faint", "On file")]))
      : empty("No profile is stored under this account."),
  );

function voiceprintCard(account, print, actions) {
  if (!print)
    return card("Voiceprint", "", empty("None. One is made only with the caller's consent."));
  const address = path("voiceprints", account);
  const tone = print.status === "confirmed" ? "verified" : "inconclusive";
  return card(
    "Voiceprint",
    "",
    facts([
      ["Status", badge(tone, label(print.status))],
      ["Made", moment(print.created_at)],
      ["Expires", date(print.expires_at)],
    ]),
    h(
      "div.controls",
      ["provisional", "disputed"].includes(print.status) &&
        actions.button("Confirm", {
          question: "Vouch that this print is the owner's?",
          request: ["PATCH", address, { body: { status: "confirmed" } }],
          done: "The voiceprint is confirmed.",
          holds: (found) => found.print?.status === "confirmed",
        }),
      actions.button("Delete", {
        question: "Delete the voiceprint and its consent?",
        request: ["DELETE", address],
        done: "The voiceprint is deleted.",
        holds: (found) => !found.print,
      }),
    ),
  );
}
