/** What Python sends. featviz_widget/_protocol/messages.py has the same shapes. */

export type Column = Float32Array | Float64Array;
export type Codes = Uint8Array | Uint16Array | Uint32Array;
export type Interval = [number, number];
export type Limits = [Interval, Interval];

/** A code equal to the number of names means no label. */
export interface Classes {
  kind: "classes";
  names: string[];
  codes: Codes;
}

export interface Targets {
  kind: "targets";
  name: string;
  values: Column;
}

export interface Rows {
  count: number;
  /** Of a sample's rows in the full data. */
  positions: Uint32Array | Float64Array | null;
  labels: Classes | Targets;
  heldOut: Uint8Array | null;
  notes: string[];
  height: number;
  /** The names of the outputs that can be chosen. */
  outputs: string[];
  /** What a slice can be drawn on, if it can be moved: these columns, and perhaps the principal components. */
  planes: { columns: [index: number, title: string][]; principal: boolean } | null;
  /** Whether a model is there to draw the newest epoch's mesh for any zoom. */
  redraws: boolean;
  previewKind: Previews["kind"];
  /** Of every row, when they fit the budget. */
  previews: Previews | null;
}

export interface ImagePreviews {
  kind: "image";
  shape: [height: number, width: number, channels: number];
  pixels: Uint8Array;
}

export interface TablePreviews {
  kind: "table";
  names: string[];
  columns: (Column | string[])[];
  /** How many columns are left out. */
  more: number;
}

export interface TextPreviews {
  kind: "text";
  texts: string[];
}

export type Previews = ImagePreviews | TablePreviews | TextPreviews | { kind: "none" };

/** The kernel's colouring: values for a ramp, named codes, or neither when the page works it out. */
export interface Colours {
  current: { key: string; title: string; values: Column | null; names: string[] | null; codes: Codes | null };
  choices: [key: string, title: string][];
}

/** The region with the highest affine score wins; the first wins a tie. */
export interface Regions {
  kind: "regions";
  classes: number[];
  slopes: number[][];
  offsets: number[];
  softmax: boolean;
}

/** The prediction at a square grid's nodes, row by row from the bottom left, as runs of equal nodes. */
export interface Mesh {
  kind: "mesh";
  window: Limits;
  size: number;
  starts: Uint32Array;
  /** Class codes, -1 for none; or values. */
  runs: Int32Array | Column;
  /** Coarser squares. */
  certainty: Uint8Array | null;
  nearness: Uint8Array;
}

/** What only a frame of the input space has. */
export interface Slice {
  tag: string;
  exact: boolean;
  unmatched: Uint8Array | null;
  levels: (string[] | null)[];
}

export type Background = Regions | Mesh | { kind: "values" } | { kind: "lanes"; count: number } | { kind: "blank" };

export interface Frame {
  serial: number;
  /** Two in a slice, and in a large 2D frame of three classes or more; otherwise three. */
  columns: Column[];
  /** Null where the first column tells. */
  predicted: Codes | Column | null;
  slice: Slice | null;
  confidence: Column | null;
  /** The title of a probability scale along the first axis. */
  odds: string | null;
  background: Background;
  bounds: Interval[];
  titles: string[];
  caption: string;
  scores: [string, number][];
  notes: string[];
}

export type Camera = [turn: number, tilt: number];
export type Mode = "plane" | "lanes" | "pair" | "rest";

export interface Epoch {
  number: number;
  /** Of its frame; null if it was not recorded in this layout. */
  serial: number | null;
  diverged: boolean;
  metrics: [name: string, value: number | null][];
}

export interface FrameMessage {
  frame: Frame;
  layout: {
    mode: Mode;
    pair: [number, number] | null;
    output: number;
    plane: [number, number] | null;
    through: number | null;
    name: string;
  };
  epochs: Epoch[];
  unit: string;
}
