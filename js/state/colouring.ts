/** Which colour each row takes, as an index that a theme later turns into ink. */

import type { Codes, Column, Frame, Interval, Rows } from "./types";

export const RAMP_STEPS = 255;

/** A code equal to the number of names means none. */
export interface Categories {
  kind: "categories";
  title: string;
  names: string[];
  codes: Codes;
}

/** Codes run up the ramp; RAMP_STEPS means no value. */
export interface Ramp {
  kind: "ramp";
  title: string;
  domain: Interval;
  codes: Uint8Array;
}

export type Colouring = Categories | Ramp;

export function extent(values: Column): Interval | null {
  let low = Number.POSITIVE_INFINITY;
  let high = Number.NEGATIVE_INFINITY;
  for (let i = 0; i < values.length; i++) {
    if (values[i] < low) low = values[i];
    if (values[i] > high) high = values[i];
  }
  return low <= high ? [low, high] : null;
}

export function rampCode(value: number, [low, high]: Interval): number {
  if (Number.isNaN(value)) return RAMP_STEPS;
  const share = high > low ? (value - low) / (high - low) : 0.5 + Math.sign(value - low) / 2;
  return Math.max(0, Math.min(RAMP_STEPS - 1, Math.round(share * (RAMP_STEPS - 1))));
}

export function ramp(title: string, values: Column, domain: Interval): Ramp {
  const codes = new Uint8Array(values.length);
  for (let i = 0; i < codes.length; i++) codes[i] = rampCode(values[i], domain);
  return { kind: "ramp", title, domain, codes };
}

/** Colouring by label or target; null when no row has one. */
export function byLabel({ labels }: Rows): Colouring | null {
  if (labels.kind === "targets") {
    const domain = extent(labels.values);
    return domain && ramp(labels.name, labels.values, domain);
  }
  const labelled = labels.codes.some((code: number) => code < labels.names.length);
  return labelled ? { kind: "categories", title: "label", names: labels.names, codes: labels.codes } : null;
}

/** Colouring by prediction, on the labels' scale where there is one. The background and the rings use it too. */
export function byPrediction(
  { labels }: Rows,
  frame: Frame,
  predicted: Codes | null,
  label: Colouring | null,
): Colouring {
  if (labels.kind === "classes" && predicted) {
    return { kind: "categories", title: "prediction", names: labels.names, codes: predicted };
  }
  const domain = label?.kind === "ramp" ? label.domain : (extent(frame.columns[0]) ?? [0, 1]);
  return ramp("prediction", frame.columns[0], domain);
}

/** How many rows have each code. The last entry counts those with none. */
export function tally({ names, codes }: Categories, among?: Uint32Array): Uint32Array {
  const counts = new Uint32Array(names.length + 1);
  if (among) for (let j = 0; j < among.length; j++) counts[codes[among[j]]]++;
  else for (let i = 0; i < codes.length; i++) counts[codes[i]]++;
  return counts;
}
