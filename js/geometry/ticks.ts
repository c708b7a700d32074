/** Where axes are marked, and how numbers are written. featviz_widget/_io/pictures/ticks.py marks the same. */

import { ticks } from "d3-array";
import type { Column, Interval } from "../protocol";

export interface Tick {
  /** From 0 at the low end of the axis to 1 at the high end. */
  at: number;
  text: string;
}

const LETTER = 7; // about the width of one
const FULL_LENGTH = 450; // a longer axis gets no more numbers, so that a page and a figure of another size agree
const MOST_LETTERS = 18;
/** The height of a lane that has room for its name. */
export const LANE_PIXELS = 11;

const minus = (text: string) => text.replaceAll("-", "−");
const longest = (texts: string[]) => texts.reduce((most, text) => Math.max(most, text.length), 0);

/** Gaps aside. */
export function areIntegers(values: Column): boolean {
  return !values.some((value) => value > Math.floor(value));
}

/** With `integers`, no tick lies between whole numbers while two of those are in view. */
export function linearTicks([low, high]: Interval, length: number, vertical: boolean, integers = false): Tick[] {
  const spaced = (room: number) => {
    // As matplotlib's MaxNLocator: the least round step that gives no more bins, unless that leaves too few ticks.
    const bins = Math.max(2, Math.min(9, Math.floor(Math.min(length, FULL_LENGTH) / room)));
    const power = 10 ** Math.floor(Math.log10((high - low) / bins));
    const steps = [10, 5, 2, 1, 0.5].map((multiple) => multiple * power);
    const valuesAt = (step: number) => ticks(low, high, (high - low) / step + 1e-9);
    const least = steps.findLast((step) => step >= (high - low) / bins) ?? power;
    const round = steps.find((step) => step <= least && valuesAt(step).length >= Math.min(3, bins)) ?? least;
    const step = integers && Math.ceil(low) < Math.floor(high) ? Math.max(1, round) : round;
    const last = Math.floor(Math.log10(step) + 0.1);
    const first = Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high))));
    return valuesAt(step).map((value) => ({ at: (value - low) / (high - low), text: formatTick(value, first, last) }));
  };
  const found = spaced(vertical ? 30 : 40);
  return vertical ? found : spaced(Math.max(40, 12 + LETTER * longest(found.map(({ text }) => text))));
}

/** Vertical ticks of few letters: from a round number and in other units if need be, with what the title must add. */
export function shortTicks(
  [low, high]: Interval,
  length: number,
  letters: number,
  integers: boolean,
): [Tick[], string] {
  const whole = linearTicks([low, high], length, true, integers);
  const last = Math.ceil(Math.log10(high - low));
  const base = Math.round(low / 10 ** last) * 10 ** last;
  const fits = (found: Tick[]) => longest(found.map(({ text }) => text)) <= letters;
  if (fits(whole)) return [whole, ""];
  const text = formatTick(Math.abs(base), Math.floor(Math.log10(Math.abs(base))), last);
  const offset = base ? ` ${base > 0 ? "−" : "+"} ${text}` : "";
  const inUnits = (unit: number) =>
    linearTicks([(low - base) / unit, (high - base) / unit], length, true, integers && unit === 1);
  if (fits(inUnits(1))) return [inUnits(1), offset];
  return [inUnits(10 ** (last - 1)), `${offset}, in units of ${minus(`1e${last - 1}`)}`];
}

/** With the digits from one power of ten down to another. */
function formatTick(value: number, first: number, last: number): string {
  if (value === 0) return "0";
  if (first > -5 && first < 6) return minus(value.toFixed(Math.min(20, Math.max(0, -last))));
  return minus(value.toExponential(Math.min(15, Math.max(0, first - last))).replace(/\.?0*e\+?/, "e"));
}

