/** The shapes of a map's cells. Each is convex, and knows the cell beyond each of its edges. */

import type { Cells, Limits } from "../protocol";
import { apply, type Transform } from "./placement";

/** A vertex, and the cell beyond the edge that starts at it; -1 at the edge of the box. */
export type Corner = [x: number, y: number, beyond: number];

export interface Shape {
  code: number;
  corners: Corner[];
}

/** Shapes are cut for a box this many times wider than the view, so that a pan or a zoom seldom needs new ones. */
const REACH = 20;
const cut = new WeakMap<Cells, { box: Limits; shapes: Shape[] }>();

/** The part of a polygon where a x + b y + c is not negative. */
function clipped(corners: Corner[], a: number, b: number, c: number, beyond: number): Corner[] {
  let isWhole = true;
  for (let k = 0; k < corners.length && isWhole; k++) isWhole = a * corners[k][0] + b * corners[k][1] + c >= 0;
  if (isWhole) return corners;
  const kept: Corner[] = [];
  corners.forEach((from, k) => {
    const to = corners[(k + 1) % corners.length];
    const [u, v] = [a * from[0] + b * from[1] + c, a * to[0] + b * to[1] + c];
    if (u >= 0) kept.push(from);
    if (u >= 0 === v >= 0) return;
    const share = u / (u - v);
    kept.push([from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share, u >= 0 ? beyond : from[2]]);
  });
  return kept;
}

function shapesIn({ classes, slopes, offsets }: Cells, [[x0, x1], [y0, y1]]: Limits): Shape[] {
  return Array.from(classes, (code, cell) => {
    let corners: Corner[] = [
      [x0, y0, -1],
      [x1, y0, -1],
      [x1, y1, -1],
      [x0, y1, -1],
    ];
    for (let rival = 0; rival < classes.length && corners.length; rival++) {
      const a = slopes[2 * cell] - slopes[2 * rival];
      const b = slopes[2 * cell + 1] - slopes[2 * rival + 1];
      const c = offsets[cell] - offsets[rival];
      corners = rival < cell && !a && !b && !c ? [] : clipped(corners, a, b, c, rival);
    }
    return { code, corners };
  });
}

/** The cells that are in view, in pixels, cut off at the edge of the plot. */
export function cellsInView(
  cells: Cells,
  view: Transform & { limits: Limits; width: number; height: number },
): Shape[] {
  const { limits, across, down, width, height } = view;
  let known = cut.get(cells);
  if (!known?.box.every(([low, high], axis) => low <= limits[axis][0] && limits[axis][1] <= high)) {
    const box = limits.map(([low, high]) => [low - REACH * (high - low), high + REACH * (high - low)]) as Limits;
    known = { box, shapes: shapesIn(cells, box) };
    cut.set(cells, known);
  }
  const sides = [
    [1, 0, 0],
    [-1, 0, width],
    [0, 1, 0],
    [0, -1, height],
  ];
  return known.shapes.flatMap(({ code, corners }) => {
    const placed = corners.map(([x, y, beyond]): Corner => [apply(across, x, y), apply(down, x, y), beyond]);
    const inside = sides.reduce((polygon, [a, b, c]) => clipped(polygon, a, b, c, -1), placed);
    return inside.length > 2 ? { code, corners: inside } : [];
  });
}

/** A polygon's area, and its centre of mass. */
export function massOf(corners: Corner[]): { area: number; x: number; y: number } {
  let [twice, x, y] = [0, 0, 0];
  corners.forEach(([x0, y0], k) => {
    const [x1, y1] = corners[(k + 1) % corners.length];
    const cross = x0 * y1 - x1 * y0;
    [twice, x, y] = [twice + cross, x + (x0 + x1) * cross, y + (y0 + y1) * cross];
  });
  return { area: Math.abs(twice) / 2, x: x / (3 * twice), y: y / (3 * twice) };
}
