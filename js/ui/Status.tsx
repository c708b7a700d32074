/** How far the plot can be trusted, how good the model is, and what the plot waits for. */

import { formatCount, formatRows, formatShare } from "../geometry/ticks";
import { wilson } from "../state/intervals";
import { MAY_BE_TRAINING } from "../state/judging";
import type { Store } from "../state/store";
import type { ViewProps } from "./view";

const COARSE = "The background is right only to within a cell of its mesh. Each point has the model's own prediction.";

/** The frame's tag, unless its mesh was not drawn for the window in view. */
export function tagOf(store: Store): { text: string; exact: boolean; hint?: string } {
  const { tag, background } = store.frame.value;
  if (!tag || background.kind !== "mesh" || store.zoomMesh.sharp.value) return tag ?? { text: "Exact", exact: true };
  const side = formatCount(background.size - 1);
  return {
    text: `${tag.exact ? "Mesh" : `${tag.text} · mesh`} of ${side} × ${side} cells`,
    exact: false,
    hint: COARSE,
  };
}

export function Tag({ view: { store } }: ViewProps) {
  const { text, exact } = tagOf(store);
  // A map is never more than approximate, so that alone calls for no caution.
  const tone = exact ? " featviz-good" : store.layout.value.isMap ? "" : " featviz-caution";
  return <span class={`featviz-tag${tone}`}>{text}</span>;
}

/** The page has one name for each side of the split. */
export function nameScore(name: string): string {
  return name.replace(/^test /, "held-out ").replace(/^train /, "training ");
}

export function formatScore(name: string, value: number): string {
  return name.includes("R²") ? (value ?? Number.NEGATIVE_INFINITY).toFixed(3).replace("-", "−") : formatShare(value);
}

/** What a score with no side of the split in its name needs said beside it. */
export function caveatOf(name: string): string {
  return /^(train|test) /.test(name) ? "" : ` (${MAY_BE_TRAINING})`;
}

function intervalOf(share: number, count: number): string {
  const [low, high] = wilson(share, count).map((end) => Math.round(100 * end));
  return ` (${low}–${high}%, from ${formatRows(count)})`;
}

export function Scores({ view: { store } }: ViewProps) {
  const scores = store.scores.value;
  if (!scores.length) return null;
  return (
    <p class="featviz-scores">
      {scores.map(([name, value]) => (
        <span key={name}>
          {nameScore(name)} <b>{formatScore(name, value)}</b>
          <small>
            {name === "test accuracy" && store.rows.audited
              ? intervalOf(value, store.judges.value.count)
              : caveatOf(name)}
          </small>
        </span>
      ))}
    </p>
  );
}

/** Over the plot, while the kernel lays it out. */
export function Pending({ view: { store } }: ViewProps) {
  if (!store.pendingLayouts.value) return null;
  const progress = store.kernel.progress.value;
  return (
    <p class="featviz-pending">
      {progress?.task ?? "Waiting for the kernel"}…{progress && <progress value={progress.share} />}
    </p>
  );
}
