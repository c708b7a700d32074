/** The prediction behind the points. */

import { apply } from "../geometry/placement";
import { certainty, regionWithin, type Vertex } from "../geometry/regions";
import { rampCode } from "../state/colouring";
import type { Interval, Regions } from "../state/types";
import { drawBox } from "./box";
import { MOST_FADE, strokeBoundary, toCanvas, VALUE_ALPHA } from "./canvas";
import { drawMesh } from "./mesh";
import { css, mix, pale, paletteOf } from "./palette";
import type { Scene } from "./scene";
import { drawTrails } from "./trails";

type Context = CanvasRenderingContext2D;

const FADE_CELLS = 96;

/** Draws in CSS pixels. */
export function drawBackground(context: Context, scene: Scene): void {
  context.fillStyle = css(scene.theme.paper);
  context.fillRect(0, 0, scene.width, scene.height);
  const { background, prediction, box3d } = scene;
  if (box3d) drawBox(context, scene, box3d);
  else if (background.kind === "regions") drawRegions(context, scene, background);
  else if (background.kind === "lanes") drawLanes(context, scene, background.count);
  else if (background.kind === "values" && prediction.kind === "ramp") drawValues(context, scene, prediction.domain);
  else if (background.kind === "mesh") drawMesh(context, scene, background);
  if (scene.zoomMesh) drawMesh(context, scene, scene.zoomMesh);
  drawTrails(context, scene);
}

function drawLanes(context: Context, scene: Scene, count: number): void {
  const { theme, width, height } = scene;
  const palette = paletteOf(scene.prediction, theme);
  const zero = Math.max(-2, Math.min(width + 2, apply(scene.across, 0, 0)));
  const pitch = -scene.down[1];
  context.fillStyle = css(pale(theme.grey, theme));
  context.fillRect(0, 0, width, height);
  for (let lane = 0; lane < count; lane++) {
    const top = apply(scene.down, 0, 0.5 - lane);
    if (top > height || top + pitch < 0) continue;
    context.fillStyle = css(pale(palette[lane], theme));
    context.fillRect(zero, top, width - zero, pitch);
    context.fillStyle = css(theme.paper);
    if (pitch > 8) context.fillRect(0, Math.round(top), width, 1);
  }
  strokeBoundary(context, scene, new Path2D(`M${zero} 0v${height}`));
}

function drawRegions(context: Context, scene: Scene, regions: Regions): void {
  const [[x0, x1], [y0, y1]] = scene.limits;
  // Wider than the plot, so that only edges between regions are stroked in view.
  const [dx, dy] = [(x1 - x0) / 20, (y1 - y0) / 20];
  const around: Vertex[] = [
    [x0 - dx, y0 - dy],
    [x1 + dx, y0 - dy],
    [x1 + dx, y1 + dy],
    [x0 - dx, y1 + dy],
  ];
  const palette = paletteOf(scene.prediction, scene.theme);
  const outlines = new Path2D();
  regions.classes.forEach((code, region) => {
    const path = new Path2D();
    for (const [x, y] of regionWithin(regions, region, around)) {
      path.lineTo(apply(scene.across, x, y), apply(scene.down, x, y));
    }
    path.closePath();
    context.fillStyle = css(pale(palette.at(code) as number, scene.theme));
    context.fill(path);
    outlines.addPath(path);
  });
  if (regions.softmax) fadeWhereUnsure(context, scene, regions);
  strokeBoundary(context, scene, outlines);
}

function fadeWhereUnsure(context: Context, scene: Scene, regions: Regions): void {
  const [[x0, x1], [y0, y1]] = scene.limits;
  const upright = regions.slopes.every((slope) => slope[1] === 0);
  const veil = upright ? new ImageData(Math.ceil(scene.width), 1) : new ImageData(FADE_CELLS, FADE_CELLS / 2);
  const { paper } = scene.theme;
  for (let row = 0, k = 0; row < veil.height; row++) {
    for (let column = 0; column < veil.width; column++, k += 4) {
      const at = [x0 + ((column + 0.5) / veil.width) * (x1 - x0), y1 - ((row + 0.5) / veil.height) * (y1 - y0)];
      veil.data.set([paper >> 16, (paper >> 8) & 255, paper & 255, 255 * MOST_FADE * (1 - certainty(regions, at))], k);
    }
  }
  context.drawImage(toCanvas(veil), 0, 0, scene.width, scene.height);
}

function drawValues(context: Context, scene: Scene, domain: Interval): void {
  const [x0, x1] = scene.limits[0];
  const palette = paletteOf(scene.prediction, scene.theme);
  const strip = new ImageData(Math.ceil(scene.width), 1);
  for (let column = 0; column < strip.width; column++) {
    const value = x0 + ((column + 0.5) / strip.width) * (x1 - x0);
    const colour = mix(scene.theme.paper, palette[rampCode(value, domain)], VALUE_ALPHA);
    strip.data.set([colour >> 16, (colour >> 8) & 255, colour & 255, 255], column * 4);
  }
  context.drawImage(toCanvas(strip), 0, 0, scene.width, scene.height);
}
