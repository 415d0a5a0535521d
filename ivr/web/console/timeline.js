// A call's turns and verdicts, in order. The record holds no answer, so none can be shown.

import { h, icon } from "./dom.js";
import { clock, label } from "./format.js";
import { badge, callLength, outcomeBadge, turnResult, turnTone } from "./parts.js";
import { isLost } from "./session.js";

const MODES = { voice: "Spoken", keys: "Keyed", none: "No answer" };

const entry = (at, tone, symbol, title, about, mark) =>
  h(
    "li",
    h("time", at),
    h("span.node", { "data-tone": tone }, icon(symbol)),
    h("div", h("strong", title), about && h("small", about)),
    mark,
  );

function turnEntry(turn) {
  const { at, field, mode, cause, reply_delay: delay } = turn;
  const about = [MODES[mode], cause && label(cause), delay && `reply after ${delay.toFixed(2)} s`];
  const mark = badge(turnTone(turn), label(turnResult(turn)));
  return entry(
    clock(at),
    turnTone(turn),
    mode,
    label(field),
    about.filter(Boolean).join(" · "),
    mark,
  );
}

export function timeline(call) {
  const { outcome, details } = call;
  return h(
    "ol.timeline",
    entry(clock(0), "given", "phone", "Call answered", `${label(call.line)} · ${call.dialogue}`),
    call.turns.map(turnEntry),
    outcome
      ? entry(
          callLength(call),
          outcome,
          "flag",
          "Outcome",
          label(details.reason ?? ""),
          badge(outcome),
        )
      : entry("", "live", "voice", isLost() ? "Not known" : "In progress", "", outcomeBadge(call)),
    details.transfer && entry("", "given", "forward", "Transfer", label(details.transfer)),
  );
}
