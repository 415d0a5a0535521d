// A dialogue as a diagram: the owner's way runs down, and the other endings branch off.

import { h, icon } from "../dom.js";
import * as filter from "../filters.js";
import { count, label, percent, plural, span, sum } from "../format.js";
import { badge, header, link, warning } from "../parts.js";
import { get, session } from "../session.js";
import { OFFERS, turnCounts } from "../steps.js";

const USUAL_PERIOD = "7d";

const VOICE = {
  report: "It is reported, and decides nothing.",
  require_both: "It must match too.",
  fused: "It must be heard. A good match saves questions, and a poor one adds some.",
};

const chosen = (query) =>
  query.name ? session.dialogues.find(({ name }) => name === query.name) : session.dialogues[0];

export const dialoguePage = () => ({
  seconds: 10,
  header: (query) =>
    header(
      "Dialogue",
      chosen(query) && `${chosen(query).name} · ${chosen(query).locale}`,
      filter.filters(
        "dialogue",
        (session.dialogues.length > 1 || !chosen(query)) &&
          filter.choiceFilter(query, "name", "Dialogue", filter.dialogueOptions()),
        filter.periodFilter(query, USUAL_PERIOD),
      ),
    ),
  load: (query) =>
    get("statistics", {
      dialogue: chosen(query)?.name,
      ...filter.periodQuery(query, USUAL_PERIOD),
    }),
  render(statistics, query) {
    const dialogue = chosen(query);
    if (!dialogue) return warning("This server runs no dialogue of that name.");
    const period = filter.chosenPeriod(query, USUAL_PERIOD);
    const callsLink = (more) => link("calls", { dialogue: dialogue.name, ...period, ...more });
    return [
      h("p.faint", `Ended calls that began ${span(statistics.since, statistics.until)}.`),
      diagram(dialogue, statistics, callsLink),
    ];
  },
});

function describePolicy({ policy: { rule, ask, need, order }, questions: all, code_field: code }) {
  const questions = all.filter(({ field }) => field !== code);
  const drawn = order === "random" ? "drawn for each account" : "in order";
  const asked =
    ask < questions.length ? `${ask} of ${questions.length} questions` : plural(ask, "question");
  const rules = {
    first_failure: "The first failure ends the call.",
    ask_all: "All are asked, and all must be right.",
    k_of_n: `${need} must be right.`,
    sequential: "It asks until the evidence is enough.",
  };
  return `${asked}, ${drawn}. ${rules[rule]}${code ? " Then comes a one-time code." : ""}`;
}

const quote = (words) => words && h("q", words);
const tags = (...items) =>
  h(
    "ul.tags",
    items.map((item) => item && h("li", item)),
  );
const box = (symbol, title, ...content) => h("div.box", h("h2", icon(symbol), title), content);
const stage = (node, ...branches) => h("li", h("div.spine", node), h("div.branches", branches));

function stepTags({ kind, length, speech, keys, tries, level }, ...more) {
  const format = length.length
    ? `${length.join(" or ")} ${kind === "digits" ? kind : "characters"}`
    : label(kind);
  return tags(
    format,
    speech && [icon("voice"), "Speech"],
    keys && [icon("keys"), "Keys"],
    `${tries} ${tries === 1 ? "try" : "tries"}`,
    level !== "standard" && label(level),
    ...more,
  );
}

/** Every step that the records hold is drawn once, whether or not the dialogue still has it. */
class Steps {
  constructor({ questions }) {
    this.left = new Map(questions.map((step) => [step.field, step]));
  }

  /** A step that only the records tell of. Null if no call took it. */
  recorded(field) {
    return this.left.has(field) ? this.box(field, label(field)) : null;
  }

  box(field, title, ...content) {
    const step = this.left.get(field);
    this.left.delete(field);
    return h(
      "li.box",
      { "data-key": field },
      h("h3", title, h("small", plural(step?.calls ?? 0, "call"))),
      content,
      step && h("p.figure", describeTurns(step)),
    );
  }
}

