// Filters. They live in the page's address, so that a view can be bookmarked.

import { h } from "./dom.js";
import { field, link, select } from "./parts.js";
import { session } from "./session.js";

const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const PERIODS = {
  "24h": { title: "Last 24 hours", query: { hours: 24 } },
  "7d": { title: "Last 7 days", query: { days: 7 } },
  "30d": { title: "Last 30 days", query: { days: 30 } },
};

let applied = null; // The address that the filters themselves have just set.

/** Makes each filter show what the address says, unless the reader is still typing that. */
export function showFiltersInForce(page) {
  if (location.hash !== applied) page.querySelector("form.filters")?.reset();
  applied = null;
}

/** A change to any control applies them all, so what has been typed is never dropped. */
export function filters(page, ...controls) {
  function apply(event) {
    event.preventDefault();
    const given = [...new FormData(event.currentTarget)].map(([name, text]) => [name, text.trim()]);
    const query = Object.fromEntries(given);
    if (query.period !== "custom") query.since = query.until = "";
    location.hash = applied = link(page, query);
  }
  // The cross in a search box empties it without a `change` event.
  const oninput = (event) => event.target.type === "search" && !event.target.value && apply(event);
  const events = { onsubmit: apply, onchange: apply, oninput };
  return h("form.filters.controls", { role: "search", ...events }, controls);
}

export const textFilter = (query, name, title, placeholder = "Any") =>
  field(
    title,
    h("input", { type: "search", name, value: query[name], placeholder, maxlength: 64 }),
  );

/** A value in the address that is none of the options is shown all the same: it is in force. */
export function choiceFilter(query, name, title, options) {
  const chosen = query[name] ?? "";
  const isListed = !chosen || options.some(([value]) => value === chosen);
  return field(
    title,
    select(isListed ? options : [...options, [chosen, chosen]], chosen, { name }),
  );
}

export const dialogueOptions = () => session.dialogues.map(({ name }) => [name, name]);

export const dialogueFilter = (query) =>
  (session.dialogues.length > 1 || query.dialogue) &&
  choiceFilter(query, "dialogue", "Dialogue", [["", "All"], ...dialogueOptions()]);

/** The period in force, in the form that it has in an address. `usual` may be "", for any time. */
export function chosenPeriod({ period, since, until }, usual = "") {
  if (period === "custom" || since || until) {
    const readable = (text) => (Date.parse(text) ? localTime(new Date(text)) : "");
    return { period: "custom", since: readable(since), until: readable(until) };
  }
  return { period: Object.hasOwn(PERIODS, period) ? period : usual };
}

/** As a `datetime-local` input holds it. */
const localTime = (date) =>
  new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export function periodFilter(query, usual = "") {
  const chosen = chosenPeriod(query, usual);
  const options = [
    ...(usual ? [] : [["", "Any time"]]),
    ...Object.entries(PERIODS).map(([value, { title }]) => [value, title]),
    ["custom", "Custom"],
  ];
  const time = (name, title) =>
    field(title, h("input", { type: "datetime-local", name, value: chosen[name] }));
  return [
    choiceFilter(chosen, "period", "Period", options),
    chosen.period === "custom" && [time("since", "From"), time("until", "Until")],
  ];
}

/** The same period as the API takes it. */
export function periodQuery(query, usual = "") {
  const { period, since, until } = chosenPeriod(query, usual);
  const instant = (text) => text && new Date(text).toISOString();
  return { ...PERIODS[period]?.query, since: instant(since), until: instant(until), zone: ZONE };
}
