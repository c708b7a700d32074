import type { Affine, Placement } from "../geometry/placement";
import type { Background, ClassNames, Frame, Interval, Limits, Mesh } from "../protocol";
import type { Colouring } from "../state/colouring";
import type { Theme } from "./palette";

/** One picture of the plot area. It never changes, so what was drawn from it can be picked from it. */
export interface Scene extends Placement {
  pixelRatio: number;
  theme: Theme;
  limits: Limits;
  background: Background;
  /** A finer mesh, laid over the background. */
  zoomMesh: Mesh | null;
  fade: boolean;
  names: ClassNames | null;
  fill: Colouring;
  /** Colours the rings and the background. */
  prediction: Colouring;
  wrong: Uint8Array | null;
  /** In a diff: the lines between its parts, and whether some parts are better than others. */
  diff: { diagonal: boolean; judged: boolean } | null;
  selected: Uint8Array | null;
  /** Drawn over the others, which are faded: the rows that were added, or the few that have a label. */
  prominent: Uint8Array | null;
  /** Rows whose prediction is not the one behind them. */
  hollow: Uint8Array | null;
  trails: { rows: Uint32Array; past: Frame[] } | null;
  box3d: Box3d | null;
}

/** What only a 3D scene has. */
export interface Box3d {
  /** From about -1.7 at the back to 1.7 at the front. */
  depth: Affine;
  bounds: Interval[];
  titles: string[];
  laneNames: string[] | null;
}
