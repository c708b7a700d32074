/** Many points: sums for each pixel, shaded by density, so that the picture does not depend on row order. */

import type { Block } from "../geometry/placement";
import { blend, type Pixels } from "./discs";
import { paletteOf } from "./palette";
import type { Scene } from "./scene";

// How a point spreads to the pixels beside it and at its corners. A lone one stays a visible dot.
const SIDE = 0.7;
const CORNER = 0.3;
const LONE_ALPHA = 0.7;

/** A count and the sums of red, green and blue, for each CSS pixel and a border of one. */
export class Density {
  readonly width: number;
  readonly height: number;
  private readonly sums: Uint32Array;
  private readonly blurred: Float32Array;

  constructor(scene: Scene) {
    this.width = Math.ceil(scene.width);
    this.height = Math.ceil(scene.height);
    this.sums = new Uint32Array((this.width + 3) * (this.height + 3) * 4);
    this.blurred = new Float32Array(this.sums.length);
  }

  fits(scene: Scene): boolean {
    return this.width === Math.ceil(scene.width) && this.height === Math.ceil(scene.height);
  }

  /** Start a picture, and return what adds a block of rows to it; with `only`, just the rows marked there. */
  begin(scene: Scene, only: Uint8Array | null): (block: Block) => void {
    const sums = this.sums.fill(0);
    const palette = paletteOf(scene.fill, scene.theme);
    const { codes } = scene.fill;
    const line = this.width + 3;
    const [sx, sy] = [this.width / scene.width, this.height / scene.height];
    return ({ count, rows, x, y }) => {
      for (let j = 0; j < count; j++) {
        if (only !== null && !only[rows[j]]) continue;
        const k = ((((y[j] * sy) | 0) + 1) * line + ((x[j] * sx) | 0) + 1) * 4;
        const colour = palette[codes[rows[j]]];
        sums[k]++;
        sums[k + 1] += colour >> 16;
        sums[k + 2] += (colour >> 8) & 255;
        sums[k + 3] += colour & 255;
      }
    };
  }

  /** Lay the sums over an image of the same size. Each row that was added stands for `stride` rows. */
  shade(image: Pixels, scene: Scene, stride: number, opacity: number): void {
    const { blurred, width, height } = this;
    const most = Math.log(Math.max(this.blur() * stride, 40));
    const towards = scene.theme.dark ? 255 : 0;
    for (let row = 0; row < height; row++) {
      for (let column = 0, k = ((row + 1) * (width + 3) + 1) * 4; column < width; column++, k += 4) {
        const weight = blurred[k];
        if (weight === 0) continue;
        const level = weight <= 1 ? 0 : Math.min(1, Math.log(1 + (weight - 1) * stride) / most);
        const alpha = weight <= 1 ? weight * LONE_ALPHA : Math.min(1, LONE_ALPHA + level * 0.7);
        const deep = 0.55 * level ** 3;
        const scale = (1 - deep) / weight;
        const tint = towards * deep;
        blend(
          image.data,
          (row * width + column) * 4,
          blurred[k + 1] * scale + tint,
          blurred[k + 2] * scale + tint,
          blurred[k + 3] * scale + tint,
          alpha * opacity,
        );
      }
    }
  }

  /** Fills `blurred`, and returns about its greatest weight. */
  private blur(): number {
    const { sums } = this;
    const blurred = this.blurred.fill(0);
    const line = (this.width + 3) * 4;
    const offsets = Int32Array.of(0, -4, 4, -line, line, -line - 4, -line + 4, line - 4, line + 4);
    const weights = Float32Array.of(1, SIDE, SIDE, SIDE, SIDE, CORNER, CORNER, CORNER, CORNER);
    let most = 0;
    for (let k = 0; k < sums.length; k += 4) {
      const count = sums[k];
      if (count === 0) continue;
      if (count > most) most = count;
      for (let n = 0; n < 9; n++) {
        const to = k + offsets[n];
        blurred[to] += weights[n] * count;
        blurred[to + 1] += weights[n] * sums[k + 1];
        blurred[to + 2] += weights[n] * sums[k + 2];
        blurred[to + 3] += weights[n] * sums[k + 3];
      }
    }
    return most * 4;
  }
}
