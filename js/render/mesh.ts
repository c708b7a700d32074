/** A background that was sampled from the model. */

import { contours, decodeRuns } from "../geometry/mesh";
import { apply } from "../geometry/placement";
import type { Mesh } from "../protocol";
import { rampCode } from "../state/colouring";
import { MOST_FADE, strokeBoundary, toCanvas, VALUE_ALPHA } from "./canvas";
import { mix, pale, paletteOf } from "./palette";
import type { Scene } from "./scene";

interface MeshImage {
  mesh: Mesh;
  key: string;
  regions: OffscreenCanvas;
  lines: Path2D;
  unsure: OffscreenCanvas | null;
  far: OffscreenCanvas;
}

const MOST_FAR_FADE = 0.88;
const MOST_KEPT = 12; // each is 4 MB, and a timeline has many
let kept: MeshImage[] = [];

export function drawMesh(context: CanvasRenderingContext2D, scene: Scene, mesh: Mesh): void {
  const { regions, lines, unsure, far } = cachedImage(scene, mesh);
  const [[x0, x1], [y0, y1]] = mesh.window;
  const [left, bottom] = [apply(scene.across, x0, 0), apply(scene.down, 0, y0)];
  const [width, height] = [apply(scene.across, x1, 0) - left, apply(scene.down, 0, y1) - bottom];
  const fromNodes = (size: number) => new DOMMatrix([width / (size - 1), 0, 0, height / (size - 1), left, bottom]);
  // A pixel of an image is centred on its node.
  const lay = (image: OffscreenCanvas, smooth: boolean) => {
    const { a, d, e, f } = fromNodes(image.width);
    context.save();
    context.transform(a, 0, 0, d, e, f);
    context.imageSmoothingEnabled = smooth;
    context.drawImage(image, -0.5, -0.5);
    context.restore();
  };
  context.save();
  context.beginPath();
  context.rect(left, bottom, width, height);
  context.clip();
  lay(regions, false);
  if (unsure) lay(unsure, true);
  const placed = new Path2D();
  placed.addPath(lines, fromNodes(mesh.size));
  context.lineCap = "round";
  strokeBoundary(context, scene, placed, 1.2);
  if (scene.fade) lay(far, true);
  context.restore();
}

function cachedImage(scene: Scene, mesh: Mesh): MeshImage {
  const { prediction, theme } = scene;
  const key = `${theme.dark} ${prediction.kind === "ramp" && prediction.domain}`;
  const found = kept.find((each) => each.mesh === mesh && each.key === key) ?? paint(scene, mesh, key);
  kept = [found, ...kept.filter((each) => each !== found)].slice(0, MOST_KEPT);
  return found;
}

function paint({ prediction, theme }: Scene, mesh: Mesh, key: string): MeshImage {
  const { size, starts, runs } = mesh;
  const isRamp = prediction.kind === "ramp";
  const inks = paletteOf(prediction, theme).map((ink) =>
    isRamp ? mix(theme.paper, ink, VALUE_ALPHA) : pale(ink, theme),
  );
  const image = new ImageData(size, size);
  const pixels = new Uint32Array(image.data.buffer);
  for (let k = 0; k < starts.length; k++) {
    const ink = inks.at(isRamp ? rampCode(runs[k], prediction.domain) : runs[k]) as number;
    pixels.fill(rgba(ink, 255), starts[k], starts[k + 1]);
  }
  const lines = new Path2D();
  const segments = isRamp ? [] : contours(decodeRuns(mesh), size);
  for (let k = 0; k < segments.length; k += 4) {
    lines.moveTo(segments[k], segments[k + 1]);
    lines.lineTo(segments[k + 2], segments[k + 3]);
  }
  const veil = (shares: Uint8Array, most: number) => {
    const side = Math.sqrt(shares.length);
    const square = new ImageData(side, side);
    new Uint32Array(square.data.buffer).set(Array.from(shares, (share) => rgba(theme.paper, most * (255 - share))));
    return toCanvas(square);
  };
  const unsure = mesh.certainty && veil(mesh.certainty, MOST_FADE);
  return { mesh, key, regions: toCanvas(image), lines, unsure, far: veil(mesh.nearness, MOST_FAR_FADE) };
}

function rgba(colour: number, alpha: number): number {
  return (alpha << 24) | ((colour & 255) << 16) | (colour & 0xff00) | (colour >> 16);
}
