// The one place that knows whether the server can be reached, and who is signed in.
// Addresses are relative, so a proxy may add a prefix.

const CHECK_SECONDS = 2;
const PATIENCE_SECONDS = 8;
const INVALID_TOKEN = "Your token is not valid any more. It may have been revoked.";

export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Sends a `change` event whenever one of its fields changes. */
export const session = Object.assign(new EventTarget(), {
  server: "connecting", // Or "ready", "not_ready" or "lost".
  secret: sessionStorage.getItem("token"),
  token: null, // Its name and scopes, once the server has confirmed it.
  signedOutBecause: "",
  dialogues: [], // Their outlines, for a token with the scope `calls`.
  callable: [], // Their names and examples, for a token with the scope `line`.
});

let lastContact = Date.now();

export const may = (scope) => session.token?.scopes.includes(scope) ?? false;
export const isLost = () => session.server === "lost";

/** The latest moment that the console knows anything about. */
export const now = () => (isLost() ? lastContact : Date.now());

function update(fields) {
  const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(session[name]);
  if (!Object.entries(fields).some(differs)) return;
  Object.assign(session, fields).dispatchEvent(new Event("change"));
}

export function signIn(secret) {
  sessionStorage.setItem("token", secret);
  update({ secret, token: null, signedOutBecause: "" });
  check();
}

export function signOut(because = "") {
  sessionStorage.removeItem("token");
  update({ secret: null, token: null, signedOutBecause: because });
}

export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

const isProblem = (response) => response.headers.get("Content-Type") === "application/problem+json";

/** A response from the server itself. Silence and a proxy's error page both raise status 0. */
async function reach(address, options = {}) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_SECONDS * 1000);
  const response = await fetch(address, { ...options, signal: patience.signal }).catch(() => null);
  clearTimeout(timer);
  if (!response || (response.status >= 500 && !isProblem(response)))
    throw new Problem(0, "The server did not answer.");
  return response;
}

export async function send(method, path, { query = {}, body, secret = session.secret } = {}) {
  const response = await reach(`v1/${path}${queryString(query)}`, {
    method,
    headers: { Authorization: `Bearer ${secret}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
  if (response.ok) return response;
  if (response.status === 401 && secret === session.secret) signOut(INVALID_TOKEN);
  const { detail } = isProblem(response) ? await response.json() : {};
  throw new Problem(response.status, detail ?? `The server said ${response.status}.`);
}

export const get = async (path, query) => (await send("GET", path, { query })).json();

/** Null if it does not exist. */
export const find = (path) =>
  get(path).catch((error) => (error.status === 404 ? null : Promise.reject(error)));

let timer;
let latestCheck = 0;

/** Asks how the server is and whether the token still holds, now and then every few seconds. */
export async function check() {
  clearTimeout(timer);
  const thisCheck = ++latestCheck;
  const found = {};
  try {
    found.server = (await reach("health")).ok ? "ready" : "not_ready";
    lastContact = Date.now();
    if (session.secret) Object.assign(found, await readToken());
  } catch (error) {
    if (!error.status) found.server = "lost";
  }
  if (thisCheck !== latestCheck) return;
  update(session.secret ? found : { server: found.server });
  timer = setTimeout(check, CHECK_SECONDS * 1000);
}

async function readToken() {
  const token = await get("token");
  // A server that was away may have come back with other dialogues.
  if (session.token && !isLost()) return { token };
  const list = (scope, path) => (token.scopes.includes(scope) ? get(path) : []);
  return {
    token,
    dialogues: await list("calls", "dialogues"),
    callable: await list("line", "line/dialogues"),
  };
}

addEventListener("online", check);
addEventListener("offline", check);
