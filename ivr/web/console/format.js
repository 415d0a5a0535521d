// Numbers, times and the API's identifiers, as people read them.

export const OUTCOMES = ["verified", "rejected", "inconclusive", "locked", "abandoned", "error"];

const NAMES = {
  accept: "Accepted",
  reject: "Wrong",
  unsure: "Unclear",
  dont_know: "Did not know",
  repeat: "Asked to repeat",
  help: "Asked for help",
  agent: "Asked for an agent",
  this_number: "Calling number",
  read_back: "Read-back",
  hold_on: "Asked to wait",
  backchannel: "Made a listening noise",
  send_again: "Asked for the code again",
  unknown_account: "Unknown account",
  sip: "SIP",
  audiosocket: "AudioSocket",
  api: "API",
  cli: "Command line",
  http: "API",
  pin: "PIN",
};

export function label(name) {
  if (Object.hasOwn(NAMES, name)) return NAMES[name];
  return name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
export const count = (number) => number.toLocaleString();
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function percent(part, whole) {
  if (!whole) return "–";
  return (part / whole).toLocaleString(undefined, { style: "percent", minimumFractionDigits: 1 });
}

export function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** toLocaleDateString would make a new formatter for each of a month's hours, which is slow. */
function writing(options) {
  const formatter = new Intl.DateTimeFormat(undefined, options);
  return (time) => formatter.format(new Date(time));
}

export const day = writing({ month: "short", day: "numeric" });
export const date = writing({ dateStyle: "medium" });
export const hour = writing({ timeStyle: "short" });
const timeOfDay = writing({ timeStyle: "medium" });

const isThisYear = (time) => new Date(time).getFullYear() === new Date().getFullYear();
const dayOrDate = (time) => (isThisYear(time) ? day : date)(time);

export const moment = (time) => `${dayOrDate(time)}, ${timeOfDay(time)}`;
export const span = (start, end) =>
  `from ${dayOrDate(start)}, ${hour(start)} to ${dayOrDate(end)}, ${hour(end)}`;
