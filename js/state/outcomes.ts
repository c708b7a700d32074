/** What the model makes of each row in a frame. */

import type { Codes, Column, Frame } from "../protocol";
import type { Rows } from "./rows";
import type { ShownFrame } from "./threshold";

const FEW_CLASSES = 12;

/** Each row's predicted class, the number of classes where it is not drawn; null for a regression. */
export function predictedClasses(rows: Rows, frame: Frame): Codes | null {
  if (rows.labels.kind !== "classes") return null;
  if (frame.predicted) return frame.predicted as Codes;
  const none = rows.labels.names.length;
  const logits = frame.columns[0];
  const codes = new (none < 256 ? Uint8Array : Uint32Array)(rows.count);
  // Without a branch, which rows in no order would defeat half the time.
  for (let i = 0; i < codes.length; i++) codes[i] = +(logits[i] > 0) + none * +Number.isNaN(logits[i]);
  return codes;
}

/** A regressor's prediction for each row. */
export function predictedValues(frame: Frame): Column {
  return (frame.predicted as Column | null) ?? frame.columns[0];
}

/** The probability of a row's predicted class, if the model gives one. */
export function probabilityOf(frame: ShownFrame, row: number): number | null {
  const chance = frame.chanceAt?.(frame.columns[0][row]);
  if (chance !== undefined) return frame.predicted?.[row] ? chance : 1 - chance;
  if (frame.confidence) return Number.isNaN(frame.confidence[row]) ? null : frame.confidence[row];
  if (!frame.odds || Number.isNaN(frame.columns[0][row])) return null;
  return 1 / (1 + Math.exp(-Math.abs(frame.columns[0][row])));
}

/** The predictions that count: a dropped row has none. */
export function withoutDropped(predicted: Codes | null, dropped: Uint8Array | null, none: number): Codes | null {
  if (!predicted || !dropped) return predicted;
  const codes = predicted.slice();
  for (let i = 0; i < codes.length; i++) if (dropped[i]) codes[i] = none;
  return codes;
}

/** 1 where a row has a label and is predicted as another. */
export function misclassified(rows: Rows, predicted: Codes | null): Uint8Array | null {
  if (rows.labels.kind !== "classes" || !predicted) return null;
  const { codes, names } = rows.labels;
  const none = names.length;
  const wrong = new Uint8Array(rows.count);
  for (let i = 0; i < wrong.length; i++) {
    if (codes[i] !== predicted[i] && codes[i] !== none && predicted[i] !== none) wrong[i] = 1;
  }
  return wrong;
}

/** 1 where a row has a class, or a word is in an entity, if fewer than a quarter are so; otherwise null. */
export function fewLabelled({ labels }: Rows): Uint8Array | null {
  if (labels.kind !== "classes") return null;
  const [none, outside] = [labels.names.length, labels.sentences ? labels.names.indexOf("O") : -1];
  if (outside < 0 && !labels.codes.includes(none)) return null;
  const mask = Uint8Array.from(labels.codes, (code) => +(code !== none && code !== outside));
  return 4 * countOf(mask) < mask.length ? mask : null;
}

/** 1 where the background is not a row's prediction: off a slice, or a third class in pair mode. */
export function unmatched({ background, predicted, columns, unmatched }: Frame): Uint8Array | null {
  if (unmatched) return unmatched;
  if (!predicted || background.kind !== "regions" || background.classes.length > 2) return null;
  const [a, b] = background.classes;
  const third = new Uint8Array(predicted.length);
  for (let i = 0; i < third.length; i++) {
    if (predicted[i] !== a && predicted[i] !== b && !Number.isNaN(columns[0][i])) third[i] = 1;
  }
  return third;
}

/** The codes of the classes worth listing: all of a model's few, or else those that are a label, a prediction or a region. */
export function occurringClasses(
  { labels }: Rows,
  { background }: Frame,
  predicted: Codes | null,
  teaches: boolean,
): number[] {
  if (labels.kind !== "classes") return [];
  const all = [...labels.names.keys()];
  const isFew = labels.modelCount <= FEW_CLASSES && !teaches;
  if (isFew && all.length === labels.modelCount) return all;
  const occurs = new Uint8Array(all.length).fill(+isFew, 0, labels.modelCount);
  const behind = background.kind === "mesh" ? background.runs : background.kind === "regions" ? background.classes : [];
  for (const codes of [labels.codes, predicted ?? [], behind])
    for (let i = 0; i < codes.length; i++) occurs[codes[i]] = 1;
  return all.filter((code) => occurs[code]);
}

export function countOf(mask: Uint8Array | null, among?: Uint32Array): number {
  let count = 0;
  if (mask && among) for (let j = 0; j < among.length; j++) count += mask[among[j]];
  else if (mask) for (let i = 0; i < mask.length; i++) count += mask[i];
  return count;
}
