import { place } from "../geometry/placement";
import type { ViewProps } from "./view";

/** What follows the pointer: the lasso, and a ring round the row under it or under review. */
export function Overlay({ view }: ViewProps) {
  const scene = view.drawn.value?.scene;
  const row = view.hovered.value ?? view.queue.value?.rows[view.place.value] ?? null;
  const [x, y] = scene && row !== null ? place(scene, row) : [Number.NaN, Number.NaN];
  return (
    <svg class="featviz-overlay" aria-hidden="true">
      {view.outline.value && <polygon class="featviz-lasso" points={view.outline.value.join(" ")} />}
      {!Number.isNaN(x) && <circle class="featviz-hovered" cx={x} cy={y} r={8.5} />}
    </svg>
  );
}
