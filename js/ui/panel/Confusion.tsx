import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { distinctNames, formatBrief, formatCount, formatRows } from "../../geometry/ticks";
import type { Classes, Codes } from "../../protocol";
import { confusions, rowsOfCell } from "../../state/confusion";
import { describeJudges } from "../../state/judging";
import { combineFor } from "../gestures";
import type { ViewProps } from "../view";
import { Rates } from "./Rates";

const FEW = 5;
const WORST = 3;
const MOST_IN_MATRIX = 12;
const MOST_IN_LIST = 50;

/** The confusion matrix or, with many classes, its worst cells. A click selects a cell's rows and, off the map, opens its pair. */
export function Confusion({ view, isWhole = false }: ViewProps & { isWhole?: boolean }) {
  const { store } = view;
  const labels = store.rows.labels as Classes;
  const judges = store.judges.value;
  const predicted = useMemo(
    () => (store.predicted.value as Codes).map((code, row) => (judges.rows[row] ? code : labels.names.length)),
    [judges],
  );
  const about = <small class="featviz-about">Of {describeJudges(judges, formatCount)}.</small>;
  const counts = useMemo(() => confusions(labels, predicted), [labels, predicted]);
  const whole = useSignal(isWhole);
  const { names } = labels;
  const size = names.length;
  const codes = store.occurring.value;
  const mistakes = [...counts]
    .map(([cell, count]) => ({ label: Math.floor(cell / size), prediction: cell % size, count }))
    .filter(({ label, prediction }) => label !== prediction)
    .sort((a, b) => b.count - a.count);
  const choose = (label: number, prediction: number) => (event: MouseEvent) => {
    view.pick(rowsOfCell(labels, predicted, label, prediction), combineFor(event));
    // An older epoch has no frame for the pair, and its rows are the ones that were counted.
    const opensPair =
      labels.modelCount > 2 && label !== prediction && label < labels.modelCount && store.timeline.following.value;
    if (store.live && opensPair && !store.rows.boundary && !store.layout.value.isMap)
      store.setLayout({ mode: "pair", pair: [label, prediction].sort((a, b) => a - b) });
  };
  const short = distinctNames(names);
  const heading = (title: string) => (
    <div class="featviz-line">
      <h4>{title}</h4>
      {/* With a kernel, the report has them all. */}
      {!store.live && codes.length > FEW && mistakes.length > 0 && (
        <button
          type="button"
          class="featviz-link"
          onClick={() => {
            whole.value = !whole.value;
          }}
        >
          {whole.value ? "Show fewer" : "Show all"}
        </button>
      )}
    </div>
  );

  if (codes.length > (whole.value ? MOST_IN_MATRIX : FEW)) {
    return (
      <div>
        {heading(mistakes.length ? "Worst confusions" : "No row is misclassified.")}
        <div class="featviz-list">
          {mistakes.slice(0, whole.value ? MOST_IN_LIST : WORST).map(({ label, prediction, count }) => (
            <button
              key={`${label} ${prediction}`}
              type="button"
              class="featviz-mistake"
              title={`${names[label]} predicted as ${names[prediction]}`}
              onClick={choose(label, prediction)}
            >
              <span>
                <bdi>{short[label]}</bdi> <i class="featviz-hint">taken for</i> <bdi>{short[prediction]}</bdi>
              </span>
              <b>{formatRows(count)}</b>
            </button>
          ))}
        </div>
        {about}
      </div>
    );
  }
  const countOf = (label: number, prediction: number) => counts.get(label * size + prediction) ?? 0;
  return (
    <div>
      {heading("Labels down, predictions across")}
      <div
        class="featviz-matrix"
        style={{ gridTemplateColumns: `fit-content(64px) repeat(${codes.length}, minmax(0, 1fr))` }}
      >
        {[-1, ...codes].map((code) => (
          <small key={code} title={names[code]} dir="auto">
            {short[code]}
          </small>
        ))}
        {codes.map((label) => [
          <small key={label} title={names[label]} dir="auto">
            {short[label]}
          </small>,
          ...codes.map((prediction) => {
            const count = countOf(label, prediction);
            const [ink, share] =
              label === prediction ? ["good", 16] : ["bad", 10 + (34 * count) / (mistakes[0]?.count ?? 1)];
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
                {count ? (codes.length > FEW ? formatBrief : formatCount)(count) : ""}
              </button>
            );
          }),
        ])}
      </div>
      {labels.modelCount === 2 && <Rates view={view} />}
      {about}
    </div>
  );
}
