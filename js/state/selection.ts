/** Sets of rows, as sorted positions. */

export type Combine = "replace" | "add" | "subtract";

export const NO_ROWS: Uint32Array = new Uint32Array(0);

export function toMask(positions: Uint32Array, count: number): Uint8Array {
  const mask = new Uint8Array(count);
  for (let j = 0; j < positions.length; j++) mask[positions[j]] = 1;
  return mask;
}

export function toPositions(mask: Uint8Array): Uint32Array {
  let count = 0;
  for (let i = 0; i < mask.length; i++) count += mask[i];
  const positions = new Uint32Array(count);
  for (let i = 0, j = 0; j < count; i++) if (mask[i]) positions[j++] = i;
  return positions;
}

/** The selection after a gesture that picked some rows, in any order. */
export function combine(selection: Uint32Array, picked: Uint32Array, how: Combine, count: number): Uint32Array {
  const mask = toMask(how === "replace" ? NO_ROWS : selection, count);
  const value = how === "subtract" ? 0 : 1;
  for (let j = 0; j < picked.length; j++) mask[picked[j]] = value;
  return toPositions(mask);
}
