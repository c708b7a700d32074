/** Points are animated from one frame to the next. */

import { computed, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import type { Background, Column, Frame, Interval } from "../protocol";

export interface Geometry {
  columns: Column[];
  bounds: Interval[];
  background: Background;
}

const MOST_ANIMATED = 200_000;

/** The geometry a share of the way between two. A background that differs between them is not shown. */
export function interpolate(from: Geometry, to: Geometry, share: number): Geometry {
  const mix = (a: number, b: number) => a + (b - a) * share;
  const columns = to.columns.map((target, axis) => {
    const [start, mixed] = [from.columns[axis] ?? target, target.slice()];
    for (let i = 0; i < mixed.length; i++)
      if (!Number.isNaN(start[i])) mixed[i] = start[i] + (target[i] - start[i]) * share;
    return mixed;
  });
  const bounds = to.bounds.map(
    ([low, high], axis): Interval => [
      mix(from.bounds[axis]?.[0] ?? low, low),
      mix(from.bounds[axis]?.[1] ?? high, high),
    ],
  );
  const { kind } = to.background;
  const same =
    kind !== "mesh" &&
    kind !== "cells" &&
    kind === from.background.kind &&
    JSON.stringify(from.background) === JSON.stringify(to.background);
  return { columns, bounds, background: same ? to.background : { kind: "blank" } };
}

/** Rows do not move in the input space, so in a decision boundary each epoch's background is shown at once. */
export function createTransition(frame: ReadonlySignal<Frame>, isBoundary: boolean, duration: () => number) {
  const tween = signal<Geometry | null>(null);
  let settled = frame.peek();
  effect(() => {
    const to = frame.value;
    if (to === settled) return;
    const from = tween.peek() ?? settled;
    const hasGrown = to.columns[0].length !== from.columns[0].length || to.serial === settled.serial;
    settled = to;
    const isInstant =
      isBoundary ||
      hasGrown ||
      to.columns[0].length > MOST_ANIMATED ||
      matchMedia("(prefers-reduced-motion: reduce)").matches;
    tween.value = isInstant ? null : interpolate(from, to, 0);
    if (isInstant) return;
    const [start, length] = [performance.now(), untracked(duration)];
    let request = requestAnimationFrame(function step() {
      const share = (performance.now() - start) / length;
      tween.value = share < 1 ? interpolate(from, to, 1 - (1 - share) ** 2) : null;
      if (share < 1) request = requestAnimationFrame(step);
    });
    return () => cancelAnimationFrame(request);
  });
  return {
    geometry: computed<Geometry>(() => tween.value ?? frame.value),
    moving: computed(() => tween.value !== null),
  };
}
