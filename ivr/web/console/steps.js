// How the turns at one step of a call went, in the groups that the pages show.

import { sum } from "./format.js";

export const TURN_GROUPS = ["accept", "reject", "unsure", "silence", "other"];

/** These steps make an offer, so a no to them is no failure. */
export const OFFERS = ["this_number", "consent"];

/** At these steps `accept` is a yes, and `reject` a no. */
export const YES_OR_NO = [...OFFERS, "read_back"];

/** An account number that was understood has gone as well as an accepted answer. */
export function turnGroup(field, decision) {
  if (decision === "given" || (OFFERS.includes(field) && decision === "reject")) return "accept";
  return TURN_GROUPS.includes(decision) ? decision : "other";
}

/** Answers for an unknown account can never be right, so they say nothing about the question. */
export function turnCounts({ field, decisions: { unknown_account: unknown = 0, ...decisions } }) {
  const values = Object.fromEntries(TURN_GROUPS.map((group) => [group, 0]));
  for (const [decision, turns] of Object.entries(decisions))
    values[turnGroup(field, decision)] += turns;
  const turns = sum(Object.values(values));
  return {
    values: { ...values, unknown_account: unknown },
    turns,
    stumbles: turns - values.accept,
  };
}
