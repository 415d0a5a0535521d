// The audit log: who changed or saw what, and when.

import { h } from "../dom.js";
import { choiceFilter, filters, periodFilter, periodQuery, textFilter } from "../filters.js";
import { label, moment } from "../format.js";
import { Download, PAGE_SIZE, pager } from "../lists.js";
import { accountLink, card, empty, header, table } from "../parts.js";
import { get } from "../session.js";

function apiQuery(query) {
  const { account, actor, action } = query;
  return { account, actor, action, ...periodQuery(query) };
}

export function auditPage(view) {
  const download = new Download(view, "audit", apiQuery);
  let actions = [];
  return {
    seconds: 5,
    header: (query) => [
      header("Audit log", "Who changed or saw what. No stored value is in it.", download.button()),
      filters(
        "audit",
        textFilter(query, "account", "Account"),
        textFilter(query, "actor", "Who", "Anyone"),
        choiceFilter(query, "action", "Action", [["", "All"], ...actions]),
        periodFilter(query),
      ),
      download.fault(),
    ],
    async load(query) {
      const page = await get("audit", {
        ...apiQuery(query),
        cursor: query.cursor,
        limit: PAGE_SIZE,
      });
      actions = page.actions.map((action) => [action, label(action)]);
      return page;
    },
    render: ({ items, next }, query) =>
      card(
        "Entries",
        "",
        items.length ? entryTable(items) : empty("No entries match."),
        pager("audit", query, next),
      ),
  };
}

function describe([name, value]) {
  if (name === "changed") return value ? null : "Nothing changed";
  if (name === "what") return label(value);
  if (typeof value === "boolean") return `${label(name)}: ${value ? "yes" : "no"}`;
  return `${label(name)}: ${[value].flat().join(", ")}`;
}

const entryTable = (entries) =>
  table(
    ["When", "Who", "Through", "Action", "Account", "Details"],
    entries.map((entry) => [
      moment(entry.at),
      h("bdi", entry.actor),
      label(entry.via),
      h("strong", label(entry.action)),
      entry.account ? accountLink(entry.account) : h("span.faint", "–"),
      h(
        "bdi.faint.wrapping",
        Object.entries(entry.details).map(describe).filter(Boolean).join(" · "),
      ),
    ]),
    entries.map(({ serial }) => serial),
  );
