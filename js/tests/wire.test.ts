import assert from "node:assert/strict";
import { test } from "node:test";
import { Synced } from "../state/synced";
import { chunk, decodeRows, encodeRows, unpack } from "../wire";
import { seeded } from "./random";

test("an array is read from wherever its buffer starts", () => {
  const message = new Uint8Array(11);
  message.set(new Uint8Array(Float32Array.of(1.5, -2).buffer), 3);
  const packed = { json: [{ $buffer: 0, dtype: "float32" }], buffers: [new DataView(message.buffer, 3, 8)] };
  assert.deepEqual(unpack(packed), [Float32Array.of(1.5, -2)]);
});

test("a set of rows survives in the smaller encoding", () => {
  for (const share of [0, 0.01, 0.5, 1]) {
    const random = seeded(1);
    const rows = Uint32Array.from([...Array(1003).keys()].filter(() => random() < share));
    const encoded = encodeRows(rows, 1003);
    assert.equal(encoded.bytes.length, Math.min(rows.length * 4, 126));
    assert.deepEqual(decodeRows(encoded), rows);
  }
});

test("a large buffer travels in pieces under a megabyte", () => {
  assert.deepEqual(
    chunk(new Uint8Array(1_250_000)).map((piece) => piece.byteLength),
    [524_288, 524_288, 201_424],
  );
});

test("a late echo does not undo a newer gesture, and both sides end on the same value", () => {
  const synced = new Synced("none", "page", () => {});
  synced.set("first");
  synced.set("second");
  synced.receive(["page", 1], () => "first");
  assert.equal(synced.value, "second");
  synced.receive(["kernel", 1], () => "from a cell");
  assert.equal(synced.value, "from a cell");
  synced.receive(["page", 2], () => "second");
  assert.equal(synced.value, "second");
});
