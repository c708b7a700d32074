/** The parts of a diff's plot. featviz_widget/_layouts/diff.py has the same names. */

import type { Frame } from "../protocol";
import { toPositions } from "./selection";

export interface Part {
  name: string;
  /** The corner that it is named in. */
  right: boolean;
  top: boolean;
  rows: Uint32Array;
}

export function partsOf(
  { columns: [across, up] }: Frame,
  isValue: boolean,
  hasLabels: boolean,
  dropped: Uint8Array | null,
): Part[] {
  const part = (name: string, right: boolean, top: boolean, has: (x: number, y: number) => boolean): Part => {
    const mask = new Uint8Array(across.length);
    for (let i = 0; i < mask.length; i++) mask[i] = +(has(across[i], up[i]) && !dropped?.[i]);
    return { name, right, top, rows: toPositions(mask) };
  };
  if (isValue) {
    return [
      part(hasLabels ? "better" : "lower", true, false, (x, y) => y < x),
      part(hasLabels ? "worse" : "higher", false, true, (x, y) => y > x),
    ];
  }
  if (!hasLabels) return [part("same", true, true, (_, y) => y > 0), part("changed", true, false, (_, y) => y < 0)];
  return [
    part("fixed", false, true, (x, y) => x < 0 && y > 0),
    part("broken", true, false, (x, y) => x > 0 && y < 0),
    part("right in both", true, true, (x, y) => x > 0 && y > 0),
    part("wrong in both", false, false, (x, y) => x < 0 && y < 0),
  ];
}
