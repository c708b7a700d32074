/** Thumbnails round the border of each class, placed so that none overlaps another. */

import type { Name } from "./names";
import { onScreen, type Placement, type Point } from "./placement";

export interface Thumbnail {
  row: number;
  point: Point;
  centre: Point;
}

const SECTORS = 28;
const CELL = 8;
const MOST_THUMBNAILS = 64;
const GAP = 3;

/** Each class's outermost rows in each direction from its centre, farthest first, and how full each cell is. */
function outermost(placement: Placement, codes: ArrayLike<number>) {
  const sums = new Map<number, Float64Array>();
  const columns = Math.floor(placement.width / CELL) + 1;
  const filled = new Uint8Array(columns * (Math.floor(placement.height / CELL) + 1));
  const stride = Math.ceil(codes.length / 2_000_000);
  for (const { count, rows, x, y } of onScreen(placement, stride)) {
    for (let j = 0; j < count; j++) {
      const sum = sums.get(codes[rows[j]]) ?? new Float64Array(5);
      if (!sum[0]++) sums.set(codes[rows[j]], sum);
      sum[1] += x[j];
      sum[2] += y[j];
      sum[3] += x[j] ** 2;
      sum[4] += y[j] ** 2;
      filled[Math.floor(y[j] / CELL) * columns + Math.floor(x[j] / CELL)] = 1;
    }
  }
  for (const sum of sums.values()) {
    for (const k of [1, 2, 3, 4]) sum[k] /= sum[0];
    for (const k of [3, 4]) sum[k] = Math.sqrt(Math.max(1, sum[k] - sum[k - 2] ** 2));
  }

  const best = new Map<number, { row: number; point: Point; angle: number; reach: number }>();
  for (const { count, rows, x, y } of onScreen(placement, stride)) {
    for (let j = 0; j < count; j++) {
      const sum = sums.get(codes[rows[j]]) as Float64Array;
      const u = (x[j] - sum[1]) / sum[3];
      const v = (y[j] - sum[2]) / sum[4];
      const angle = Math.atan2(v, u);
      const sector = codes[rows[j]] * (SECTORS + 1) + Math.floor((angle / Math.PI + 1) * (SECTORS / 2));
      const reach = u * u + v * v;
      if (reach > (best.get(sector)?.reach ?? -1))
        best.set(sector, { row: rows[j], point: [x[j], y[j]], angle, reach });
    }
  }
  const covered = ([x, y]: Point, half: number) => {
    let cells = 0;
    for (let row = Math.floor((y - half) / CELL); row * CELL < y + half; row++) {
      for (let column = Math.floor((x - half) / CELL); column * CELL < x + half; column++) {
        cells += filled[row * columns + column] ?? 0;
      }
    }
    return cells;
  };
  return { candidates: [...best.values()].sort((a, b) => b.reach - a.reach), covered };
}

/** Squares of `size` pixels, inside the plot, each near its row, off the names and over as few points as may be. */
export function placeThumbnails(
  placement: Placement,
  codes: ArrayLike<number>,
  size: number,
  names: Name[] = [],
): Thumbnail[] {
  const { candidates, covered } = outermost(placement, codes);
  const half = size / 2;
  const clamp = (value: number, length: number) => Math.max(half + 1, Math.min(length - half - 1, value));
  const apart = (a: Point, b: Point, by: number) => Math.abs(a[0] - b[0]) >= by || Math.abs(a[1] - b[1]) >= by;
  const offNames = ([atX, atY]: Point) =>
    names.every(
      ({ x, y, width }) => Math.abs(atX - x) >= half + width / 2 + GAP || Math.abs(atY - y) >= half + 3 * GAP,
    );
  const placed: Thumbnail[] = [];
  for (const { row, point, angle } of candidates) {
    if (placed.length === MOST_THUMBNAILS) break;
    if (placed.some(({ centre }) => !apart(centre, point, half + GAP))) continue;
    let best: Point | null = null;
    let least = 6;
    for (const distance of [0.95, 1.4, 1.9]) {
      for (const turn of [0, 0.6, -0.6, 1.2, -1.2, 2, -2]) {
        const centre: Point = [
          clamp(point[0] + Math.cos(angle + turn) * distance * size, placement.width),
          clamp(point[1] + Math.sin(angle + turn) * distance * size, placement.height),
        ];
        const cost = covered(centre, half) + distance + Math.abs(turn) / 2;
        const clear = (other: Thumbnail) =>
          apart(centre, other.centre, size + GAP) && apart(centre, other.point, half + GAP);
        if (cost < least && apart(centre, point, half + GAP) && placed.every(clear) && offNames(centre))
          [best, least] = [centre, cost];
      }
    }
    // Where points fill the plot, as in a zoom into a crowd, a thumbnail has to cover some.
    const over: Point = [clamp(point[0], placement.width), clamp(point[1], placement.height)];
    const atEdge = over[0] !== point[0] || over[1] !== point[1];
    if (!best && atEdge && offNames(over) && placed.every(({ centre }) => apart(centre, over, size + GAP))) best = over;
    if (best) placed.push({ row, point, centre: best });
  }
  return placed;
}
