/** The wire format. featviz_widget/_protocol/wire.py is the other end. */

import type { EncodedRows, Steps } from "./protocol";

export interface Packed {
  json?: unknown;
  buffers?: ArrayBufferView[];
}

const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The packed value with its arrays in place. */
export function unpack<T>({ json, buffers = [] }: Packed): T {
  const visit = (item: unknown): unknown => {
    if (Array.isArray(item)) return item.map(visit);
    if (item === null || typeof item !== "object") return item;
    if ("$buffer" in item) {
      const { $buffer, dtype } = item as { $buffer: number; dtype: keyof typeof ARRAYS };
      return typed(buffers[$buffer], dtype);
    }
    const members = Object.fromEntries(Object.entries(item).map(([key, member]) => [key, visit(member)]));
    return members.steps instanceof Int16Array ? dequantise(members as unknown as Steps) : members;
  };
  return visit(json) as T;
}

function dequantise({ steps, step }: Steps): Float32Array {
  const values = new Float32Array(steps.length);
  for (let i = 0; i < steps.length; i++) values[i] = steps[i] === -32768 ? Number.NaN : steps[i] * step;
  return values;
}

function typed<K extends keyof typeof ARRAYS>(view: ArrayBufferView, dtype: K): InstanceType<(typeof ARRAYS)[K]> {
  const Type = ARRAYS[dtype];
  const { byteOffset, byteLength } = view;
  const buffer = view.buffer as ArrayBuffer;
  // A buffer can start anywhere in its message, but a typed array only on a multiple of its element's size.
  const array =
    byteOffset % Type.BYTES_PER_ELEMENT
      ? new Type(buffer.slice(byteOffset, byteOffset + byteLength))
      : new Type(buffer, byteOffset, byteLength / Type.BYTES_PER_ELEMENT);
  return array as InstanceType<(typeof ARRAYS)[K]>;
}

/** A set of rows as positions or as a bit for each row, whichever is smaller. */
export function encodeRows(positions: Uint32Array, count: number): EncodedRows {
  if (positions.length * 32 <= count) return { encoding: "positions", bytes: new Uint8Array(positions.slice().buffer) };
  const bytes = new Uint8Array(Math.ceil(count / 8));
  for (let j = 0; j < positions.length; j++) bytes[positions[j] >> 3] |= 1 << (positions[j] & 7);
  return { encoding: "bits", bytes };
}

export function decodeRows({ encoding, bytes }: EncodedRows): Uint32Array {
  if (encoding === "positions") return typed(bytes, "uint32");
  const count = 8 * bytes.length;
  const positions = new Uint32Array(count);
  let found = 0;
  for (let i = 0; i < count; i++) if (bytes[i >> 3] & (1 << (i & 7))) positions[found++] = i;
  return positions.slice(0, found);
}

// Jupyter drops a message over 10 MiB without a word, and some hosts struggle from 1 MB.
const PIECE_BYTES = 512 * 1024;

/** At least one piece, each with a buffer of its own: some hosts send a view's whole buffer. */
export function chunk(bytes: Uint8Array): ArrayBuffer[] {
  const count = Math.max(1, Math.ceil(bytes.length / PIECE_BYTES));
  return Array.from({ length: count }, (_, k) => bytes.slice(k * PIECE_BYTES, (k + 1) * PIECE_BYTES).buffer);
}
