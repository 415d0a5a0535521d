// Calls the hotline from the browser, with the microphone and a keypad.

import { h, icon } from "../dom.js";
import { label } from "../format.js";
import { Line, MicrophoneError } from "../line.js";
import { badge, card, empty, field, header, link, select, table, warning } from "../parts.js";
import { check, find, isLost, may, session } from "../session.js";
import { timeline } from "../timeline.js";

const KEYS = "123456789*0#";
const LETTERS = ["", "ABC", "DEF", "GHI", "JKL", "MNO", "PQRS", "TUV", "WXYZ", "AGAIN", "", "DONE"];
const DOUBLE_CLICK_MS = 500;

export function phonePage(view) {
  const phone = new Phone(view);
  const { signal } = view;
  addEventListener("keydown", (event) => phone.type(event), { signal });
  session.addEventListener("change", () => isLost() && phone.line?.close("lost"), { signal });
  signal.addEventListener("abort", () => phone.line?.close());
  return {
    seconds: 0.7,
    header: () =>
      header(
        "Test call",
        "A real call: it is listed with the others, and wrong answers count against the account.",
      ),
    // The record only accompanies the call, so the telephone works on without it.
    load: async () => phone.loadRecord().catch(() => null),
    render: (record) =>
      h(
        "div.phone-page",
        handset(phone),
        h("div.stack", callerCard(phone), exampleCard(phone), callCards(phone.call, record)),
      ),
  };
}

/** The telephone's state. Each change draws the page again. */
class Phone {
  line = null;
  call = null; // The latest: its `id`, `state`, `caption`, `keys`, `outcome` and `transfer`.
  fault = "";
  usesMicrophone = true;
  caller = { dialogue: session.callable[0]?.name, number: "", display_name: "" };
  #view;
  #lastToggle = -Infinity;

  constructor(view) {
    this.#view = view;
  }

  async loadRecord() {
    return this.call?.id && may("calls") ? find(`calls/${this.call.id}`) : null;
  }

  /** The second click of a double click must not undo the first. */
  toggle({ timeStamp, detail }) {
    if (detail > 1 || timeStamp - this.#lastToggle < DOUBLE_CLICK_MS) return;
    this.#lastToggle = timeStamp;
    return this.line ? this.line.close() : this.#dial();
  }

  press(key) {
    if (this.call?.state !== "answered") return;
    this.line.tell("key", { key });
    this.#change({ keys: this.call.keys + 1 });
  }

  type(event) {
    const isTyping = event.target.matches("input:not([type=checkbox]), select");
    const isShortcut = event.ctrlKey !== event.altKey || event.metaKey; // Both together are AltGr.
    if (this.line && !isTyping && !isShortcut && !event.repeat && [...KEYS].includes(event.key)) {
      event.preventDefault();
      this.press(event.key);
    }
  }

  switchMicrophone(input) {
    this.usesMicrophone = input.checked;
    this.line?.useMicrophone(input.checked).catch((error) => {
      this.usesMicrophone = input.checked = false;
      this.#warn(`No microphone (${error.message}).`);
    });
  }

  async #dial() {
    if (!isSecureContext)
      return this.#warn("Browsers allow calls only on localhost or over HTTPS.");
    this.fault = "";
    this.call = { state: "connecting", caption: "", keys: 0 };
    const line = (this.line = new Line({
      message: (message) => this.#hear(message),
      level: showLevel,
      closed: (cause) => this.#ended(cause),
    }));
    this.#view.draw();
    try {
      await line.open(this.caller, this.usesMicrophone);
    } catch (error) {
      if (line !== this.line) return;
      if (!(error instanceof MicrophoneError)) return line.close("lost");
      line.close();
      this.#warn(
        `No microphone (${error.message}). Allow it, or switch it off and use the keypad.`,
      );
    }
  }

  #hear(message) {
    if (message.type === "answered") this.#change({ state: "answered", id: message.call_id });
    if (message.type === "prompt") this.#change({ caption: message.text, keys: 0 });
    if (message.type === "ended") this.#change({ outcome: message.outcome });
    if (message.type === "error") this.#warn(message.detail);
    if (message.type === "transfer") {
      this.#change({ transfer: message });
      this.line.tell("transferred", { succeeded: true });
    }
  }

  #ended(cause) {
    this.line = null;
    if (cause === "lost" && !this.call.outcome && !this.fault) {
      this.fault = this.call.id
        ? "The connection to the server was lost, so the call has ended."
        : "The call was not placed: the server cannot be reached.";
      check();
    }
    if (document.activeElement.closest(".keypad")) document.querySelector(".dial").focus();
    showLevel(0);
    this.#change({ state: "ended", keys: 0 });
  }

  #change(facts) {
    Object.assign(this.call, facts);
    this.#view.draw();
  }

  #warn(text) {
    this.fault = text;
    this.#view.draw();
  }
}

