/** Where topics' names belong on a map. featviz_widget/_io/pictures/topics.py puts them in the same places. */

import { group, least, median } from "d3-array";
import type { Codes, Column, Limits } from "../protocol";

const MOST_ROWS = 20_000;
/** The zoom from which the fine topics are named in place of the broad ones. */
const FINE_ZOOM = 1.8;

export function isZoomedIn(limits: Limits, bounds: [number, number][]): boolean {
  const share = (axis: number) => (limits[axis][1] - limits[axis][0]) / (bounds[axis][1] - bounds[axis][0]);
  return share(0) * share(1) <= FINE_ZOOM ** -2;
}

/** Largest first, each at the row nearest to the middle of its own. `names` gives the name of each code. */
export function topicAnchors(codes: Codes, names: number[], [xs, ys]: Column[]) {
  const step = Math.ceil(codes.length / MOST_ROWS);
  const rows = Array.from({ length: Math.ceil(codes.length / step) }, (_, k) => k * step).filter(
    (row) => codes[row] < names.length && Number.isFinite(xs[row]),
  );
  const topics = [...group(rows, (row) => names[codes[row]])].sort(([, a], [, b]) => b.length - a.length);
  const middles = topics.map(([, members]) => {
    const [x, y] = [xs, ys].map((column) => median(members, (row) => column[row]) as number);
    return least(members, (row: number) => Math.hypot(xs[row] - x, ys[row] - y)) as number;
  });
  return { classes: topics.map(([name]) => name), x: middles.map((row) => xs[row]), y: middles.map((row) => ys[row]) };
}
