/** A mesh's nodes, and the lines between its classes. */

import type { Mesh } from "../protocol";

export function decodeRuns({ size, starts, runs }: Mesh): Float64Array {
  const nodes = new Float64Array(size * size);
  for (let k = 0; k < starts.length; k++) nodes.fill(runs[k], starts[k], starts[k + 1]);
  return nodes;
}

/** Segments `x0, y0, x1, y1`, in nodes, through the middle of each edge whose ends differ. */
export function contours(nodes: Float64Array, size: number): number[] {
  const segments: number[] = [];
  for (let y = 0; y < size - 1; y++) {
    for (let x = 0, k = y * size; x < size - 1; x++, k++) {
      const here = nodes[k];
      const right = nodes[k + 1];
      const above = nodes[k + size];
      const across = nodes[k + size + 1];
      if (here === right && here === above && here === across) continue;
      const cuts = [
        here !== right && [x + 0.5, y],
        here !== above && [x, y + 0.5],
        right !== across && [x + 1, y + 0.5],
        above !== across && [x + 0.5, y + 1],
      ].filter((cut) => cut !== false);
      if (cuts.length === 2) segments.push(...cuts.flat());
      else for (const cut of cuts) segments.push(...cut, x + 0.5, y + 0.5);
    }
  }
  return segments;
}
