/** How often each label gets each prediction, without a K by K table. */

import type { Classes, Codes } from "../protocol";
import { toPositions } from "./selection";

/** Counts by `label * K + prediction`. */
export function confusions({ names, codes }: Classes, predicted: Codes): Map<number, number> {
  const none = names.length;
  const right = new Uint32Array(none);
  const counts = new Map<number, number>();
  for (let i = 0; i < codes.length; i++) {
    if (codes[i] === none || predicted[i] === none) continue;
    const cell = codes[i] * none + predicted[i];
    if (codes[i] === predicted[i]) right[codes[i]]++;
    else counts.set(cell, (counts.get(cell) ?? 0) + 1);
  }
  right.forEach((count, code) => {
    if (count) counts.set(code * none + code, count);
  });
  return counts;
}

export function rowsOfCell({ codes }: Classes, predicted: Codes, label: number, prediction: number): Uint32Array {
  return toPositions(Uint8Array.from(codes, (code, row) => (code === label && predicted[row] === prediction ? 1 : 0)));
}