function describeTurns(step) {
  const { values, turns } = turnCounts(step);
  const went = OFFERS.includes(step.field) ? "answered" : "accepted";
  const rate = `${count(values.accept)} of ${plural(turns, "turn")} ${went}`;
  return [
    turns > 0 && `${rate} (${percent(values.accept, turns)})`,
    values.unknown_account > 0 && `${count(values.unknown_account)} for an unknown account`,
  ]
    .filter(Boolean)
    .join(" · ");
}

const group = (symbol, title, about, steps) =>
  h("div.box.group", h("h2", icon(symbol), title), about && h("p", about), h("ul.stack", steps));

function diagram(dialogue, statistics, callsLink) {
  const { policy, speaker, challenge, identify, parts } = dialogue;
  const steps = new Steps(statistics);

  function ending(outcome) {
    const { say, transfer } = dialogue.closings.find((each) => each.outcome === outcome) ?? {};
    const calls = plural(statistics.outcomes[outcome], "call");
    const reasons = statistics.reasons.filter((each) => each.outcome === outcome && each.reason);
    return h(
      "div.box.ending",
      { "data-tone": outcome },
      h("h2", badge(outcome), h("small", h("a", { href: callsLink({ outcome }) }, calls))),
      quote(say),
      outcome !== "verified" &&
        h(
          "p.figure",
          reasons.map((each) => `${label(each.reason)}: ${count(each.calls)}`).join(" · "),
        ),
      say && tags(transfer ? [icon("forward"), transfer] : "Hangs up"),
    );
  }

  function question(step, index) {
    const fixed = policy.order === "fixed";
    const title = `${fixed && index < policy.ask ? `${index + 1}. ` : ""}${label(step.field)}`;
    const isCode = step.field === dialogue.code_field;
    const spare = isCode ? "One-time code" : fixed && index >= policy.ask && "Spare";
    return steps.box(step.field, title, quote(step.prompt), stepTags(step, spare));
  }

  const branch = (cause, outcome) => h("div.branch", h("span.edge", cause), ending(outcome));
  const total = h("small", plural(sum(Object.values(statistics.outcomes)), "call"));
  const otherWays = [
    dialogue.header && `Header ${dialogue.header}`,
    dialogue.calling_number && "Calling number",
    dialogue.lookup && "Look-up by HTTP",
  ];
  const asking = (step, ...more) =>
    steps.box(step.field, label(step.field), quote(step.prompt), stepTags(step, ...more));
  const menu = dialogue.menus.length
    ? steps.box("menu", "Menu", dialogue.menus.map(quote))
    : steps.recorded("menu");
  const finding = [
    steps.recorded("this_number"),
    (parts.length ? parts : [identify]).map((step) => asking(step, ...otherWays)),
    steps.recorded("read_back"),
    dialogue.search.map((step) => asking(step, "Search")),
  ];
  const questions = dialogue.questions.map(question);
  const voice = speaker && [steps.recorded("challenge"), steps.recorded("consent")];
  const others = [...steps.left.keys()].map((field) => steps.recorded(field));
  const aboutVoice = `Where there is a voiceprint. ${VOICE[speaker]}`;
  const aboutChallenge = challenge ? ` It has a challenge of ${challenge} digits.` : "";
  return h(
    "ol.card.diagram",
    stage(
      box("phone", ["Greeting", total], quote(dialogue.greeting), tags(...dialogue.numbers)),
      branch("A fault, at any step", "error"),
    ),
    menu && stage(group("calls", "Menus", "Before the account, or after the outcome.", menu)),
    stage(
      group("person", "Find the account", "", finding),
      branch("Hangs up, at any step", "abandoned"),
      branch("Too many failures", "locked"),
    ),
    stage(
      group("dialogue", "Questions", describePolicy(dialogue), questions),
      branch("Wrong", "rejected"),
      branch("No answer, at any step", "inconclusive"),
    ),
    voice && stage(group("voice", "Compare the voice", aboutVoice + aboutChallenge, voice)),
    others.length > 0 && stage(group("flag", "Other steps in these calls", "", others)),
    stage(ending("verified")),
  );
}
