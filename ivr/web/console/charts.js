// Bar charts in plain elements. A series is named by its tone, and each chart has its table.

import { h } from "./dom.js";
import { count, label, sum } from "./format.js";
import { table } from "./parts.js";

const GRID_LINES = 4;

/** The smallest round step for which the grid holds the tallest column. */
function gridStep(tallest) {
  const least = Math.max(1, tallest / GRID_LINES);
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= least) * power;
}

const total = (values) => sum(Object.values(values));

const segments = (tones, values) =>
  tones.map((tone) => values[tone] > 0 && h("i", { "data-tone": tone, "--part": values[tone] }));

const describe = (name, tones, values) =>
  [name, ...tones.filter((t) => values[t]).map((t) => `${label(t)}: ${count(values[t])}`)].join(
    "\n",
  );

export const legend = (tones) =>
  h(
    "ul.legend",
    tones.map((tone) => h("li", h("i", { "data-tone": tone }), label(tone))),
  );

/** `rows` are `{ name, values }`. */
export const figures = (title, tones, rows) =>
  h(
    "details.figures",
    h("summary", "Show as a table"),
    table(
      [title, ...tones.map(label)],
      rows.map(({ name, values }) => [name, ...tones.map((tone) => count(values[tone] ?? 0))]),
    ),
  );

/** Stacked columns. `columns` are `{ name, tick, partial, values }`. */
export function columnChart(title, tones, columns) {
  const step = gridStep(Math.max(0, ...columns.map(({ values }) => total(values))));
  const lines = Array.from({ length: GRID_LINES + 1 }, (_, line) => (GRID_LINES - line) * step);
  return h(
    "div.chart",
    { role: "img", "aria-label": `${title}. The figures follow as a table.` },
    h(
      "div.grid-lines",
      lines.map((value) => h("div", h("span", count(value)))),
    ),
    h(
      "div.columns",
      columns.map(({ name, tick, partial, values }) =>
        h(
          "div.column",
          { title: describe(name, tones, values), "data-partial": partial },
          h("div.pile", { "--share": total(values) / lines[0] }, segments(tones, values)),
          tick && h("span.tick", tick),
        ),
      ),
    ),
  );
}

/** One bar, split into the shares of its values. */
export const shareBar = (name, tones, values) =>
  h(
    "div.shares",
    { "aria-hidden": "true", title: describe(name, tones, values) },
    segments(tones, values),
  );

export function ring(tones, values, ...centre) {
  let reached = 0;
  const stops = tones.map((tone) => {
    const from = reached;
    reached += values[tone] / total(values);
    return `var(--${tone}) ${from}turn ${reached}turn`;
  });
  return h("div.ring", { "--stops": stops.join() }, h("div", centre));
}
