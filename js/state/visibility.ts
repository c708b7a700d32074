/** Which rows the legend has hidden. */

import type { Settings } from "../protocol";
import type { Colouring } from "./colouring";
import type { Rows } from "./rows";

/** A class's code, or one side of the split. */
export type Hideable = Settings["hidden"][number];

/** 1 for each row that is shown; null when all are. */
export function visibleRows(
  rows: Rows,
  classes: Colouring,
  hidden: Hideable[],
  dropped: Uint8Array | null,
): Uint8Array | null {
  if (!hidden.length && !dropped) return null;
  const visible = new Uint8Array(rows.count).fill(1);
  if (classes.kind === "categories") {
    const shown = Uint8Array.from({ length: classes.names.length + 1 }, (_, code) => (hidden.includes(code) ? 0 : 1));
    for (let i = 0; i < visible.length; i++) visible[i] = shown[classes.codes[i]];
  }
  const { heldOut } = rows;
  const sides = [hidden.includes("train"), hidden.includes("test")];
  if (heldOut) for (let i = 0; i < visible.length; i++) if (sides[heldOut[i]]) visible[i] = 0;
  if (dropped) for (let i = 0; i < visible.length; i++) if (dropped[i]) visible[i] = 0;
  return visible;
}
