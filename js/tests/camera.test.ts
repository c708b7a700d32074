import assert from "node:assert/strict";
import { test } from "node:test";
import { boundaries, camerasAlong, orthographic, WINDOW } from "../geometry/camera";
import { apply } from "../geometry/placement";
import { scoreAt } from "../geometry/regions";
import type { Interval, Regions } from "../protocol";
import { seeded } from "./random";

test("a boundary lies where two classes tie for the lead, and some camera sees it as a line", () => {
  for (let seed = 0; seed < 40; seed++) {
    const random = seeded(seed);
    const classes = [0, 1, 2, 3].slice(0, 2 + (seed % 3));
    const slopes = classes.map(() => [0, 1, 2].map(() => random() - 0.5));
    const regions: Regions = { kind: "regions", classes, slopes, offsets: classes.map(() => 0), softmax: true };
    const bounds = [0, 1, 2].map((): Interval => [-1 - 9 * random(), 1 + 9 * random()]);
    const found = boundaries(regions, bounds);
    assert.equal(found.length, (classes.length * (classes.length - 1)) / 2);
    for (const { between, polygon } of found) {
      for (const vertex of polygon) {
        const best = Math.max(...classes.map((region) => scoreAt(regions, region, vertex)));
        for (const region of between) assert.ok(best - scoreAt(regions, region, vertex) < 1e-9);
      }
      const isLine = camerasAlong(regions, bounds).some((camera) => {
        const { across, down } = orthographic(camera, bounds, WINDOW, 1, 1);
        const [a, b, c] = polygon.map(([x, y, z]) => [apply(across, x, y, z), apply(down, x, y, z)]);
        return Math.abs((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) < 1e-9;
      });
      assert.ok(isLine);
    }
  }
});
