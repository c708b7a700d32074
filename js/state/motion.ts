/** Points glide from one frame to the next. */

import { computed, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import type { Background, Column, Frame, Interval } from "./types";

export interface Picture {
  columns: Column[];
  bounds: Interval[];
  background: Background;
}

const MOST_GLIDING = 200_000;

/** The picture a share of the way between two. A background that differs between them is not shown. */
export function between(from: Picture, to: Picture, share: number): Picture {
  const mix = (a: number, b: number) => a + (b - a) * share;
  const columns = to.columns.map((target, axis) => {
    const [start, mixed] = [from.columns[axis] ?? target, target.slice()];
    for (let i = 0; i < mixed.length; i++)
      if (!Number.isNaN(start[i])) mixed[i] = start[i] + (target[i] - start[i]) * share;
    return mixed;
  });
  const bounds = to.bounds.map(
    ([low, high], axis): Interval => [mix(from.bounds[axis][0], low), mix(from.bounds[axis][1], high)],
  );
  const same = to.background.kind !== "mesh" && JSON.stringify(from.background) === JSON.stringify(to.background);
  return { columns, bounds, background: same ? to.background : { kind: "blank" } };
}

export function createMotion(frame: ReadonlySignal<Frame>, duration: () => number) {
  const gliding = signal<Picture | null>(null);
  let resting = frame.peek();
  effect(() => {
    const to = frame.value;
    if (to === resting) return;
    const from = gliding.peek() ?? resting;
    resting = to;
    // Rows do not move in the input space, so there each epoch's background is shown at once.
    const still =
      to.slice || to.columns[0].length > MOST_GLIDING || matchMedia("(prefers-reduced-motion: reduce)").matches;
    gliding.value = still ? null : between(from, to, 0);
    if (still) return;
    const [start, length] = [performance.now(), untracked(duration)];
    let request = requestAnimationFrame(function step() {
      const share = (performance.now() - start) / length;
      gliding.value = share < 1 ? between(from, to, 1 - (1 - share) ** 2) : null;
      if (share < 1) request = requestAnimationFrame(step);
    });
    return () => cancelAnimationFrame(request);
  });
  return {
    picture: computed<Picture>(() => gliding.value ?? frame.value),
    moving: computed(() => gliding.value !== null),
  };
}
