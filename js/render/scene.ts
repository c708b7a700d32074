import type { Placement } from "../geometry/placement";
import type { Colouring } from "../state/colouring";
import type { Background, Limits } from "../state/types";
import type { Theme } from "./palette";

/** One picture of the plot area. It never changes, so what was drawn from it can be picked from it. */
export interface Scene extends Placement {
  pixelRatio: number;
  theme: Theme;
  limits: Limits;
  background: Background;
  fill: Colouring;
  /** Colours the rings and the background. */
  prediction: Colouring;
  wrong: Uint8Array | null;
  heldOut: Uint8Array | null;
  selected: Uint8Array | null;
}
