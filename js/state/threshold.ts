/** Two classes, cut at another probability than the model's own. featviz_widget/_layouts/threshold.py does the same. */

import type { Frame, Regions } from "../protocol";

export interface ShownFrame extends Frame {
  /** Under a threshold: the probability of the second class at a place across. */
  chanceAt?: (across: number) => number;
}

export function cutAt(threshold: number, scale: string): number {
  return scale === "logit" ? Math.log(threshold / (1 - threshold)) : 2 * threshold - 1;
}

export function chanceAt(across: number, scale: string): number {
  return scale === "logit" ? 1 / (1 + Math.exp(-across)) : Math.max(0, Math.min(1, (1 + across) / 2));
}

/** `none` is the prediction of a row that has none. */
export function thresholded(frame: Frame, threshold: number | null, scale: string | null, none: number): ShownFrame {
  if (threshold === null || !scale || frame.background.kind !== "regions") return frame;
  const [across] = frame.columns;
  const cut = Math.fround(cutAt(threshold, scale));
  const predicted = new (none < 256 ? Uint8Array : Uint32Array)(across.length);
  for (let i = 0; i < predicted.length; i++) predicted[i] = +(across[i] >= cut) + none * +Number.isNaN(across[i]);
  const background: Regions = {
    kind: "regions",
    classes: [1, 0],
    slopes: [
      [1, 0, 0],
      [0, 0, 0],
    ],
    offsets: [-Math.max(-1e30, Math.min(1e30, cut)), 0],
    softmax: false,
  };
  return {
    ...frame,
    predicted,
    confidence: null,
    background,
    tag: { text: `Threshold ${Number(threshold.toPrecision(3))}: not the model's own`, exact: false },
    chanceAt: (at) => chanceAt(at, scale),
  };
}
