/** The prediction behind the points. */

import { apply } from "../geometry/placement";
import { certainty, regionWithin, type Vertex } from "../geometry/regions";
import { rampCode } from "../state/colouring";
import type { Interval, Regions } from "../state/types";
import { css, mix, pale, paletteOf } from "./palette";
import type { Scene } from "./scene";

type Context = CanvasRenderingContext2D;

const FADE_CELLS = 96;
const MOST_FADE = 0.62; // an unsure region keeps enough of its colour to be named

/** Draws in CSS pixels. */
export function drawBackground(context: Context, scene: Scene): void {
  context.fillStyle = css(scene.theme.paper);
  context.fillRect(0, 0, scene.width, scene.height);
  if (scene.background.kind === "regions") drawRegions(context, scene, scene.background);
  else if (scene.prediction.kind === "ramp") drawValues(context, scene, scene.prediction.domain);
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

export function strokeBoundary(context: Context, { theme }: Scene, path: Path2D): void {
  context.strokeStyle = css(mix(theme.ink, theme.paper, 0.15));
  context.lineWidth = 1.5;
  context.lineJoin = "round";
  context.stroke(path);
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

export function toCanvas(image: ImageData): OffscreenCanvas {
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

function drawValues(context: Context, scene: Scene, domain: Interval): void {
  const [x0, x1] = scene.limits[0];
  const palette = paletteOf(scene.prediction, scene.theme);
  const strip = new ImageData(Math.ceil(scene.width), 1);
  for (let column = 0; column < strip.width; column++) {
    const value = x0 + ((column + 0.5) / strip.width) * (x1 - x0);
    const colour = mix(scene.theme.paper, palette[rampCode(value, domain)], 0.32);
    strip.data.set([colour >> 16, (colour >> 8) & 255, colour & 255, 255], column * 4);
  }
  context.drawImage(toCanvas(strip), 0, 0, scene.width, scene.height);
}
