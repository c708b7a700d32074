/** When to draw: once a frame at most, a sample first when there are many rows, and the rest in slices of time. */

import { drawBackground } from "./background";
import type { Pixels } from "./discs";
import { type Layers, PointRenderer } from "./points";
import type { Scene } from "./scene";

const DRAFT_ROWS = 300_000;
const SLICE_MS = 24;
/** A scene that follows another this soon is part of a gesture or an animation. */
const SETTLE_MS = 120;
const OFF_SCREEN_MS = 400;

export interface Drawn {
  scene: Scene;
  complete: boolean;
  ringsOmitted: boolean;
}

export type Canvases = Record<"background" | "density" | "discs", HTMLCanvasElement>;

export class Painter {
  /** A plot that is scrolled out of sight is drawn rarely. */
  inViewport = true;
  private readonly points = new PointRenderer();
  private next: Scene | null = null;
  private shown: Scene | null = null;
  private lastDrawn = Number.NEGATIVE_INFINITY;
  private frame = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly canvases: Canvases,
    private readonly onDrawn: (drawn: Drawn) => void,
  ) {}

  show(scene: Scene): void {
    this.next = scene;
    if (this.frame) return;
    clearTimeout(this.timer);
    const wait = this.inViewport ? 0 : this.lastDrawn + OFF_SCREEN_MS - performance.now();
    if (wait > 0) this.timer = setTimeout(() => this.draw(), wait);
    else this.frame = requestAnimationFrame(() => this.draw());
  }

  stop(): void {
    cancelAnimationFrame(this.frame);
    clearTimeout(this.timer);
    this.frame = 0;
  }

  private draw(): void {
    this.frame = 0;
    const scene = this.next as Scene;
    const count = scene.columns[0].length;
    const hurried = performance.now() - this.lastDrawn < SETTLE_MS || count > 5 * DRAFT_ROWS;
    const stride = hurried ? Math.ceil(count / DRAFT_ROWS) : 1;
    const job = this.points.draw(scene, stride);
    let step = job.next();
    while (!step.done) step = job.next();
    this.present(scene, step.value, stride === 1 || !step.value.density);
    this.lastDrawn = performance.now();
    if (stride > 1 && step.value.density) {
      this.timer = setTimeout(() => this.finish(scene, this.points.draw(scene, 1)), SETTLE_MS);
    }
  }

  private finish(scene: Scene, job: Generator<void, Layers>): void {
    const deadline = performance.now() + SLICE_MS;
    let step = job.next();
    while (!step.done && performance.now() < deadline) step = job.next();
    if (step.done) this.present(scene, step.value, true);
    else this.timer = setTimeout(() => this.finish(scene, job));
  }

  private present(scene: Scene, { density, discs, ringsOmitted }: Layers, complete: boolean): void {
    if (scene !== this.shown) {
      const [width, height] = [Math.ceil(scene.width * scene.pixelRatio), Math.ceil(scene.height * scene.pixelRatio)];
      const context = sized(this.canvases.background, width, height);
      context.setTransform(width / scene.width, 0, 0, height / scene.height, 0, 0);
      drawBackground(context, scene);
    }
    put(this.canvases.density, density);
    put(this.canvases.discs, discs);
    this.shown = scene;
    this.onDrawn({ scene, complete, ringsOmitted });
  }
}

function sized(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  // Keeps the canvas in main memory, where its pixels come from.
  return canvas.getContext("2d", { willReadFrequently: true }) as CanvasRenderingContext2D;
}

function put(canvas: HTMLCanvasElement, pixels: Pixels | null): void {
  if (!pixels) sized(canvas, 1, 1).clearRect(0, 0, 1, 1);
  else {
    const image = new ImageData(pixels.data as Uint8ClampedArray<ArrayBuffer>, pixels.width, pixels.height);
    sized(canvas, pixels.width, pixels.height).putImageData(image, 0, 0);
  }
}
