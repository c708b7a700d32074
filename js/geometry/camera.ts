/** How three dimensions are seen. featviz_widget/_layouts/camera.py does the same sums. */

import type { Camera, Interval, Limits, Regions } from "../protocol";
import { type Affine, flatTransform, type Transform } from "./placement";
import { regionWithin, scoreAt, type Vertex } from "./regions";

export const DEFAULT_CAMERA: Camera = [28, 18];
/** Holds the box from any angle. */
export const WINDOW: Limits = [
  [-1.6, 1.6],
  [-1.74, 1.74],
];

/** The box scaled to -1..1, turned, and seen without perspective. Depth grows towards the viewer. */
export function orthographic(
  camera: Camera,
  bounds: Interval[],
  limits: Limits,
  width: number,
  height: number,
): Transform & { depth: Affine } {
  const [turn, tilt] = camera.map((degrees) => (degrees * Math.PI) / 180);
  const towards = [-Math.sin(turn), 0, Math.cos(turn)];
  const along = (direction: number[], scale: number, offset: number): Affine => {
    const [a, b, c] = direction.map((weight, axis) => (2 * weight * scale) / (bounds[axis][1] - bounds[axis][0]));
    const centre = [a, b, c].reduce((sum, weight, axis) => sum + (weight * (bounds[axis][0] + bounds[axis][1])) / 2, 0);
    return [a, b, c, offset - centre];
  };
  const { across, down } = flatTransform(limits, width, height);
  return {
    across: along([Math.cos(turn), 0, Math.sin(turn)], across[0], across[3]),
    down: along([-Math.sin(tilt) * towards[0], Math.cos(tilt), -Math.sin(tilt) * towards[2]], down[1], down[3]),
    depth: along([Math.cos(tilt) * towards[0], Math.sin(tilt), Math.cos(tilt) * towards[2]], 1, 0),
  };
}

export function orbit([turn, tilt]: Camera, right: number, down: number): Camera {
  return [(turn + right) % 360, Math.max(-90, Math.min(90, tilt + down))];
}

function pairsOf({ classes }: Regions): [number, number][] {
  return classes.flatMap((_, second) => classes.slice(0, second).map((_, first): [number, number] => [first, second]));
}

/** For each boundary between two regions, a camera that sees it edge on. */
export function camerasAlong(regions: Regions, bounds: Interval[]): Camera[] {
  const turns = pairsOf(regions).map(([first, second]) => {
    const [x, , z] = bounds.map(
      ([low, high], axis) => (regions.slopes[second][axis] - regions.slopes[first][axis]) * (high - low),
    );
    return z === 0 ? 0 : (Math.atan(z / x) * 180) / Math.PI;
  });
  return [...new Set(turns)].map((turn) => [turn, 0]);
}

/** The polygons inside the box along which two regions meet. */
export function boundaries(regions: Regions, bounds: Interval[]): { between: [number, number]; polygon: Vertex[] }[] {
  const corner = (bits: number) => bounds.map((ends, axis) => ends[(bits >> axis) & 1]);
  const unit = (at: Vertex) => at.map((value, axis) => (value - bounds[axis][0]) / (bounds[axis][1] - bounds[axis][0]));
  return pairsOf(regions).flatMap(([first, second]) => {
    const lead = (at: Vertex) => scoreAt(regions, second, at) - scoreAt(regions, first, at);
    const cuts: Vertex[] = [];
    for (let bits = 0; bits < 8; bits++) {
      for (const step of [1, 2, 4].filter((bit) => !(bits & bit))) {
        const [from, to] = [corner(bits), corner(bits | step)];
        const share = lead(from) / (lead(from) - lead(to));
        if (share >= 0 && share <= 1) cuts.push(from.map((value, axis) => value + (to[axis] - value) * share));
      }
    }
    // Seen along the axis that the plane faces most, its cuts with the box's edges go round in order of angle.
    const facing = [1, 2, 4].map((bit) => Math.abs(lead(corner(bit)) - lead(corner(0))));
    const [u, v] = [0, 1, 2].filter((axis) => axis !== facing.indexOf(Math.max(...facing)));
    const centre = [u, v].map((axis) => cuts.reduce((sum, at) => sum + unit(at)[axis], 0) / cuts.length);
    const angle = (at: Vertex) => Math.atan2(unit(at)[v] - centre[1], unit(at)[u] - centre[0]);
    const polygon = regionWithin(
      regions,
      first,
      cuts.sort((a, b) => angle(a) - angle(b)),
      second,
    );
    return polygon.length > 2 ? [{ between: [first, second] as [number, number], polygon }] : [];
  });
}
