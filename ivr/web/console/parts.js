// The pieces that several pages are made of.

import { h } from "./dom.js";
import { clock, label, moment } from "./format.js";
import { isLost, may, now, queryString } from "./session.js";
import { YES_OR_NO, turnGroup } from "./steps.js";

export const link = (page, query = {}) => `#/${page}${queryString(query)}`;

export const header = (title, about, ...controls) =>
  h("header.page-header", h("div", h("h1", title), h("p", about)), h("div.controls", controls));

export const card = (title, about, ...content) =>
  h(
    "section.card",
    { "data-key": title },
    h("header", h("h2", title), about && h("p", about)),
    content,
  );

export const empty = (...text) => h("p.empty", text);

export const warning = (...text) => h("p.notice.bad", { role: "alert" }, text);

/** `tone` is an outcome or a decision, each of which has its colour. */
export const badge = (tone, text = label(tone)) => h("span.badge", { "data-tone": tone }, text);

export const field = (name, control) =>
  h("label.field", { "data-key": name }, h("span", name), control);

export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => value && h("div", h("dt", name), h("dd", value))),
  );

/** With `keys`, each row stays the same element while others come and go. */
export const table = (headings, rows, keys = []) =>
  h(
    "div.scroll",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headings.map((heading) => h("th", { scope: "col" }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((cells, index) =>
          h(
            "tr",
            { "data-key": keys[index] },
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );

export const select = (options, chosen, properties) =>
  h(
    "select",
    properties,
    options.map(([value, text]) =>
      h("option", { value, "data-key": value, selected: value === chosen }, text),
    ),
  );

/** Leads to the fullest page on the account that the token may open. */
export function accountLink(account) {
  const page = may("unlock") ? "accounts" : may("calls") ? "calls" : "audit";
  return h("a", { href: link(page, { account }) }, h("bdi", account));
}

/** Without a connection, nobody can tell whether a call is still going on. */
export const outcomeBadge = ({ outcome }) => badge(outcome ?? (isLost() ? "unknown" : "live"));

/** A simulated call runs faster than the clock, so its turns may outlast its record. */
export function callLength({ started_at: start, ended_at: end, turns }) {
  const seconds = ((end ? new Date(end) : now()) - new Date(start)) / 1000;
  return clock(Math.max(seconds, turns.at(-1)?.at ?? 0));
}

export function turnResult({ field, decision, decoy }) {
  const said = YES_OR_NO.includes(field) && { accept: "said_yes", reject: "said_no" }[decision];
  return decoy ? "unknown_account" : said || decision;
}

export const turnTone = ({ field, decision, decoy }) =>
  decoy ? "other" : turnGroup(field, decision);

const caller = ({ display_name: name, number }) =>
  name || number
    ? h("div.caller", h("bdi", name || number), name && number && h("small", number))
    : h("span.faint", "Anonymous");

function turnMarks({ turns }) {
  const told = turns.map((turn) => `${label(turn.field)}: ${label(turnResult(turn))}`);
  return h(
    "span.marks",
    { role: "img", "aria-label": told.join(", ") || "No turns" },
    turns.map((turn, index) => h("i", { "data-tone": turnTone(turn), title: told[index] })),
  );
}

export const callTable = (calls) =>
  table(
    ["Started", "Caller", "Account", "Dialogue", "Turns", "Length", "Outcome"],
    calls.map((call) => [
      h("a", { href: link("call", { id: call.id }) }, moment(call.started_at)),
      caller(call),
      call.account ? accountLink(call.account) : h("span.faint", "–"),
      h("div.caller", call.dialogue, h("small", label(call.line))),
      turnMarks(call),
      callLength(call),
      outcomeBadge(call),
    ]),
    calls.map(({ id }) => id),
  );
