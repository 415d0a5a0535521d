// What the long lists have in common: links to older pages, and a download as CSV.

import { h, icon } from "./dom.js";
import { link, warning } from "./parts.js";
import { send } from "./session.js";

export const PAGE_SIZE = 25;

export function pager(page, query, next, words = ["Newest", "Older"]) {
  const turn = (text, cursor) =>
    h("a.button", { href: link(page, { ...query, cursor }), "data-key": text }, text);
  const links = [query.cursor && turn(words[0], ""), next && turn(words[1], next)];
  return (query.cursor || next) && h("div.controls.pager", links);
}

/** A button that saves all the rows of `path` which match the filters in force. */
export class Download {
  #busy = false;
  #fault = "";

  constructor(view, path, apiQuery) {
    Object.assign(this, { view, path, apiQuery });
  }

  button() {
    const properties = { type: "button", "aria-busy": this.#busy, onclick: () => this.#save() };
    return h("button", properties, icon("download"), this.#busy ? "Exporting…" : "Export CSV");
  }

  fault() {
    return this.#fault && warning(`The export failed. ${this.#fault}`);
  }

  async #save() {
    if (this.#busy) return;
    this.#show(true, "");
    try {
      const query = { ...this.apiQuery(this.view.query), format: "csv" };
      const href = URL.createObjectURL(await (await send("GET", this.path, { query })).blob());
      h("a", { href, download: `${this.path}.csv` }).click();
      URL.revokeObjectURL(href);
      this.#show(false, "");
    } catch (error) {
      this.#show(false, error.status === 422 ? "Check the filters." : error.message);
    }
  }

  #show(busy, fault) {
    [this.#busy, this.#fault] = [busy, fault];
    this.view.draw();
  }
}
