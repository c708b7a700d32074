/** What every kind of background is drawn with. */

import { css, mix } from "./palette";
import type { Scene } from "./scene";

export const MOST_FADE = 0.62; // an unsure region keeps enough of its colour to be named
export const VALUE_ALPHA = 0.32;

export function strokeBoundary(context: CanvasRenderingContext2D, { theme }: Scene, path: Path2D, width = 1.5): void {
  context.strokeStyle = css(mix(theme.ink, theme.paper, 0.15));
  context.lineWidth = width;
  context.lineJoin = "round";
  context.stroke(path);
}

export function toCanvas(image: ImageData): OffscreenCanvas {
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}
