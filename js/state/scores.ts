/** Accuracy or R², under the user's edits and threshold. featviz_widget/_layouts/frame.py has the same names. */

import type { Codes, Column } from "../protocol";
import type { Rows } from "./rows";

export function scoresOf(
  { labels, heldOut, count }: Rows,
  predicted: Codes | Column,
  dropped: Uint8Array | null,
): [string, number][] {
  return (heldOut ? ["train ", "test "] : [""]).flatMap((part, side): [string, number][] => {
    let [size, right, mean, spread, error] = [0, 0, 0, 0, 0];
    for (let i = 0; i < count; i++) {
      if (dropped?.[i] || (heldOut && heldOut[i] !== side)) continue;
      if (labels.kind === "classes") {
        if (labels.codes[i] === labels.names.length || predicted[i] === labels.names.length) continue;
        size++;
        right += +(labels.codes[i] === predicted[i]);
      } else if (!Number.isNaN(labels.values[i] - predicted[i])) {
        const away = labels.values[i] - mean;
        mean += away / ++size;
        spread += away * (labels.values[i] - mean);
        error += (labels.values[i] - predicted[i]) ** 2;
      }
    }
    if (labels.kind === "classes") return size ? [[`${part}accuracy`, right / size]] : [];
    return spread > 0 ? [[`${part}R²`, 1 - error / spread]] : [];
  });
}
