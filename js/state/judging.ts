/** Which rows judge the model, as featviz_widget/_data/judging.py decides it. */

import type { Codes, Column, Labels } from "../protocol";
import type { Rows } from "./rows";

export interface Judges {
  /** "all" in a view that was not told which rows the model trained on. */
  side: "test" | "train" | "all";
  /** 1 for each row that a score is measured on. */
  rows: Uint8Array;
  count: number;
}

export const MAY_BE_TRAINING = "may be training rows";

/** Added rows count as held out, which says nothing about the rows that the view was made with. */
export function hasSplit({ heldOut, firstAdded }: Rows): boolean {
  return !!heldOut?.subarray(0, firstAdded ?? undefined).includes(1);
}

export function hasLabel(labels: Labels, row: number): boolean {
  return labels.kind === "classes" ? labels.codes[row] !== labels.names.length : !Number.isNaN(labels.values[row]);
}

/** Labels that a user chose to give while teaching are no fair sample, so only given and audited ones judge. */
export function mayJudge({ audited, heldOut }: Rows, given: Labels): (row: number) => boolean {
  return audited ? (row) => !!heldOut?.[row] && (!!audited[row] || hasLabel(given, row)) : () => true;
}

/** The held-out rows that can be scored. Only where there is none do the other rows stand in for them. */
export function judgesOf(all: Rows, given: Labels, predicted: Codes | Column, dropped: Uint8Array | null): Judges {
  const { labels, heldOut } = all;
  const rows = new Uint8Array(all.count);
  const isFair = mayJudge(all, given);
  let [count, heldOutCount] = [0, 0];
  for (let i = 0; i < rows.length; i++) {
    const isScorable =
      labels.kind === "classes"
        ? labels.codes[i] !== labels.names.length && predicted[i] !== labels.names.length
        : !Number.isNaN(labels.values[i] - predicted[i]);
    if (!isScorable || dropped?.[i] || !isFair(i)) continue;
    rows[i] = 1;
    count++;
    if (heldOut?.[i]) heldOutCount++;
  }
  if (!heldOut || !heldOutCount) return { side: hasSplit(all) ? "train" : "all", rows, count };
  for (let i = 0; i < rows.length; i++) rows[i] &= heldOut[i];
  return { side: "test", rows, count: heldOutCount };
}

export function describeJudges({ side, count }: Judges, format: (count: number) => string): string {
  const kind = { test: "held-out ", train: "training ", all: "" }[side];
  return `${format(count)} ${kind}row${count === 1 ? "" : "s"}${side === "all" ? `, which ${MAY_BE_TRAINING}` : ""}`;
}
