import assert from "node:assert/strict";
import { test } from "node:test";
import { nearestRow, rowsInside } from "../geometry/pick";
import { flatTransform, onScreen, type Placement, type Point, panZoom } from "../geometry/placement";
import { placeThumbnails } from "../geometry/thumbnails";
import { formatShare, linearTicks, probabilityTicks, shortTicks } from "../geometry/ticks";
import type { Limits } from "../protocol";
import { seeded } from "./random";

const UNIT: Limits = [
  [0, 1],
  [0, 1],
];

function placed(x: number[], y: number[]): Placement {
  const [xs, ys] = [Float64Array.from(x), Float64Array.from(y)];
  return { ...flatTransform(UNIT, 200, 100), width: 200, height: 100, columns: [xs, ys, ys], visible: null };
}

test("a lasso holds the points that its edges wind round", () => {
  for (let seed = 0; seed < 50; seed++) {
    const random = seeded(seed);
    const [x, y] = [0, 1].map(() => Array.from({ length: 300 }, random));
    const path = Array.from({ length: 3 + seed }, (): Point => [random() * 260 - 30, random() * 140 - 20]);
    const turned = (row: number) =>
      path.reduce((sum, from, k) => {
        const [a, b] = [from, path[(k + 1) % path.length]].map(([px, py]) => [
          px - x[row] * 200,
          py - 100 + y[row] * 100,
        ]);
        return sum + Math.atan2(a[0] * b[1] - a[1] * b[0], a[0] * b[0] + a[1] * b[1]);
      }, 0);
    assert.deepEqual(
      [...rowsInside(placed(x, y), path)],
      [...x.keys()].filter((row) => Math.abs(turned(row)) > 1),
    );
  }
});

test("rows that are off the plot, hidden or not drawn cannot be picked", () => {
  const placement = {
    ...placed([0.5, 1.01, Number.NaN, 0.6], [0.5, 0.5, 0.5, 0.5]),
    visible: Uint8Array.of(1, 1, 1, 0),
  };
  const around: Point[] = [
    [-900, -900],
    [2000, -900],
    [0, 2000],
  ];
  assert.deepEqual([...rowsInside(placement, around)], [0]);
  assert.equal(nearestRow(placement, [120, 50], 30), 0);
  assert.equal(nearestRow(placement, [199, 50], 9), null);
});

test("a sample is fair to rows that alternate", () => {
  const half = Array(40_000).fill(0.5);
  const rows = [];
  for (const block of onScreen(placed(half, half), 4)) rows.push(...block.rows.subarray(0, block.count));
  assert.equal(rows.length, 10_000);
  assert.ok(Math.abs(rows.filter((row) => row % 2).length - 5000) < 200);
});

test("zooming keeps the place under the pointer", () => {
  assert.deepEqual(panZoom(UNIT, [0, 0], 2, [0.5, 1]), [
    [0.25, 0.75],
    [0, 0.5],
  ]);
});

test("an axis of integers has fractions only when fewer than two integers are in view", () => {
  const texts = (low: number, high: number) => linearTicks([low, high], 700, false, true).map(({ text }) => text);
  assert.deepEqual(texts(-0.1, 1.1), ["0", "1"]);
  assert.deepEqual(texts(-1.3, 2.3), ["−1", "0", "1", "2"]);
  assert.ok(texts(0.4, 1.6).includes("1.2"));
});

test("ticks are distinct at any scale and sit at their values", () => {
  for (const [low, high] of [
    [-3, 7],
    [1e-9, 3e-9],
    [1.7e9, 1.7e9 + 4],
    [-4e20, 1e21],
    [0.99991, 0.99997],
  ]) {
    const ticks = linearTicks([low, high], 700, false);
    assert.ok(ticks.length >= 2);
    for (const { at, text } of ticks)
      assert.ok(Math.abs((Number(text.replaceAll("−", "-")) - low) / (high - low) - at) < 1e-4);
  }
  for (const { at, text } of probabilityTicks([-8, 8], 700)) {
    assert.ok(Math.abs(1 / (1 + Math.exp(8 - 16 * at)) - Number(text)) < 1e-9);
  }
});

test("a share short of all is never written as 100%", () => {
  assert.deepEqual([0.99999, 1, 0.992].map(formatShare), [">99.9%", "100%", "99.2%"]);
});

test("border thumbnails lie inside the plot and apart", () => {
  for (let seed = 0; seed < 20; seed++) {
    const random = seeded(seed);
    const [x, y] = [0, 1].map(() => Array.from({ length: 1 + seed * 20 }, () => (random() + random()) / 2));
    const centres = placeThumbnails(
      placed(x, y),
      x.map((at) => Math.round(at)),
      12,
    ).map(({ centre }) => centre);
    assert.ok(centres.length > 0);
    centres.forEach(([cx, cy], k) => {
      assert.ok(cx >= 6 && cx <= 194 && cy >= 6 && cy <= 94);
      for (const [ox, oy] of centres.slice(0, k)) assert.ok(Math.max(Math.abs(cx - ox), Math.abs(cy - oy)) >= 12);
    });
  }
});

test("the ticks of a deep zoom fit their margin, and say what they count", () => {
  for (let power = -9; power < 0; power++) {
    for (const low of [-0.18705, -(10 ** power), 123.456]) {
      const [ticks] = shortTicks([low, low + 2.3 * 10 ** power], 440, 5, false);
      assert.ok(ticks.length > 1 && ticks.every(({ text }) => text.length <= 5), `${low} ${power}`);
    }
  }
  const [ticks, added] = shortTicks([0.187049, 0.187071], 250, 5, false);
  assert.deepEqual([ticks[0].text, added], ["5.0", " − 0.1870, in units of 1e−5"]);
});
