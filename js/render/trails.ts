/** Where the selected rows were in earlier epochs. */

import { apply, place } from "../geometry/placement";
import { css, paletteOf } from "./palette";
import type { Scene } from "./scene";

const MOST_TRAILS = 120;
const MOST_STEPS = 60;

export function drawTrails(context: CanvasRenderingContext2D, scene: Scene): void {
  if (!scene.trails) return;
  const { rows, past } = scene.trails;
  const steps = past.filter((_, k) => k % Math.ceil(past.length / MOST_STEPS) === 0);
  const stride = Math.ceil(rows.length / MOST_TRAILS);
  const palette = paletteOf(scene.fill, scene.theme);
  context.lineWidth = 1.2;
  context.lineJoin = "round";
  context.globalAlpha = rows.length > 30 ? 0.3 : 0.6;
  for (let j = 0; j < rows.length; j += stride) {
    const row = rows[j];
    if (scene.visible?.[row] === 0) continue;
    context.strokeStyle = css(palette[scene.fill.codes[row]]);
    context.beginPath();
    // The canvas skips a place that is NaN, such as a diverged epoch's.
    for (const {
      columns: [x, y, z = y],
    } of steps) {
      context.lineTo(apply(scene.across, x[row], y[row], z[row]), apply(scene.down, x[row], y[row], z[row]));
    }
    context.lineTo(...place(scene, row));
    context.stroke();
  }
  context.globalAlpha = 1;
}
