// How calls end, why callers fail, and how quickly the hotline replies.

import { columnChart, figures, ring } from "../charts.js";
import { h } from "../dom.js";
import { causes, levels, reasons, stumbles } from "../failures.js";
import { chosenPeriod, dialogueFilter, filters, periodFilter, periodQuery } from "../filters.js";
import { OUTCOMES, count, day, hour, label, percent, plural, span, sum } from "../format.js";
import { card, empty, header, link } from "../parts.js";
import { get, isLost, may } from "../session.js";

const USUAL_PERIOD = "24h";

export const overviewPage = () => ({
  seconds: 5,
  header: (query) =>
    header(
      "Overview",
      "How callers fare on the hotline.",
      filters("overview", dialogueFilter(query), periodFilter(query, USUAL_PERIOD)),
    ),
  load: (query) =>
    get("statistics", { dialogue: query.dialogue, ...periodQuery(query, USUAL_PERIOD) }),
  render(statistics, query) {
    const { dialogue } = query;
    const callsLink = (more) =>
      link("calls", { dialogue, ...chosenPeriod(query, USUAL_PERIOD), ...more });
    const unsent = statistics.unsent_webhooks;
    return [
      unsent > 0 && h("p.notice", `Not yet taken by the receiver: ${plural(unsent, "webhook")}.`),
      tiles(statistics, dialogue),
      sum(Object.values(statistics.outcomes))
        ? [
            h("div.split.wide-left", overTime(statistics), outcomes(statistics, callsLink)),
            h("div.split", reasons(statistics, callsLink), stumbles(statistics)),
            h("div.split.wide-left", causes(statistics), delays(statistics)),
            levels(statistics),
          ]
        : card("No calls in this period", "", empty("The charts fill as calls end. ", firstCall())),
    ];
  },
});

const firstCall = () => may("line") && h("a", { href: link("phone") }, "Place a test call.");

function tiles({ outcomes, live, median_delay: median, p95_delay: p95, delays }, dialogue) {
  const calls = sum(Object.values(outcomes));
  const tile = (name, value, about) =>
    h("div.card.tile", h("h2", name), h("strong", value), h("p", about));
  const list = h("a", { href: link("calls", { dialogue }) }, "Open the list");
  return h(
    "div.tiles",
    tile("Calls", count(calls), `${count(outcomes.abandoned)} abandoned`),
    tile(
      "Verified",
      percent(outcomes.verified, calls),
      `${count(outcomes.verified)} of ${plural(calls, "call")}`,
    ),
    tile(
      "Median reply",
      median ? delayBand(delays, median) : "–",
      p95 ? `95%: ${delayBand(delays, p95)}` : "No spoken answers",
    ),
    isLost()
      ? tile("In progress", "–", "Not known")
      : tile("Live now", count(live), live ? list : "No call in progress"),
  );
}

/** The last band has no upper end. */
const delayBand = (bands, bound) =>
  bound === bands.at(-1).up_to ? `> ${bands.at(-2).up_to} s` : `≤ ${bound} s`;

function overTime({ periods, period_unit: unit, since, until }) {
  const every = Math.ceil(periods.length / 8);
  const columns = periods.map(({ start, end, whole, outcomes: values }, index) => {
    const times = `${hour(start)} to ${hour(end)}`;
    const name = unit === "day" && whole ? day(start) : `${day(start)}, ${times}`;
    const isTicked = (periods.length - 1 - index) % every === 0 && (whole || index > 0);
    return {
      name: whole ? name : `${name} (part)`,
      tick: (isTicked || (unit === "day" && every === 1)) && (unit === "day" ? day : hour)(start),
      partial: !whole,
      values,
    };
  });
  return card(
    "Calls over time",
    `By the ${unit}, ${span(since, until)}. A striped column covers only part of its ${unit}.`,
    columnChart("Calls over time", OUTCOMES, columns),
    figures("Began", OUTCOMES, columns),
  );
}

function outcomes({ outcomes: counts }, callsLink) {
  const calls = sum(Object.values(counts));
  const row = (outcome) =>
    h(
      "li",
      h("i", { "data-tone": outcome }),
      h("a", { href: callsLink({ outcome }) }, label(outcome)),
      h("span.faint", count(counts[outcome])),
      h("span", percent(counts[outcome], calls)),
    );
  const centre = [h("strong", count(calls)), h("small", calls === 1 ? "call" : "calls")];
  return card(
    "Outcomes",
    "The share of the calls that have ended.",
    h("div.outcomes", ring(OUTCOMES, counts, centre), h("ul", OUTCOMES.map(row))),
  );
}

function delays({ delays: bands }) {
  const last = Math.max(
    9,
    bands.findLastIndex(({ replies }) => replies),
  );
  const columns = bands.slice(0, last + 1).map(({ up_to: bound, replies }, index) => ({
    name: delayBand(bands, bound),
    tick: index === bands.length - 1 ? "more" : String(bound),
    values: { replies },
  }));
  return card(
    "Reply delay",
    "Seconds from the end of a spoken answer to the next prompt.",
    columnChart("Reply delay", ["replies"], columns),
    figures("Delay", ["replies"], columns),
  );
}
