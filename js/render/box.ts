/** The 3D scene behind the points: the box, its axes and the boundaries. The walls show no prediction. */

import { boundaries } from "../geometry/camera";
import { apply, type Point } from "../geometry/placement";
import type { Vertex } from "../geometry/regions";
import { linearTicks } from "../geometry/ticks";
import type { Regions } from "../protocol";
import { css, mix, paletteOf } from "./palette";
import type { Box3d, Scene } from "./scene";

type Context = CanvasRenderingContext2D;

const MOST_THINNED_LANES = 30; // among more, a name would lie beside other classes' points

const LANES_BOUNDARY: Regions = {
  kind: "regions",
  classes: [-1, -1],
  slopes: [
    [0, 0, 0],
    [1, 0, 0],
  ],
  offsets: [0, 0],
  softmax: false,
};

export function drawBox(context: Context, scene: Scene, box3d: Box3d): void {
  const { theme, background } = scene;
  const { bounds } = box3d;
  const see = ([x, y, z]: Vertex): Point => [apply(scene.across, x, y, z), apply(scene.down, x, y, z)];
  const trace = (polygon: Vertex[]) => {
    const path = new Path2D();
    for (const vertex of polygon) path.lineTo(...see(vertex));
    path.closePath();
    return path;
  };
  /** A place given along `axis` and the two after it. */
  const at = (axis: number, values: number[]) => [0, 1, 2].map((k) => values[(k - axis + 3) % 3]);
  const far = bounds.map((ends, axis) => ends[box3d.depth[axis] >= 0 ? 0 : 1]);
  const ticks = bounds.map(([low, high]) =>
    linearTicks([low, high], 240, true).map(({ at, text }) => ({ value: low + at * (high - low), text })),
  );

  context.lineWidth = 1;
  context.fillStyle = css(mix(theme.paper, theme.ink, 0.03));
  context.strokeStyle = css(mix(theme.paper, theme.ink, 0.11));
  for (const axis of [0, 1, 2]) {
    const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
    const wall = trace([0, 1, 3, 2].map((bits) => at(axis, [far[axis], bounds[u][bits & 1], bounds[v][bits >> 1]])));
    context.fill(wall);
    context.stroke(wall);
    for (const { value } of ticks[u]) context.stroke(trace(bounds[v].map((end) => at(axis, [far[axis], value, end]))));
    for (const { value } of ticks[v]) context.stroke(trace(bounds[u].map((end) => at(axis, [far[axis], end, value]))));
  }

  const regions = background.kind === "lanes" ? LANES_BOUNDARY : background.kind === "regions" ? background : null;
  const palette = paletteOf(scene.prediction, theme);
  context.strokeStyle = css(mix(theme.ink, theme.paper, 0.25));
  context.lineWidth = 1.25;
  for (const { between, polygon } of regions ? boundaries(regions, bounds) : []) {
    const [a, b] = between.map((region) => palette.at(regions?.classes[region] as number) as number);
    context.fillStyle = `${css(mix(a, b, 0.5))}30`;
    context.fill(trace(polygon));
    context.stroke(trace(polygon));
  }

  const middle = see(bounds.map(([low, high]) => (low + high) / 2));
  context.font = "11px Inter, system-ui, sans-serif";
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (const axis of [0, 1, 2]) {
    const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
    const edges = [0, 1, 2, 3].map(
      (bits) => (value: number) => see(at(axis, [value, bounds[u][bits & 1], bounds[v][bits >> 1]])),
    );
    const [from, to] = bounds[axis].map(edges[0]);
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (length < 70) continue;
    // Label the outline edge that lies lowest or, for an upright one, leftmost.
    const sign = Math.abs(to[0] - from[0]) < 1 ? Math.sign(to[1] - from[1]) : Math.sign(to[0] - from[0]);
    const out = [((from[1] - to[1]) / length) * sign, ((to[0] - from[0]) / length) * sign];
    const half = (bounds[axis][0] + bounds[axis][1]) / 2;
    const reach = (edge: (value: number) => Point) =>
      (edge(half)[0] - middle[0]) * out[0] + (edge(half)[1] - middle[1]) * out[1];
    const edge = edges.reduce((best, other) => (reach(other) > reach(best) ? other : best));
    const beside = (value: number, by: number): Point => [edge(value)[0] + out[0] * by, edge(value)[1] + out[1] * by];
    const named = axis === 1 && box3d.laneNames?.map((text, lane) => ({ value: -lane, text }));
    const labels = named || ticks[axis];
    const every = Math.ceil((labels.length * (named ? 14 : 26)) / length);
    if (named && every > 1 && named.length > MOST_THINNED_LANES) labels.length = 0;
    const gap = 10 + 8 * Math.abs(out[0]);
    context.fillStyle = css(mix(theme.ink, theme.paper, 0.35));
    for (const { value, text } of labels.filter((_, k) => k % every === 0))
      context.fillText(text, ...beside(value, gap), 44);
    context.save();
    const [x, y] = beside(half, gap * 2 + 8);
    context.translate(Math.max(7, x), y);
    context.rotate(Math.abs(to[0] - from[0]) < 1 ? -Math.PI / 2 : Math.atan((to[1] - from[1]) / (to[0] - from[0])));
    context.fillStyle = css(theme.ink);
    // A title names the two ends of its axis, so it turns round when the axis runs right to left.
    const title = to[0] < from[0] - 1 ? reversed(box3d.titles[axis]) : box3d.titles[axis];
    context.fillText(title, 0, 0);
    context.restore();
  }
}

function reversed(title: string): string {
  const ends = title.match(/^← (.*) →$/s);
  return ends ? `← ${ends[1].split("   ·   ").reverse().join("   ·   ")} →` : title;
}
