// The overview's cards on why callers fail.

import { figures, legend, shareBar } from "./charts.js";
import { h } from "./dom.js";
import { count, label, percent, sum } from "./format.js";
import { badge, card, empty, table } from "./parts.js";
import { TURN_GROUPS, turnCounts } from "./steps.js";

const MOST_BARS = 7;
const CAUSES = ["noise", "too_quiet", "lost_audio", "cut_off", "incomplete", "other_talk"];
const LEVELS = ["lenient", "standard", "strict"];

export function reasons({ reasons: all, outcomes }, callsLink) {
  const total = sum(Object.values(outcomes));
  const row = ({ outcome, reason, calls }) => [
    reason ? h("a", { href: callsLink({ outcome, reason }) }, label(reason)) : "Not recorded",
    badge(outcome),
    count(calls),
    percent(calls, total),
  ];
  const failed = all.filter(({ outcome }) => outcome !== "verified");
  return card(
    "Why calls fail",
    "The calls that were not verified, and their share of all calls.",
    failed.length
      ? table(["Reason", "Outcome", "Calls", "Share"], failed.map(row))
      : empty("Every call was verified."),
  );
}

export function stumbles({ questions }) {
  const rows = questions
    .map((step) => ({ name: label(step.field), ...turnCounts(step) }))
    .sort((a, b) => b.stumbles - a.stumbles || b.turns - a.turns);
  const bar = ({ name, values, turns, stumbles }) =>
    h(
      "li",
      h("span", name),
      shareBar(name, TURN_GROUPS, values),
      h("span.faint", `${count(stumbles)} of ${count(turns)}`),
      h("strong", percent(stumbles, turns)),
    );
  const asked = rows.filter(({ turns }) => turns);
  return card(
    "Where callers stumble",
    "The turns that brought no accepted answer. Those for an unknown account are left out.",
    h("ul.stumbles", asked.slice(0, MOST_BARS).map(bar)),
    legend(TURN_GROUPS),
    figures("Step", [...TURN_GROUPS, "unknown_account"], rows),
  );
}

export function causes({ questions }) {
  const unclear = questions.filter(({ decisions }) => decisions.unsure);
  const row = ({ field, causes: found, decisions }) => {
    const counts = CAUSES.map((cause) => found[cause] ?? 0);
    const cell = (turns) => (turns ? count(turns) : h("span.faint", "0"));
    return [label(field), ...counts.map(cell), cell(decisions.unsure - sum(counts))];
  };
  unclear.sort((a, b) => b.decisions.unsure - a.decisions.unsure);
  return card(
    "Why answers were unclear",
    "Each cause follows from the audio alone.",
    unclear.length
      ? h("div.narrow", table(["Step", ...CAUSES.map(label), "Not known"], unclear.map(row)))
      : empty("No answer was unclear."),
  );
}

export function levels({ levels: counters }) {
  const row = ({ dialogue, field, level, answers, accepted_at: accepted }) => {
    const difference = (other) => {
      const more = accepted[other] - accepted[level];
      if (other === level) return h("span.faint", "In force");
      return more ? `${count(Math.abs(more))} ${more > 0 ? "more" : "fewer"}` : "The same";
    };
    const totals = [answers, accepted[level]].map(count);
    return [label(field), dialogue, ...totals, ...LEVELS.map(difference)];
  };
  const headings = ["Question", "Dialogue", "Answers", "Accepted", ...LEVELS.map(label)];
  return card(
    "What each level would have accepted",
    "Spoken answers, from owners and impostors alike, in the batches that closed in this period.",
    counters.length
      ? table(headings, counters.map(row))
      : empty("No batch has closed. One closes after 100 spoken answers to a question."),
  );
}
