/** Where axes are marked, and how numbers are written. */

import { tickStep, ticks } from "d3-array";
import type { Interval } from "../state/types";

export interface Tick {
  /** From 0 at the low end of the axis to 1 at the high end. */
  at: number;
  text: string;
}

const minus = (text: string) => text.replace(/^-/, "−");

export function linearTicks([low, high]: Interval, length: number, spacing: number): Tick[] {
  const write = (count: number) => {
    const place = Math.floor(Math.log10(tickStep(low, high, count)) + 1e-9);
    const size = Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high))));
    return ticks(low, high, count).map((value) => {
      const plain = size < 6 && size > -5;
      const text = plain
        ? value.toFixed(Math.min(20, Math.max(0, -place)))
        : value.toExponential(Math.min(15, Math.max(0, size - place))).replace(/\.?0*e\+?/, "e");
      return { at: (value - low) / (high - low), text: value === 0 ? "0" : minus(text) };
    });
  };
  const first = write(Math.max(2, length / spacing));
  const widest = Math.max(...first.map(({ text }) => text.length)) * 9;
  return widest > spacing ? write(Math.max(1, length / widest / 1.4)) : first;
}

/** The names at 0, 1, 2 and so on that are in view, or as many of them as fit. */
export function levelTicks([low, high]: Interval, length: number, names: string[], spacing: number): Tick[] {
  const every = Math.ceil(((high - low) * spacing) / length);
  return names.flatMap((text, level) =>
    level % every || level < low || level > high ? [] : { at: (level - low) / (high - low), text },
  );
}

/** Lanes count downwards. */
export function laneTicks([low, high]: Interval, length: number, names: string[]): Tick[] {
  return levelTicks([-high, -low], length, names, 15).map(({ at, text }) => ({ at: 1 - at, text }));
}

// In order of preference; each is given with its mirror image.
const PROBABILITIES = [0.01, 0.1, 1e-4, 0.25, 0.001, 1e-6, 0.4, 0.05, 0.45, 0.49];

/** Round probabilities on an axis of logits, as many as fit. */
export function probabilityTicks([low, high]: Interval, length: number): Tick[] {
  const chosen: Tick[] = [];
  const room = (text: string) => text.length * 3.4 + 9;
  for (const p of [0.5, ...PROBABILITIES.flatMap((small) => [small, 1 - small])]) {
    const tick = { at: (Math.log(p / (1 - p)) - low) / (high - low), text: String(Number(p.toFixed(6))) };
    const clear = chosen.every(({ at, text }) => Math.abs(at - tick.at) * length > room(text) + room(tick.text));
    if (tick.at >= 0 && tick.at <= 1 && clear) chosen.push(tick);
  }
  return chosen;
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

/** About four significant digits, and every digit before the point. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (Number.isNaN(value)) return "none";
  if (size >= 1e12 || (size < 1e-4 && size > 0)) return minus(value.toExponential(2));
  return minus(size >= 1e4 ? formatCount(Math.round(value)) : String(Number(value.toPrecision(size >= 1000 ? 5 : 4))));
}

/** A share as a percentage that never rounds to all or to none. */
export function formatShare(share: number): string {
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share < 0.001 && share > 0) return "<0.1%";
  return `${Number((share * 100).toFixed(1))}%`;
}
