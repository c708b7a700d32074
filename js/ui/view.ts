/** The state of one view of a model: its size, its theme and what the pointer is doing. */

import { computed, signal } from "@preact/signals";
import { flat, type Point } from "../geometry/placement";
import type { Drawn } from "../render/painter";
import { LIGHT } from "../render/palette";
import type { Scene } from "../render/scene";
import type { Store } from "../state/store";

export type Tool = "lasso" | "box" | "pan";
export type View = ReturnType<typeof createView>;

export interface ViewProps {
  view: View;
}

export function createView(store: Store) {
  const size = signal({ width: 0, height: 0, pixelRatio: 1 });
  const theme = signal(LIGHT);
  const scene = computed((): Scene | null => {
    const { width, height } = size.value;
    if (!width || !height) return null;
    const { columns, background } = store.frame.value;
    return {
      ...size.value,
      ...flat(store.limits.value, width, height),
      columns: [columns[0], columns[1], columns[1]],
      visible: store.visible.value,
      theme: theme.value,
      limits: store.limits.value,
      background,
      fill: store.colouring.value,
      prediction: store.prediction.value,
      wrong: store.wrong.value,
      heldOut: store.rows.heldOut,
      selected: store.selected.value,
    };
  });
  return {
    store,
    size,
    theme,
    /** What should be on screen. */
    scene,
    /** What is on screen, and so what gestures pick from. */
    drawn: signal<Drawn | null>(null),
    tool: signal<Tool>("lasso"),
    /** The lasso or box being drawn. */
    outline: signal<Point[] | null>(null),
    hovered: signal<number | null>(null),
  };
}