/** Fifty times a second is too often to draw the page, so this sets one property. */
const showLevel = (level) =>
  document.body.style.setProperty("--level", Math.sqrt(Math.max(0, level)));

function stateBadge(call) {
  if (!call) return badge("given", isLost() ? "No connection" : "Ready");
  if (call.state === "connecting") return badge("given", "Connecting");
  if (call.state === "answered") return badge("live", "On the line");
  return call.outcome
    ? badge(call.outcome, `Ended: ${label(call.outcome)}`)
    : badge("given", "Ended");
}

function handset(phone) {
  const { call, line } = phone;
  const key = (name, index) =>
    h(
      "button",
      {
        "aria-label": name,
        disabled: call?.state !== "answered",
        onclick: () => phone.press(name),
      },
      name,
      h("small", LETTERS[index]),
    );
  const microphone = h("input", {
    type: "checkbox",
    role: "switch",
    checked: phone.usesMicrophone,
    onchange: ({ target }) => phone.switchMicrophone(target),
  });
  return h(
    "section.card.stack.handset",
    { "aria-label": "Telephone" },
    h(
      "div.screen",
      h("div.state", { role: "status" }, stateBadge(call)),
      h("p.caption", call?.caption ?? "Press Call, then speak or use the keypad."),
      h("p.pressed", { "aria-hidden": "true" }, "•".repeat(call?.keys ?? 0)), // Keys are answers too.
      h("div.meter", { "aria-hidden": "true" }),
    ),
    h("div.keypad", { role: "group", "aria-label": "Keypad" }, [...KEYS].map(key)),
    h(
      line ? "button.dial.up" : "button.dial",
      { "data-key": "dial", onclick: (event) => phone.toggle(event) },
      icon("phone"),
      line ? "Hang up" : "Call",
    ),
    h("label.switch", microphone, "Microphone"),
    phone.fault && warning(phone.fault),
  );
}

function callerCard({ caller }) {
  const keep = (name) => ({ oninput: ({ target }) => (caller[name] = target.value) });
  const optional = (name, more) => h("input", { placeholder: "Optional", ...keep(name), ...more });
  const names = session.callable.map(({ name }) => [name, name]);
  return card(
    "Call as",
    "What the phone network would say about the caller.",
    h(
      "div.controls",
      names.length > 1 && field("Dialogue", select(names, caller.dialogue, keep("dialogue"))),
      field("Calling number", optional("number", { type: "tel", maxlength: 64 })),
      field("Display name", optional("display_name", { maxlength: 200 })),
    ),
  );
}

/** Only `ivr demo --web` has an example. */
function exampleCard({ caller }) {
  const { example = [] } = session.callable.find(({ name }) => name === caller.dialogue) ?? {};
  const row = ({ field, say, keys }) => [label(field), h("q", say), keys && h("code", keys)];
  return (
    example.length > 0 &&
    card(
      "Try it",
      "The answers of an invented customer. Give a wrong one to be rejected.",
      h("div.narrow", table(["Question", "Say", "Or key"], example.map(row))),
    )
  );
}

function callCards(call, record) {
  const { target, reference } = call?.transfer ?? {};
  const about = `A phone would now go to ${target}, whose software redeems this reference once:`;
  const isThisCall = record && record.id === call?.id;
  const open = isThisCall && h("a", { href: link("call", { id: record.id }) }, "Open its record");
  return [
    target && card("Transfer", about, h("code", reference)),
    may("calls") &&
      card(
        "This call",
        isThisCall && record.outcome && open,
        isThisCall ? timeline(record) : empty("Its turns and verdicts will appear here."),
      ),
  ];
}