export function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1)}…`;
}

/** The names at 0, 1, 2 and so on that are in view, or as many of them as fit. */
export function levelTicks([low, high]: Interval, length: number, names: string[], vertical: boolean): Tick[] {
  const room = vertical ? 14 : LETTER * (Math.min(MOST_LETTERS, longest(names)) + 1);
  const every = Math.ceil(((high - low) * room) / length);
  // Beside a vertical axis, the stylesheet cuts a name to fit.
  const cut = (name: string) => (vertical ? name : shorten(name, MOST_LETTERS));
  return names.flatMap((name, level) =>
    level % every || level < low || level > high ? [] : { at: (level - low) / (high - low), text: cut(name) },
  );
}

/** Lanes count downwards. None is named if they are thinner than a name, which would lie beside another's points. */
export function laneTicks([low, high]: Interval, length: number, names: string[]): Tick[] {
  if ((high - low) * (LANE_PIXELS - 1) > length) return [];
  return names.flatMap((text, lane) => (-lane < low || -lane > high ? [] : { at: (-lane - low) / (high - low), text }));
}

// In order of preference; each is given with its mirror image.
const PROBABILITIES = [0.01, 0.1, 1e-4, 0.25, 0.001, 1e-6, 0.4, 0.05, 0.45, 0.49];

/** Round probabilities on an axis of logits, as many as fit. */
export function probabilityTicks([low, high]: Interval, length: number): Tick[] {
  const chosen: Tick[] = [];
  const room = (text: string) => (text.length * LETTER) / 2 + 6;
  const span = Math.min(length, FULL_LENGTH);
  for (const p of [0.5, ...PROBABILITIES.flatMap((small) => [small, 1 - small])]) {
    const tick = { at: (Math.log(p / (1 - p)) - low) / (high - low), text: String(Number(p.toFixed(6))) };
    const clear = chosen.every(({ at, text }) => Math.abs(at - tick.at) * span > room(text) + room(tick.text));
    if (tick.at >= 0 && tick.at <= 1 && clear) chosen.push(tick);
  }
  return chosen;
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

/** A count in a few letters, such as 1.5K. */
export function formatBrief(count: number): string {
  return count.toLocaleString("en-US", { notation: "compact" });
}

/** Long names cut to `most` letters where they still differ: without the words that all begin with, or their middle. */
export function distinctNames(names: string[], most = 36): string[] {
  if (names.length < 2 || names.every((name) => name.length <= 12)) return names;
  const sorted = names.toSorted();
  const shared = (a = "", b = "") => {
    let length = 0;
    while (length < a.length && a[length] === b[length]) length++;
    return length;
  };
  const wordStart = (name: string, at: number) => name.slice(0, at).match(/^.*[\s_/:-]/s)?.[0].length ?? 0;
  const common = wordStart(sorted[0], Math.min(shared(sorted[0], sorted.at(-1)), sorted[0].length - 1));
  const [cut, lead] = common < 6 ? [0, ""] : [common, "…"];
  const differsAt = new Map(
    sorted.map((name, k) => [name, Math.max(shared(name, sorted[k - 1]), shared(name, sorted[k + 1]))]),
  );
  return names.map((name) => {
    const [rest, at] = [lead + name.slice(cut), differsAt.get(name) ?? 0];
    if (rest.length <= most || at - cut < most - 4) return shorten(rest, most);
    const head = Math.floor(most / 3);
    const from = Math.min(name.length - (most - head - 1), Math.max(wordStart(name, at), at - (most - head - 5)));
    return shorten(`${rest.slice(0, head)}…${name.slice(from)}`, most);
  });
}

/** About four significant digits, and every digit before the point. */
export function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (Number.isNaN(value)) return "none";
  if (size >= 1e12 || (size < 1e-4 && size > 0)) return minus(value.toExponential(2));
  return minus(size >= 1e4 ? formatCount(Math.round(value)) : String(Number(value.toPrecision(size >= 1000 ? 5 : 4))));
}

export function formatRows(count: number): string {
  return `${formatCount(count)} row${count === 1 ? "" : "s"}`;
}

/** A share as a percentage that never rounds to all or to none. */
export function formatShare(share: number): string {
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share < 0.001 && share > 0) return "<0.1%";
  return `${Number((share * 100).toFixed(1))}%`;
}
