import { useMemo } from "preact/hooks";
import { formatCount } from "../../geometry/ticks";
import type { Classes, Codes } from "../../protocol";
import { confusions, rowsOfCell } from "../../state/confusion";
import { combineFor } from "../gestures";
import type { TabProps } from "../view";

const MOST_IN_MATRIX = 12;
const MOST_IN_LIST = 50;

/** The confusion matrix or, with many classes, its worst cells. A click selects a cell's rows and, off the map, opens its pair. */
export function Confusion({ view: { store }, open }: TabProps) {
  const [labels, predicted] = [store.rows.labels as Classes, store.predicted.value as Codes];
  const counts = useMemo(
    () => (open ? confusions(labels, predicted) : new Map<number, number>()),
    [labels, predicted, open],
  );
  const { names } = labels;
  const size = names.length;
  const codes = store.occurring.value;
  const mistakes = [...counts]
    .map(([cell, count]) => ({ label: Math.floor(cell / size), prediction: cell % size, count }))
    .filter(({ label, prediction }) => label !== prediction)
    .sort((a, b) => b.count - a.count);
  const choose = (label: number, prediction: number) => (event: MouseEvent) => {
    store.select(rowsOfCell(labels, predicted, label, prediction), combineFor(event));
    if (store.live && label !== prediction && !store.rows.boundary && !store.layout.value.isMap)
      store.setLayout({ mode: "pair", pair: [label, prediction].sort((a, b) => a - b) });
  };

  if (codes.length > MOST_IN_MATRIX) {
    return (
      <div class="featviz-scroll featviz-list">
        <h4>{mistakes.length ? "Worst confusions: label → prediction" : "No row is misclassified."}</h4>
        {mistakes.slice(0, MOST_IN_LIST).map(({ label, prediction, count }) => (
          <button
            key={`${label} ${prediction}`}
            type="button"
            class="featviz-mistake"
            onClick={choose(label, prediction)}
          >
            <span>
              {names[label]} → {names[prediction]}
            </span>
            <b>{formatCount(count)}</b>
          </button>
        ))}
      </div>
    );
  }
  return (
    <div class="featviz-scroll">
      <h4>Label down, prediction across</h4>
      <div
        class="featviz-matrix"
        style={{ gridTemplateColumns: `fit-content(64px) repeat(${codes.length}, minmax(0, 1fr))` }}
      >
        {["", ...codes.map((code) => names[code])].map((name, k) => (
          <small key={k} title={name}>
            {name}
          </small>
        ))}
        {codes.map((label) => [
          <small key={label} title={names[label]}>
            {names[label]}
          </small>,
          ...codes.map((prediction) => {
            const count = counts.get(label * size + prediction) ?? 0;
            const [ink, share] =
              label === prediction ? ["good", 16] : ["bad", 12 + (48 * count) / (mistakes[0]?.count ?? 1)];
            const title = `${names[label]} predicted as ${names[prediction]}: ${formatCount(count)}`;
            return (
              <button
                key={`${label} ${prediction}`}
                type="button"
                title={title}
                aria-label={title}
                disabled={!count}
                style={count ? { background: `color-mix(in srgb, var(--${ink}) ${share}%, transparent)` } : undefined}
                onClick={choose(label, prediction)}
              >
                {count ? count.toLocaleString("en-US", { notation: "compact", maximumFractionDigits: 0 }) : ""}
              </button>
            );
          }),
        ])}
      </div>
    </div>
  );
}
