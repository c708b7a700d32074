/** Choosing between discs and density, and drawing the points in steps that can be paused. */

import { type Block, onScreen } from "../geometry/placement";
import { Density } from "./density";
import { DIMMED, drawDiscs, FADED, type Pixels, radiusFor } from "./discs";
import type { Scene } from "./scene";

const MOST_DISCS = 20_000;
/** More rings or selected discs than this would bury the points under them. */
const MOST_MARKS = 2500;

export interface Layers {
  /** At one pixel to a CSS pixel. */
  density: Pixels | null;
  /** At the screen's resolution. */
  discs: Pixels | null;
  ringsOmitted: boolean;
}

/** Keeps the rows of each block that are marked in any of some masks, until there are too many. */
class BoundedRowList {
  private readonly kept: Uint32Array;
  private count = 0;

  constructor(
    most: number,
    private readonly masks?: (Uint8Array | null)[],
  ) {
    this.kept = new Uint32Array(Math.ceil(most));
  }

  add({ count, rows }: Block): void {
    const [first, second] = this.masks ?? [];
    if (this.masks && !first && !second) return;
    for (let j = 0; j < count && this.count <= this.kept.length; j++) {
      if (!this.masks || first?.[rows[j]] || second?.[rows[j]]) this.kept[this.count++] = rows[j];
    }
  }

  get rows(): Uint32Array | null {
    return this.count > this.kept.length ? null : this.kept.subarray(0, this.count);
  }
}

export class PointRenderer {
  private density?: Density;

  /** With a `stride`, draws a fair sample. Yields between blocks of rows. */
  *draw(scene: Scene, stride: number): Generator<void, Layers> {
    const all = new BoundedRowList(MOST_DISCS / stride);
    const wrong = new BoundedRowList(MOST_MARKS / stride, [scene.wrong]);
    const third = new BoundedRowList(MOST_DISCS / stride, [scene.hollow]);
    const chosen = new BoundedRowList(MOST_MARKS / stride, [scene.selected, scene.prominent]);
    const add = scene.columns[0].length > MOST_DISCS ? this.densityFor(scene).begin(scene, null) : null;
    for (const block of onScreen(scene, stride)) {
      for (const list of [all, wrong, third, chosen]) list.add(block);
      add?.(block);
      yield;
    }

    if (all.rows && stride > 1) return yield* this.draw(scene, 1);
    const marked = wrong.rows;
    if (all.rows) {
      const discs = blank(scene, scene.pixelRatio);
      drawDiscs(discs, scene, all.rows, radiusFor(all.rows.length, scene), marked !== null);
      return { density: null, discs, ringsOmitted: !marked };
    }

    const density = this.densityFor(scene);
    const shaded = blank(scene, 1);
    density.shade(shaded, scene, stride, scene.selected ? DIMMED : scene.prominent ? FADED : 1);
    if (!chosen.rows) {
      const addChosen = density.begin(scene, scene.selected ?? scene.prominent);
      for (const block of onScreen(scene, stride)) yield addChosen(block);
      density.shade(shaded, scene, stride, 1);
    }
    // Rows that contradict the background are marked even when the other rings are too many.
    const picked = marked ?? third.rows;
    const discs = picked?.length || chosen.rows?.length ? blank(scene, scene.pixelRatio) : null;
    if (discs && picked) drawDiscs(discs, scene, picked, 1.4, true);
    if (discs && chosen.rows) drawDiscs(discs, scene, chosen.rows, chosen.rows.length > 200 ? 1.6 : 3, !!marked);
    return { density: shaded, discs, ringsOmitted: !marked };
  }

  private densityFor(scene: Scene): Density {
    if (!this.density?.fits(scene)) this.density = new Density(scene);
    return this.density;
  }
}

function blank(scene: Scene, ratio: number): Pixels {
  const [width, height] = [Math.ceil(scene.width * ratio), Math.ceil(scene.height * ratio)];
  return { width, height, data: new Uint8ClampedArray(width * height * 4) };
}
