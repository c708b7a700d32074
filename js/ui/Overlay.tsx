import { place } from "../geometry/placement";
import type { ViewProps } from "./view";

/** What follows the pointer: the lasso, and a ring round the row under it, or else the one that is open. */
export function Overlay({ view }: ViewProps) {
  const scene = view.drawn.value?.scene;
  const { selection, visible, review } = view.store;
  const [only] = selection.value.length === 1 && visible.value?.[selection.value[0]] !== 0 ? selection.value : [];
  // The region that an audited row lies in would give the head's answer away.
  const isBlind = review.current.value?.purpose === "audit";
  const row = view.hovered.value ?? (isBlind ? null : (review.row.value ?? only ?? null));
  const [x, y] = scene && row !== null ? place(scene, row) : [Number.NaN, Number.NaN];
  return (
    <svg class="featviz-overlay" aria-hidden="true">
      {view.outline.value && <polygon class="featviz-lasso" points={view.outline.value.join(" ")} />}
      {!Number.isNaN(x) && <circle class="featviz-hovered" cx={x} cy={y} r={8.5} />}
    </svg>
  );
}
