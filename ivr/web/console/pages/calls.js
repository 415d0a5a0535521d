// The list of live and past calls, and one call with its timeline.

import { h, icon } from "../dom.js";
import * as filter from "../filters.js";
import { OUTCOMES, label, moment } from "../format.js";
import { Download, PAGE_SIZE, pager } from "../lists.js";
import * as parts from "../parts.js";
import { get, isLost } from "../session.js";
import { timeline } from "../timeline.js";

const { callTable, card, empty, header, link, outcomeBadge } = parts;

function apiQuery(query) {
  const { account, dialogue, outcome, reason, external_id } = query;
  return { account, dialogue, outcome, reason, external_id, ...filter.periodQuery(query) };
}

export function callsPage(view) {
  const download = new Download(view, "calls", apiQuery);
  const outcomes = [["", "All"], ...OUTCOMES.map((each) => [each, label(each)])];
  const reasons = (reason) => [
    ["", "All"],
    [reason, label(reason)],
  ];
  return {
    seconds: 2,
    header: (query) => [
      header("Calls", "Every turn and its verdict. No answer or audio is kept.", download.button()),
      filter.filters(
        "calls",
        filter.textFilter(query, "account", "Account"),
        filter.textFilter(query, "external_id", "External id"),
        filter.dialogueFilter(query),
        filter.choiceFilter(query, "outcome", "Outcome", outcomes),
        query.reason && filter.choiceFilter(query, "reason", "Reason", reasons(query.reason)),
        filter.periodFilter(query),
      ),
      download.fault(),
    ],
    load(query) {
      const { outcome, reason, cursor } = query;
      const showsLive = !outcome && !reason && !cursor;
      return Promise.all([
        showsLive ? get("calls", { ...apiQuery(query), live: true }) : { items: [] },
        get("calls", { ...apiQuery(query), cursor, limit: PAGE_SIZE }),
      ]);
    },
    render([newest, { items, next }], query) {
      const past = items.filter((call) => call.outcome);
      const live = newest.items.filter(({ id }) => !past.some((call) => call.id === id));
      const title = isLost() ? "Not ended when last seen" : "Live now";
      return [
        live.length > 0 &&
          card(title, newest.next && `The newest ${live.length}.`, callTable(live)),
        card(
          "Past calls",
          "",
          past.length
            ? callTable(past)
            : empty(next ? "None of the newest calls has ended." : "No calls match."),
          pager("calls", query, next),
        ),
      ];
    },
  };
}

export const callPage = () => ({
  seconds: 1,
  header: ({ id }) =>
    header(
      "Call",
      h("code", id),
      h("a.button", { href: link("calls") }, icon("back"), "All calls"),
    ),
  load: ({ id }) => get(`calls/${encodeURIComponent(id || "-")}`),
  render: (call) =>
    h("div.split.wide-left.top", card("Timeline", "", timeline(call)), details(call)),
});

function details(call) {
  const proof = call.outcome !== "verified" && h("small", " not proven");
  return card(
    "Details",
    "",
    parts.facts([
      ["Outcome", outcomeBadge(call)],
      ...Object.entries(call.details).map(([name, value]) => [label(name), label(value)]),
      ["Account", call.account ? [parts.accountLink(call.account), proof] : "None found"],
      ["Caller", call.display_name && h("bdi", call.display_name)],
      ["Number", call.number],
      ["External id", call.external_id && h("bdi", call.external_id)],
      ["Dialogue", call.dialogue],
      ["Line", label(call.line)],
      ["Started", moment(call.started_at)],
      ["Length", parts.callLength(call)],
    ]),
  );
}
