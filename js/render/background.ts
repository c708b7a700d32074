/** The prediction behind the points. */

import { cellsInView } from "../geometry/cells";
import { apply } from "../geometry/placement";
import { certainty, regionWithin, type Vertex } from "../geometry/regions";
import type { Cells, Interval, Regions } from "../protocol";
import { rampCode } from "../state/colouring";
import { drawBox } from "./box";
import { MOST_FADE, strokeBoundary, toCanvas, VALUE_ALPHA } from "./canvas";
import { drawMesh } from "./mesh";
import { classColour, css, mix, pale, paletteOf } from "./palette";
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
  else if (scene.diff) drawDiff(context, scene, scene.diff.diagonal, scene.diff.judged);
  else if (background.kind === "regions") drawRegions(context, scene, background);
  else if (background.kind === "lanes") drawLanes(context, scene, background.classes);
  else if (background.kind === "cells") drawCells(context, scene, background);
  else if (background.kind === "values" && prediction.kind === "ramp") drawValues(context, scene, prediction.domain);
  else if (background.kind === "mesh") drawMesh(context, scene, background);
  if (scene.zoomMesh) drawMesh(context, scene, scene.zoomMesh);
  drawTrails(context, scene);
}

function drawDiff(context: Context, scene: Scene, diagonal: boolean, judged: boolean): void {
  const [[x0, x1], [y0, y1]] = scene.limits;
  const [low, high] = [Math.min(x0, y0, 0), Math.max(x1, y1, 0)];
  const through = (...corners: Vertex[]) =>
    new Path2D(`M${corners.map(([x, y]) => `${apply(scene.across, x, y)} ${apply(scene.down, x, y)}`).join("L")}`);
  const [better, worse] = diagonal
    ? [through([low, low], [high, high], [high, low]), through([low, low], [high, high], [low, high])]
    : [through([0, 0], [low, 0], [low, high], [0, high]), through([0, 0], [high, 0], [high, low], [0, low])];
  for (const [part, slot] of judged
    ? ([
        [better, 2],
        [worse, 8],
      ] as const)
    : []) {
    context.fillStyle = css(mix(scene.theme.paper, classColour(slot, scene.theme), scene.theme.dark ? 0.18 : 0.12));
    context.fill(part);
  }
  const lines = diagonal
    ? [through([low, low], [high, high])]
    : [through([low, 0], [high, 0]), through([0, low], [0, high])];
  for (const line of lines) strokeBoundary(context, scene, line, 1);
}

function drawCells(context: Context, scene: Scene, cells: Cells): void {
  const palette = paletteOf(scene.prediction, scene.theme);
  // A class's cells are filled as one path, so that no seam shows between them.
  const regions = new Map<number, Path2D>();
  const borders = new Path2D();
  for (const { code, corners } of cellsInView(cells, scene)) {
    const region = regions.get(code) ?? new Path2D();
    regions.set(code, region);
    region.moveTo(corners[0][0], corners[0][1]);
    corners.forEach(([x, y, beyond], k) => {
      const [toX, toY] = corners[(k + 1) % corners.length];
      region.lineTo(toX, toY);
      if (beyond < 0 || cells.classes[beyond] <= code) return;
      borders.moveTo(x, y);
      borders.lineTo(toX, toY);
    });
  }
  for (const [code, region] of regions) {
    context.fillStyle = css(pale(palette[code], scene.theme));
    context.fill(region);
  }
  context.strokeStyle = css(scene.theme.paper);
  context.lineWidth = 1;
  context.stroke(borders);
}

function drawLanes(context: Context, scene: Scene, classes: number[]): void {
  const { theme, width, height } = scene;
  const palette = paletteOf(scene.prediction, theme);
  const zero = Math.max(-2, Math.min(width + 2, apply(scene.across, 0, 0)));
  const pitch = -scene.down[1];
  context.fillStyle = css(pale(theme.grey, theme));
  context.fillRect(0, 0, width, height);
  for (let lane = 0; lane < classes.length; lane++) {
    const top = apply(scene.down, 0, 0.5 - lane);
    if (top > height || top + pitch < 0) continue;
    context.fillStyle = css(pale(palette[classes[lane]], theme));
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
