/** The shapes of the regions in which each affine score is the highest. */

import type { Regions } from "../protocol";

export type Vertex = number[];

export function scoreAt({ slopes, offsets }: Regions, region: number, at: Vertex): number {
  return at.reduce((sum, value, axis) => sum + value * slopes[region][axis], offsets[region]);
}

/** The part of a convex polygon where `side` is not negative. */
export function clip(polygon: Vertex[], side: (at: Vertex) => number): Vertex[] {
  return polygon.flatMap((from, k) => {
    const to = polygon[(k + 1) % polygon.length];
    const [a, b] = [side(from), side(to)];
    const kept = a >= 0 ? [from] : [];
    if (a >= 0 === b >= 0) return kept;
    return [...kept, from.map((value, axis) => value + ((to[axis] - value) * a) / (a - b))];
  });
}

/** The part of a convex polygon that a region wins. */
export function regionWithin(regions: Regions, region: number, polygon: Vertex[], ignoring = region): Vertex[] {
  let shape = polygon;
  regions.classes.forEach((_, rival) => {
    if (rival === region || rival === ignoring) return;
    const lead = (at: Vertex) => scoreAt(regions, region, at) - scoreAt(regions, rival, at);
    shape = rival < region && shape.every((at) => lead(at) === 0) ? [] : clip(shape, lead);
  });
  return shape;
}

/** How far the winner's probability is from an even guess towards certainty, from 0 to 1. */
export function certainty(regions: Regions, at: Vertex): number {
  const scores = regions.classes.map((_, region) => scoreAt(regions, region, at));
  const top = Math.max(...scores);
  const winner = 1 / scores.reduce((sum, score) => sum + Math.exp(score - top), 0);
  return (winner * scores.length - 1) / (scores.length - 1);
}
