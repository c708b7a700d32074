import { useRef } from "preact/hooks";
import type { Store } from "../state/store";
import { chanceAt, cutAt } from "../state/threshold";
import type { ViewProps } from "./view";

const KEY_STEPS: Record<string, number> = { ArrowLeft: -0.01, ArrowRight: 0.01, PageDown: -0.1, PageUp: 0.1 };

/** Where the grip is, as a share of the plot's width; null where there is none. */
export function gripShare({ layout, dims, frame, limits, threshold }: Store): number | null {
  const scale = layout.value.thresholdScale;
  if (!scale || dims.value === 3 || frame.value.background.kind !== "regions") return null;
  const [low, high] = limits.value[0];
  return Math.max(0, Math.min(1, (cutAt(threshold.value ?? 0.5, scale) - low) / (high - low)));
}

/** The grip at the top of the boundary between two classes, which drags it to another probability. */
export function Threshold({ view: { store } }: ViewProps) {
  const held = useRef<number | null>(null);
  const { threshold } = store;
  const scale = store.layout.value.thresholdScale;
  const share = gripShare(store);
  if (!scale || share === null) return null;
  const [low, high] = store.limits.value[0];
  const value = threshold.value ?? 0.5;
  const onPointerDown = (event: PointerEvent) => {
    const grip = event.currentTarget as HTMLElement;
    const { left, width } = grip.getBoundingClientRect();
    held.current = event.clientX - left - width / 2;
    grip.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent) => {
    if (held.current === null) return;
    const { left, width } = ((event.currentTarget as Element).parentElement as Element).getBoundingClientRect();
    const at = Math.max(0, Math.min(1, (event.clientX - held.current - left) / width));
    threshold.show(rounded(chanceAt(low + at * (high - low), scale)));
  };
  const release = () => {
    held.current = null;
    threshold.flush();
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: a rule cannot be moved
    <div
      class="featviz-grip"
      role="separator"
      tabIndex={0}
      title="Drag the boundary to another threshold"
      aria-label="Threshold"
      aria-orientation="vertical"
      aria-valuemin={0}
      aria-valuemax={1}
      aria-valuenow={value}
      data-moved={threshold.value !== null}
      style={{ left: `${100 * share}%` }}
      onPointerDown={onPointerDown}
      onPointerMove={onPointerMove}
      onLostPointerCapture={release}
      onDblClick={() => threshold.set(null)}
      onKeyDown={(event) => stepThreshold(store, event)}
    >
      {value}
    </div>
  );
}

export function stepThreshold({ threshold }: Store, event: KeyboardEvent): void {
  if (!(event.key in KEY_STEPS)) return;
  event.preventDefault();
  const next = (threshold.value ?? 0.5) + KEY_STEPS[event.key];
  threshold.set(Math.max(0.01, Math.min(0.99, Number(next.toFixed(2)))));
}

/** To two digits of its distance from the nearer end. */
export function rounded(chance: number): number {
  const away = Number(Math.max(1e-9, Math.min(chance, 1 - chance)).toPrecision(2));
  return chance < 0.5 ? away : Number((1 - away).toFixed(10));
}
