// Shows one page, and keeps it up to date without disturbing scroll, focus or typing.

import { h, patch } from "./dom.js";
import { showFiltersInForce } from "./filters.js";
import { label, moment } from "./format.js";
import { empty, link, warning } from "./parts.js";
import { check, isLost, now } from "./session.js";

/**
 * `page.open(view)` returns `{ header(query), load(query), render(data, query), seconds }`.
 * `header` and `render` build fresh elements each time, and only the differences reach the screen.
 */
export class View {
  #main;
  #parts;
  #data;
  #error;
  #timer;
  #latestLoad = 0;
  #leaving = new AbortController();

  constructor(main, page) {
    this.#main = main;
    this.page = page;
    this.signal = this.#leaving.signal;
    this.#parts = page.open(this);
    document.addEventListener("visibilitychange", () => this.refresh(), { signal: this.signal });
  }

  show(query) {
    this.query = query;
    this.#data = this.#error = undefined;
    this.draw();
    showFiltersInForce(this.#main);
    this.refresh();
  }

  async refresh() {
    clearTimeout(this.#timer);
    const thisLoad = ++this.#latestLoad;
    if (this.signal.aborted || (document.hidden && this.#data !== undefined)) return;
    const [data, error] = await this.#parts.load(this.query).then(
      (data) => [data],
      (error) => [error.status === 404 ? undefined : this.#data, error],
    );
    if (thisLoad !== this.#latestLoad || this.signal.aborted) return;
    [this.#data, this.#error] = [data, error];
    if (error && !error.status) check();
    this.draw();
    this.#timer = setTimeout(() => this.refresh(), this.#parts.seconds * 1000);
  }

  draw() {
    if (this.signal.aborted) return;
    const loaded = this.#data !== undefined;
    const waiting = !this.#error && !isLost() && empty("Loading…");
    patch(
      this.#main,
      this.#parts.header(this.query),
      this.#trouble(loaded),
      h(
        "div.stack",
        { "data-key": this.page.name, "data-stale": isLost() || Boolean(this.#error) },
        loaded ? this.#parts.render(this.#data, this.query) : waiting,
      ),
    );
  }

  close() {
    clearTimeout(this.#timer);
    this.#leaving.abort();
  }

  #trouble(loaded) {
    if (isLost())
      return warning(`The server cannot be reached. It last answered on ${moment(now())}.`);
    if (!this.#error) return null;
    const { status, message } = this.#error;
    if (status !== 422) return warning(message, loaded && " What is shown may be out of date.");
    const [, name] = message.match(/^query\.(\w+)/) ?? [];
    const what = name ? `The filter “${label(name)}”` : "A filter";
    const reset = h("a", { href: link(this.page.under ?? this.page.name) }, "Clear the filters.");
    return warning(`${what} has a value that cannot be used. `, reset);
  }
}
