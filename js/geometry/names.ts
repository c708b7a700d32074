/** Where classes' names are written on a map. featviz_widget/_io/pictures/names.py keeps them apart the same way. */

import { massOf, type Shape } from "./cells";
import { apply, type Placement } from "./placement";

/** By its centre, in pixels. */
export interface Name {
  code: number;
  x: number;
  y: number;
  width: number;
}

const GAP = 8;
const MOST_COVER = 0.09; // of the plot, by all the names together
const LEAST_REGION = 0.03; // of the plot, for a region to be named away from its rows
const REPEAT_AFTER = 150; // pixels
const FEW_ROWS = 12; // for each name, which would hide them if it were written over them

/** As many as fit, in order. `widthOf` gives 0 for a class that is not to be named. Others have `taken` some room. */
export function placeNames(
  placement: Placement,
  { classes, x: xs, y: ys }: Record<"classes" | "x" | "y", ArrayLike<number>>,
  regions: Shape[],
  widthOf: (code: number) => number,
  height: number,
  taken: Name[] = [],
): Name[] {
  const { across, down, width: right, height: bottom } = placement;
  const lift = placement.columns[0].length < FEW_ROWS * classes.length ? height / 2 + 5 : 0;
  const anchors = Array.from(classes, (code, k) => ({
    code,
    x: apply(across, xs[k], ys[k]),
    y: apply(down, xs[k], ys[k]),
  })).filter(({ x, y }) => x >= 0 && x <= right && y >= 0 && y <= bottom);
  const large = regions
    .map(({ code, corners }) => ({ code, ...massOf(corners) }))
    .filter(({ area }) => area > LEAST_REGION * right * bottom)
    .sort((a, b) => b.area - a.area);

  const placed: Name[] = [];
  let room = MOST_COVER * right * bottom;
  const clamp = (centre: number, size: number, end: number) =>
    Math.max(size / 2 + 3, Math.min(end - size / 2 - 3, centre));
  const write = (code: number, atX: number, atY: number, repeatAfter: number) => {
    const width = room > 0 ? widthOf(code) : 0;
    const [x, y] = [clamp(atX, width, right), clamp(atY, height, bottom)];
    const isClear = (other: Name) =>
      Math.abs(other.x - x) >= (other.width + width) / 2 + GAP || Math.abs(other.y - y) >= height + GAP / 2;
    const isNew = (other: Name) => other.code !== code || Math.hypot(other.x - x, other.y - y) > repeatAfter + width;
    if (!width || width + 6 > right || !taken.every(isClear) || !placed.every(isClear) || !placed.every(isNew)) return;
    placed.push({ code, x, y, width });
    room -= width * height;
  };
  for (const { code, x, y } of anchors) write(code, x, y - lift, REPEAT_AFTER);
  for (const { code, x, y } of large) write(code, x, y, Number.POSITIVE_INFINITY);
  return placed;
}
