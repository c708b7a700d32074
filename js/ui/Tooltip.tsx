import { place } from "../geometry/placement";
import { formatNumber, formatShare } from "../geometry/ticks";
import { predictedValues, probabilityOf } from "../state/outcomes";
import type { Store } from "../state/store";
import { Fields, Preview } from "./Preview";
import type { ViewProps } from "./view";

export function Tooltip({ view }: ViewProps) {
  const scene = view.drawn.value?.scene;
  const row = view.hovered.value;
  if (!scene || row === null) return null;
  const [x, y] = place(scene, row);
  if (!(x >= 0 && x <= scene.width && y >= 0 && y <= scene.height)) return null;
  const style = {
    maxWidth: `${Math.min(260, Math.max(x, scene.width - x) - 14)}px`,
    [x < scene.width / 2 ? "left" : "right"]: `${Math.min(x, scene.width - x) + 14}px`,
    // Slides with the point, so that however tall it is, it stays beside the plot.
    top: `${y}px`,
    transform: `translateY(${(-100 * y) / scene.height}%)`,
  };
  return (
    <div class="featviz-tooltip" role="tooltip" style={style}>
      <strong>Row {view.store.position(row)}</strong>
      {view.store.rows.heldOut?.[row] ? (
        <span class="featviz-tag">{row >= (view.store.rows.firstAdded ?? row + 1) ? "added" : "held out"}</span>
      ) : null}
      {view.store.wrong.value?.[row] ? <span class="featviz-tag featviz-bad">misclassified</span> : null}
      {view.store.edits.dropped.value?.[row] ? <span class="featviz-tag">dropped</span> : null}
      <Fields fields={fieldsOf(view.store, row)} />
      <Preview store={view.store} row={row} large />
    </div>
  );
}

export function fieldsOf(store: Store, row: number): [string, string][] {
  const { labels } = store.rows;
  const frame = store.frame.value;
  const fields: [string, string][] = [];
  const { before } = store.rows;
  const now = before ? "after" : store.layout.value.teaches ? "guess" : "prediction";
  if (labels.kind === "targets") {
    if (store.label) fields.push(["target", formatNumber(labels.values[row])]);
    if (before) fields.push(["before", formatNumber(before[row])]);
    return store.predicts.value ? [...fields, [now, formatNumber(predictedValues(frame)[row])]] : fields;
  }
  if (store.label) fields.push(["label", labels.names[labels.codes[row]] ?? "none"]);
  if (!store.predicts.value || store.review.current.value?.purpose === "audit") return fields;
  if (before) fields.push(["before", labels.names[before[row]] ?? "none"]);
  fields.push([now, labels.names[store.prediction.value.codes[row]]]);
  const probability = probabilityOf(frame, row);
  if (probability === null)
    return frame.predicted ? fields : [...fields, ["score", formatNumber(frame.columns[0][row])]];
  return [...fields, ["probability", formatShare(Math.min(probability, 0.9999))]];
}
