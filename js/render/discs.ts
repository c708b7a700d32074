/** Few points: anti-aliased discs, written straight into pixels. */

import { apply, place } from "../geometry/placement";
import { mix, paletteOf } from "./palette";
import type { Scene } from "./scene";

/** RGBA bytes, as in ImageData. */
export interface Pixels {
  width: number;
  height: number;
  data: Uint8ClampedArray;
}

export const DIMMED = 0.2;
/** The least radius of a prominent row, where those are few, and the opacity of the others. */
export const [PROMINENT, FADED] = [3.6, 0.4];
const FEW_PROMINENT = 600;

/** Lay a colour over one pixel. */
export function blend(data: Uint8ClampedArray, k: number, red: number, green: number, blue: number, alpha: number) {
  const under = (data[k + 3] / 255) * (1 - alpha);
  const total = alpha + under;
  const share = alpha / total;
  data[k] += (red - data[k]) * share;
  data[k + 1] += (green - data[k + 1]) * share;
  data[k + 2] += (blue - data[k + 2]) * share;
  data[k + 3] = total * 255;
}

/** A disc, or with an `inner` radius a ring. */
function stamp(image: Pixels, x: number, y: number, inner: number, outer: number, colour: number, alpha: number) {
  const { width, height, data } = image;
  const [red, green, blue] = [colour >> 16, (colour >> 8) & 255, colour & 255];
  const reach = outer + 0.5;
  const [left, right] = [Math.max(0, Math.floor(x - outer)), Math.min(width - 1, Math.floor(x + outer))];
  const bottom = Math.min(height - 1, Math.floor(y + outer));
  for (let row = Math.max(0, Math.floor(y - outer)); row <= bottom; row++) {
    const dy = row + 0.5 - y;
    for (let column = left; column <= right; column++) {
      const dx = column + 0.5 - x;
      const distance = Math.sqrt(dx * dx + dy * dy);
      const cover = Math.min(1, reach - distance, inner ? distance - inner + 0.5 : 1);
      if (cover > 0) blend(data, (row * width + column) * 4, red, green, blue, cover * alpha);
    }
  }
}

/** In CSS pixels, smaller as the plot gets crowded. */
export function radiusFor(count: number, { width, height }: Scene): number {
  return Math.max(1.5, Math.min(4, 1.05 * ((width * height) / Math.max(count, 1)) ** 0.185));
}

/** Draw these rows: dimmed first, mistakes last, and else by depth or shuffled, so that no class buries another. */
export function drawDiscs(image: Pixels, scene: Scene, rows: Uint32Array, radius: number, rings: boolean): void {
  const { selected, prominent, wrong, hollow, theme, box3d } = scene;
  const [xs, ys, zs] = scene.columns;
  /** From 0 at the back to 1 at the front. */
  const depthOf = (row: number) =>
    box3d ? Math.max(0, Math.min(1, 0.5 + apply(box3d.depth, xs[row], ys[row], zs[row]) / 2.4)) : 1;
  const fills = paletteOf(scene.fill, theme);
  const predictions = paletteOf(scene.prediction, theme);
  const [sx, sy] = [image.width / scene.width, image.height / scene.height];
  const [gap, band] = [Math.min(1.3, radius * 0.38) * sx, Math.min(1.5, 0.5 + radius * 0.28) * sx];

  const isFew = prominent && rows.reduce((count, row) => count + prominent[row], 0) < FEW_PROMINENT;
  const large = isFew ? Math.max(radius, PROMINENT) : radius;

  const order = Float64Array.from(rows, (row) => {
    const layer = (selected?.[row] ? 2 : 0) + (box3d ? 0 : wrong?.[row] || prominent?.[row] || 0);
    const rank = box3d ? Math.floor(depthOf(row) * 65535) : Math.imul(row, 0x9e3779b1) >>> 16;
    return (layer * 65536 + rank) * 2 ** 32 + row;
  }).sort();
  for (const key of order) {
    const row = key % 2 ** 32;
    const [px, py] = place(scene, row);
    const [x, y] = [px * sx, py * sy];
    const dimmed = selected !== null && !selected[row];
    // In 3D, far points are smaller and hazier.
    const near = depthOf(row);
    const own = prominent?.[row] ? large : radius;
    const faded = prominent && !prominent[row] ? FADED : 1;
    const r = own * sx * (box3d ? 0.65 + 0.55 * near : 1);
    const fill = mix(fills[scene.fill.codes[row]], theme.paper, Math.max(0, 0.75 - near) * 0.7);
    if (rings && wrong?.[row]) {
      if (!dimmed) stamp(image, x, y, 0, r + gap, theme.paper, 0.85);
      stamp(image, x, y, r + gap, r + gap + band, predictions[scene.prediction.codes[row]], dimmed ? DIMMED : faded);
    } else if (own > 2.4 && !dimmed) {
      stamp(image, x, y, r - 0.3, r + 0.7 * sx, theme.paper, 0.7);
    }
    const hole = hollow?.[row] ? r * 0.65 : 0;
    if (dimmed) stamp(image, x, y, hole, r, mix(fill, theme.grey, 0.35), DIMMED);
    else stamp(image, x, y, hole, r, fill, faded * (own > 2.4 ? 0.92 : 0.75));
  }
}
