/** Which colour each row takes, as an index that a theme later turns into ink. */

import type { Codes, Colours, Column, Frame, Interval } from "../protocol";
import { predictedValues, probabilityOf } from "./outcomes";
import type { Rows } from "./rows";
import { toPositions } from "./selection";

export const RAMP_STEPS = 255;

/** A code equal to the number of names means none. */
export interface Categories {
  kind: "categories";
  title: string;
  names: string[];
  codes: Codes;
  /** Not the classes, so it must not look like them. */
  palette?: "other" | "verdict";
  /** Of classes: each one's place in the palette. */
  slots?: Codes;
  /** Of classes: the colours that the user chose. */
  own?: Map<number, number>;
}

/** Codes run up the ramp; RAMP_STEPS means no value. */
export interface Ramp {
  kind: "ramp";
  title: string;
  domain: Interval;
  /** Whether some values lie beyond the domain. */
  clipped: boolean;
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

/** The extent, unless a few wild values would leave all the rest one colour. */
export function robustExtent(values: Column): Interval | null {
  const whole = extent(values);
  const step = Math.ceil(values.length / 10_000);
  const some = values.filter((value, row) => row % step === 0 && !Number.isNaN(value)).sort();
  const skip = Math.ceil(some.length / 100);
  const [low, high] = [some[skip], some[some.length - 1 - skip]];
  return whole && high > low && whole[1] - whole[0] > 8 * (high - low) ? [low, high] : whole;
}

export function rampCode(value: number, [low, high]: Interval): number {
  if (Number.isNaN(value)) return RAMP_STEPS;
  const share = high > low ? (value - low) / (high - low) : 0.5 + Math.sign(value - low) / 2;
  return Math.max(0, Math.min(RAMP_STEPS - 1, Math.round(share * (RAMP_STEPS - 1))));
}

export function ramp(title: string, values: Column, domain: Interval): Ramp {
  const codes = new Uint8Array(values.length);
  for (let i = 0; i < codes.length; i++) codes[i] = rampCode(values[i], domain);
  const [low, high] = extent(values) ?? domain;
  return { kind: "ramp", title, domain, codes, clipped: low < domain[0] || high > domain[1] };
}

/** Colouring by label or target; null when no row has one. */
export function byLabel({ labels, palette }: Rows): Colouring | null {
  if (labels.kind === "targets") {
    const domain = robustExtent(labels.values);
    return domain && ramp(labels.name, labels.values, domain);
  }
  const labelled = labels.codes.some((code: number) => code < labels.names.length);
  return labelled
    ? {
        kind: "categories",
        title: "label",
        names: labels.names,
        codes: labels.codes,
        slots: labels.slots,
        own: palette,
      }
    : null;
}

/** Colouring by prediction, on the labels' scale where there is one. The background and the rings use it too. */
export function byPrediction(
  { labels, palette }: Rows,
  frame: Frame,
  predicted: Codes | null,
  label: Colouring | null,
): Colouring {
  if (labels.kind === "classes" && predicted) {
    return {
      kind: "categories",
      title: "prediction",
      names: labels.names,
      codes: predicted,
      slots: labels.slots,
      own: palette,
    };
  }
  const domain = label?.kind === "ramp" ? label.domain : (extent(predictedValues(frame)) ?? [0, 1]);
  return ramp("prediction", predictedValues(frame), domain);
}

/** For rows with neither labels nor predictions. */
export function uniform({ count }: Rows): Colouring {
  return { kind: "categories", title: "unlabelled", names: ["all rows"], codes: new Uint8Array(count) };
}

export function byError({ labels }: Rows, frame: Frame, wrong: Uint8Array | null): Colouring {
  if (labels.kind === "targets") {
    const errors = Float32Array.from(labels.values, (target, row) => Math.abs(predictedValues(frame)[row] - target));
    return ramp("absolute error", errors, [0, extent(errors)?.[1] ?? 1]);
  }
  const codes = Uint8Array.from(labels.codes, (code, row) => (code < labels.names.length ? (wrong?.[row] ?? 2) : 2));
  return { kind: "categories", title: "error", names: ["right", "wrong"], codes, palette: "verdict" };
}

/** By the probability of the predicted class, or the distance from the boundary where there is none. */
export function byConfidence({ count }: Rows, frame: Frame): Colouring {
  const values = new Float32Array(count);
  for (let row = 0; row < count; row++)
    values[row] = probabilityOf(frame, row) ?? (frame.tag ? Number.NaN : Math.abs(frame.columns[0][row]));
  const isScore = probabilityOf(frame, 0) === null && !frame.tag;
  return ramp(isScore ? "size of the score" : "confidence", values, extent(values) ?? [0, 1]);
}

export function fromKernel({ title, values, names, codes }: Colours): Colouring | null {
  if (values) return ramp(title, values, extent(values) ?? [0, 1]);
  return names && codes && { kind: "categories", title, names, codes, palette: "other" };
}

/** What a legend calls a colouring. A ramp of targets is also that of the predictions behind them. */
export function legendTitle(colouring: Colouring, prediction: Colouring): string {
  const isShared = colouring.kind === "ramp" && prediction.kind === "ramp" && colouring.domain === prediction.domain;
  return isShared && colouring !== prediction ? `${colouring.title} and prediction` : colouring.title;
}

export function rowsWithCode(codes: Codes, code: number): Uint32Array {
  return toPositions(Uint8Array.from(codes, (own) => (own === code ? 1 : 0)));
}

/** How many rows have each code. The last entry counts those with none. */
export function countCodes(colouring: Colouring, among?: Uint32Array): Uint32Array {
  const { codes } = colouring;
  const counts = new Uint32Array((colouring.kind === "ramp" ? RAMP_STEPS : colouring.names.length) + 1);
  if (among) for (let j = 0; j < among.length; j++) counts[codes[among[j]]]++;
  else for (let i = 0; i < codes.length; i++) counts[codes[i]]++;
  return counts;
}
