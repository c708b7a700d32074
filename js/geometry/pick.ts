/** Finding rows by where they are drawn. */

import { onScreen, type Placement, type Point } from "./placement";

/** The rows inside a closed path, in order. A loop that overshoots and crosses itself keeps all that it wound round. */
export function rowsInside(placement: Placement, path: Point[]): Uint32Array {
  // Each pixel row lists the edges that cross it, so that a point is tested against a handful.
  const bands: number[][] = Array.from({ length: Math.floor(placement.height) + 1 }, () => []);
  path.forEach(([x0, y0], k) => {
    const [x1, y1] = path[(k + 1) % path.length];
    const last = Math.min(bands.length - 1, Math.max(y0, y1));
    for (let band = Math.max(0, Math.floor(Math.min(y0, y1))); band <= last; band++) bands[band].push(x0, y0, x1, y1);
  });
  const edgesOf = bands.map((edges) => Float64Array.from(edges));

  const inside = new Uint32Array(placement.columns[0].length);
  let found = 0;
  for (const { count, rows, x, y } of onScreen(placement, 1, path)) {
    for (let j = 0; j < count; j++) if (winding(edgesOf[y[j] | 0], x[j], y[j])) inside[found++] = rows[j];
  }
  return inside.slice(0, found);
}

function winding(edges: Float64Array, x: number, y: number): number {
  let turns = 0;
  for (let k = 0; k < edges.length; k += 4) {
    const y0 = edges[k + 1];
    const y1 = edges[k + 3];
    if (y0 <= y === y1 <= y) continue;
    if (x < edges[k] + ((y - y0) / (y1 - y0)) * (edges[k + 2] - edges[k])) turns += y1 > y0 ? 1 : -1;
  }
  return turns;
}

export function box([x0, y0]: Point, [x1, y1]: Point): Point[] {
  return [
    [x0, y0],
    [x1, y0],
    [x1, y1],
    [x0, y1],
  ];
}

/** The row drawn nearest to a point, if any is within `reach` pixels. */
export function nearestRow(placement: Placement, [px, py]: Point, reach: number): number | null {
  let best: number | null = null;
  let least = reach * reach;
  const around = box([px - reach, py - reach], [px + reach, py + reach]);
  for (const { count, rows, x, y } of onScreen(placement, 1, around)) {
    for (let j = 0; j < count; j++) {
      const distance = (x[j] - px) ** 2 + (y[j] - py) ** 2;
      if (distance < least) {
        least = distance;
        best = rows[j];
      }
    }
  }
  return best;
}
