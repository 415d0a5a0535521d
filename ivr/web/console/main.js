// Draws the sign-in form or the frame, and in the frame the page that the address names.

import { h, icon, patch } from "./dom.js";
import { accountsPage } from "./pages/accounts.js";
import { auditPage } from "./pages/audit.js";
import { callPage, callsPage } from "./pages/calls.js";
import { dialoguePage } from "./pages/dialogue.js";
import { overviewPage } from "./pages/overview.js";
import { phonePage } from "./pages/phone.js";
import { badge, empty, field, header, link, warning } from "./parts.js";
import { check, may, send, session, signIn, signOut } from "./session.js";
import { View } from "./view.js";

const PAGES = [
  { name: "overview", title: "Overview", symbol: "overview", scope: "calls", open: overviewPage },
  { name: "calls", title: "Calls", symbol: "calls", scope: "calls", open: callsPage },
  { name: "call", title: "Call", under: "calls", scope: "calls", open: callPage },
  { name: "dialogue", title: "Dialogue", symbol: "dialogue", scope: "calls", open: dialoguePage },
  { name: "accounts", title: "Accounts", symbol: "person", scope: "unlock", open: accountsPage },
  { name: "audit", title: "Audit log", symbol: "audit", scope: "audit", open: auditPage },
  { name: "phone", title: "Test call", symbol: "phone", scope: "line", open: phonePage },
];

const SERVER_BADGES = {
  connecting: ["given", "Connecting"],
  ready: ["verified", "Taking calls"],
  not_ready: ["rejected", "Refusing calls"],
  lost: ["rejected", "No connection"],
};

const skip = h("button.skip", { onclick: () => main.focus() }, "Skip to the content");
const aside = h("aside");
const main = h("main", { tabindex: -1 });
let view = null;
let signInFault = "";

const brand = () =>
  h(
    "div.brand",
    h("img", { src: "console/logo.svg", alt: "" }),
    h("span", "IVR ", h("span", "Console")),
  );

async function submitToken(event) {
  event.preventDefault();
  const secret = event.target.elements.token.value.replace(/[^!-~]/g, "");
  try {
    await send("GET", "token", { secret });
    signInFault = "";
    signIn(secret);
  } catch (error) {
    signInFault = error.status === 401 ? "That token is not valid." : error.message;
    draw();
  }
}

function signInForm() {
  const fault = signInFault || session.signedOutBecause;
  const input = { name: "token", type: "password", required: true, autocomplete: "off" };
  return h(
    "form.card.stack",
    { onsubmit: submitToken },
    brand(),
    h("h1", "Sign in"),
    field("API token", h("input", input)),
    fault && warning(fault),
    h("button.primary", "Sign in"),
    h("p.faint", "The server prints one on its first start. To make another:"),
    h("code", "ivr tokens create NAME --scope all"),
  );
}

/** The token has been given, and the server has not confirmed it yet. */
function waiting() {
  const faults = {
    lost: "The server cannot be reached. Trying again…",
    not_ready: "The server is not ready. Trying again…",
  };
  const fault = faults[session.server];
  return h("div.card", fault ? warning(fault) : empty("Connecting…"));
}

function sidebar() {
  const current = view.page.under ?? view.page.name;
  const entry = ({ name, symbol, title }) =>
    h("a", { href: link(name), "aria-current": name === current && "page" }, icon(symbol), title);
  const listed = PAGES.filter((page) => may(page.scope) && !page.under);
  return [
    brand(),
    h("nav", { "aria-label": "Pages" }, listed.map(entry)),
    h(
      "footer",
      h("span", { role: "status" }, badge(...SERVER_BADGES[session.server])),
      h("div", h("bdi", session.token.name), h("button", { onclick: () => signOut() }, "Sign out")),
    ),
  ];
}

/** A page that only says why there is nothing to show. */
const refusal = (name, title, text) => ({
  name,
  title,
  open: () => ({
    seconds: 3600,
    header: () => header(title, ""),
    load: async () => null,
    render: () => h("div.card", { role: "alert" }, empty(text)),
  }),
});

function pageNamed(name) {
  const isDemo = session.callable.some(({ example }) => example.length);
  const page =
    PAGES.find((each) => each.name === (name || (isDemo && "phone"))) ??
    PAGES.find((each) => may(each.scope));
  if (!page) {
    const scopes = [...new Set(PAGES.map(({ scope }) => scope))].join(", ");
    return refusal("", "Console", `The console needs a token with one of these scopes: ${scopes}.`);
  }
  const lacks = `This page needs a token with the scope “${page.scope}”, which yours does not have.`;
  return may(page.scope) ? page : refusal(page.name, page.title, lacks);
}

function route() {
  const [, name, search] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  const page = pageNamed(name);
  const isFirst = !view;
  if (page !== view?.page) {
    view?.close();
    patch(main);
    view = new View(main, page);
    scrollTo(0, 0);
  }
  view.show(Object.fromEntries(new URLSearchParams(search)));
  patch(aside, sidebar());
  document.title = `${page.title} · IVR console`;
  if (!isFirst && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
}

function draw() {
  if (!session.token) {
    view?.close();
    view = null;
    const content = session.secret ? waiting() : signInForm();
    patch(document.body, h("main.sign-in", content));
    if (document.activeElement === document.body) document.querySelector("input")?.focus();
  } else if (view) {
    patch(aside, sidebar());
    view.draw();
    view.refresh();
  } else {
    document.body.replaceChildren(skip, aside, main);
    route();
  }
}

/** The address that the server prints carries a token, which must not stay in the address bar. */
function takeTokenFromAddress() {
  const [, secret] = location.hash.match(/^#token=([\w-]+)$/) ?? [];
  if (secret) {
    history.replaceState(null, "", location.pathname);
    signIn(secret);
  }
  return secret;
}

session.addEventListener("change", draw);
addEventListener("hashchange", () => takeTokenFromAddress() || (session.token && route()));
if (!takeTokenFromAddress()) check();
draw();
