import { useComputed } from "@preact/signals";
import { distinctNames, formatShare } from "../../geometry/ticks";
import type { Classes, Codes } from "../../protocol";
import type { ViewProps } from "../view";

/** The precision and the recall of the second of two classes, on the rows that judge the model. */
export function Rates({ view: { store } }: ViewProps) {
  const { names } = store.rows.labels as Classes;
  const [found, alarms, missed] = useComputed(() => {
    const [{ codes }, predicted, { rows }] = [
      store.rows.labels as Classes,
      store.predicted.value as Codes,
      store.judges.value,
    ];
    let [both, called, labelled] = [0, 0, 0];
    for (let row = 0; row < rows.length; row++) {
      both += rows[row] & +(codes[row] === 1 && predicted[row] === 1);
      called += rows[row] & +(predicted[row] === 1);
      labelled += rows[row] & +(codes[row] === 1);
    }
    return [both, called - both, labelled - both];
  }).value;
  const share = (others: number) => (found + others ? formatShare(found / (found + others)) : "none");
  return (
    <p class="featviz-scores">
      <bdi title={names[1]}>{distinctNames(names)[1]}:</bdi>
      <span>
        precision <b>{share(alarms)}</b>
      </span>
      <span>
        recall <b>{share(missed)}</b>
      </span>
    </p>
  );
}
