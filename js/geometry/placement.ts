/** Where rows land in the plot area, in CSS pixels from its top left corner. */

import type { Column, Interval, Limits } from "../protocol";

export type Point = [number, number];
/** Weights of the three coordinates, and an offset. */
export type Affine = [number, number, number, number];

export interface Transform {
  across: Affine;
  down: Affine;
}

/** Everything needed to say which rows are on screen, and where. */
export interface Placement extends Transform {
  width: number;
  height: number;
  columns: [Column, Column, Column];
  visible: Uint8Array | null;
}

export function flatTransform([[x0, x1], [y0, y1]]: Limits, width: number, height: number): Transform {
  const sx = width / (x1 - x0);
  const sy = height / (y1 - y0);
  return { across: [sx, 0, 0, -x0 * sx], down: [0, -sy, 0, y1 * sy] };
}

export function apply([a, b, c, offset]: Affine, x: number, y: number, z = 0): number {
  return a * x + b * y + c * z + offset;
}

export function place({ columns: [x, y, z], across, down }: Placement, row: number): Point {
  return [apply(across, x[row], y[row], z[row]), apply(down, x[row], y[row], z[row])];
}

/** A block of rows that are on screen. The arrays are reused for the next block. */
export interface Block {
  count: number;
  rows: Uint32Array;
  x: Float64Array;
  y: Float64Array;
}

const BLOCK_ROWS = 16384;

/**
 * Walk the rows that are visible and inside the plot area. Drawing, the lasso and hover all go through here,
 * so they cannot disagree. With a `stride`, take one row at random from each run of that many. With `around`, skip
 * the rows outside the box that holds those points.
 */
export function* onScreen(placement: Placement, stride = 1, around?: Point[]): Generator<Block> {
  const [across, down] = [placement.width, placement.height].map((length, axis): Interval => {
    const ends = around?.map((point) => point[axis]) ?? [0, length];
    const [low, high] = [Math.min, Math.max].map((pick) => ends.reduce((a, b) => pick(a, b)));
    return [Math.max(0, low), Math.min(length, high)];
  });
  const total = Math.floor(placement.columns[0].length / stride);
  const size = Math.min(BLOCK_ROWS, total);
  const block = { count: 0, rows: new Uint32Array(size), x: new Float64Array(size), y: new Float64Array(size) };
  for (let start = 0; start < total; start += size) {
    fill(block, placement, start, Math.min(total, start + size), stride, [across, down]);
    yield block;
  }
}

function fill(block: Block, placement: Placement, start: number, end: number, stride: number, box: Limits): void {
  const [[x0, x1], [y0, y1]] = box;
  const { visible } = placement;
  const [xs, ys, zs] = placement.columns;
  const [a, b, c, left] = placement.across;
  const [d, e, f, top] = placement.down;
  const { rows, x, y } = block;
  let count = 0;
  for (let j = start; j < end; j++) {
    const i = stride === 1 ? j : j * stride + ((Math.imul(j, 0x9e3779b1) >>> 8) % stride);
    const px = a * xs[i] + b * ys[i] + c * zs[i] + left;
    const py = d * xs[i] + e * ys[i] + f * zs[i] + top;
    rows[count] = i;
    x[count] = px;
    y[count] = py;
    // Without a branch, which rows in no order would often defeat.
    count += +(px >= x0) & +(px <= x1) & +(py >= y0) & +(py <= y1) & (visible === null ? 1 : visible[i]);
  }
  block.count = count;
}

/** The limits after moving the picture by a share of the plot's size, then scaling it about a point in it. */
export function panZoom(limits: Limits, [dx, dy]: Point, scale = 1, [u, v]: Point = [0.5, 0.5]): Limits {
  const move = ([low, high]: Interval, by: number, about: number): Interval => {
    const span = (high - low) / scale;
    const start = low + (about - by) * (high - low) - about * span;
    return [start, start + span];
  };
  const next: Limits = [move(limits[0], dx, u), move(limits[1], -dy, 1 - v)];
  // Past these, doubles can no longer tell neighbouring pixels apart, or overflow.
  const usable = ([low, high]: Interval) => high - low > 1e-11 * Math.abs(low) + 1e-200 && high - low < 1e200;
  return scale === 1 || next.every(usable) ? next : limits;
}
