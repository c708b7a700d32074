import { distinctNames, formatNumber, formatShare } from "../../geometry/ticks";
import type { Codes } from "../../protocol";
import { rowsWithCode } from "../../state/colouring";
import { cellsOf } from "../../state/edits";
import { combineFor } from "../gestures";
import type { ViewProps } from "../view";
import { MoreBelow } from "./MoreBelow";

const SIGNIFICANT = 0.05;

/** In a diff: what the second model changed, in all and for each class. A click selects a class's rows. */
export function Changes({ view }: ViewProps) {
  const { store } = view;
  const { labels } = store.rows;
  const changes = store.changes.value;
  const format = labels.kind === "classes" ? formatShare : formatNumber;
  const names = labels.kind === "classes" ? labels.names : [];
  const short = distinctNames(names);
  const judgedOf = (code: number) =>
    rowsWithCode(cellsOf(labels) as Codes, code).filter((row) => store.judges.value.rows[row]);
  return (
    <div>
      {changes && (
        <>
          <p class="featviz-scores">
            <span>
              {names.length ? "accuracy" : "mean absolute error"} went from{" "}
              <b>
                {format(changes.before)} to {format(changes.after)}
              </b>
            </span>
            {changes.asGiven && (
              <span>
                as given <b>{changes.asGiven.map(format).join(" to ")}</b>
              </span>
            )}
          </p>
          <small class="featviz-about">Of {changes.scope}.</small>
          <p class="featviz-hint" title={names.length ? "McNemar's exact test" : "Wilcoxon's signed-rank test"}>
            {changes.chance < SIGNIFICANT ? "More than chance" : "No more than chance"} (p{" "}
            {changes.chance < 0.001 ? "< 0.001" : `= ${Number(changes.chance.toPrecision(2))}`})
            {store.edits.unheard.value && ", before the edits made here"}
          </p>
        </>
      )}
      {labels.kind === "classes" && changes && (
        <div class="featviz-list featviz-changes">
          {changes.classes.map(({ name, before, after }) => (
            <button
              key={name}
              type="button"
              class="featviz-mistake"
              title={`Select the rows labelled ${name}`}
              onClick={(event) => view.pick(judgedOf(names.indexOf(name)), combineFor(event))}
            >
              <bdi>{short[names.indexOf(name)]}</bdi>
              <span class={after < before ? "featviz-bad" : after > before ? "featviz-good" : "featviz-hint"}>
                {format(before)} to {format(after)}
              </span>
            </button>
          ))}
          <MoreBelow />
        </div>
      )}
    </div>
  );
}
