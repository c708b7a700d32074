// Generated from featviz_widget/_protocol/schema.py by `make bundle`. Do not edit.

export interface Steps {
  /** the least stands for NaN */
  steps: Int16Array;
  step: number;
}

/** the page expands steps as they arrive */
export type Column = Float32Array | Float64Array;

/** the number of names means none */
export type Codes = Uint8Array | Uint16Array | Uint32Array;

/** -1 means none */
export type SignedCodes = Int32Array;

export type Bytes = Uint8Array;

export type Positions = Uint32Array;

export type Interval = [number, number];

export type Limits = [Interval, Interval];

/** turn and tilt */
export type Camera = [number, number];

export interface EncodedRows {
  encoding: "positions" | "bits";
  bytes: Bytes;
}

export interface ImagePreviews {
  kind: "image";
  /** height, width and channels */
  shape: [number, number, number];
  pixels: Bytes;
}

export interface TablePreviews {
  kind: "table";
  names: string[];
  columns: (Column | string[])[];
  /** how many columns are left out */
  more: number;
}

export interface TextPreviews {
  kind: "text";
  texts: string[];
}

export interface NoPreviews {
  kind: "none";
}

export type Previews = ImagePreviews | TablePreviews | TextPreviews | NoPreviews;

export interface Planes {
  /** the number and the title of each that a slice can be drawn on */
  columns: [number, string][];
  principal: boolean;
}

export interface RowMarks {
  /** what a file of edits knows its rows by */
  data: string;
  /** each level's name and texts; null where those are the positions */
  index: [string, string[] | null][];
}

export interface Result {
  /** which rows, epoch and layer it is about */
  scope: string;
}

export type Input = "labels" | "drops" | "confirmations" | "threshold" | "epoch";

export interface Finding extends Result {
  /** it is out of date once one of these changes */
  reads: Input[];
}

export interface Topics extends Finding {
  codes: Codes;
  /** of each topic, and then of each broad one */
  names: string[];
  /** for each topic, the broad one that it is part of; empty if the topics are few */
  broad: number[];
  /** a row for each name */
  typical: number[];
}

export interface RowsMessage {
  count: number;
  /** of a sample's rows in the full data */
  positions: Positions | Column | null;
  height: number;
  /** each is shown marked in its sentence */
  areWords: boolean;
  heldOut: Bytes | null;
  /** once there is such a mask, only these and the held-out rows with given labels judge */
  audited: Bytes | null;
  notes: string[];
  /** those of the notes that ask nothing of the user */
  remarks: string[];
  outputs: string[];
  /** the plot is of the input space */
  boundary: boolean;
  planes: Planes | null;
  /** a model is there to draw the newest epoch's mesh for any zoom */
  redraws: boolean;
  previewKind: string;
  /** of every row, when they fit the budget */
  previews: Previews | null;
  /** the rows could be shown as pictures of this size */
  squareSide: number | null;
  /** the rows from this one on came after the view was made */
  firstAdded: number | null;
  /** in a diff, the first model's predictions */
  before: Codes | Column | null;
  /** of every row, in an offline page */
  marks: RowMarks | null;
  /** likewise */
  topics: Topics | null;
}

export interface Classes {
  kind: "classes";
  names: string[];
  codes: Codes;
  /** the model has no output for the classes from this one on */
  modelCount: number;
  /** each class's place in the palette */
  slots: Codes;
  /** of each word, if the classes tag entities */
  sentences: Codes | null;
}

export interface Targets {
  kind: "targets";
  name: string;
  values: Column;
}

/** as they were given */
export type Labels = Classes | Targets;

export interface Edits {
  relabelled: EncodedRows;
  /** one for each of those rows */
  values: Codes | Column;
  dropped: EncodedRows;
  confirmed: EncodedRows;
  /** a frame's own scores may be out of date */
  touched: boolean;
}

export interface Decision {
  /** a class code or a target */
  value: number | null;
  dropped: boolean;
  confirmed: boolean;
}

export interface RowChange {
  row: number;
  was: Decision;
  now: Decision;
}

export interface Step {
  id: string;
  name: string;
  output: number;
  /** the one that it was made in */
  review: string | null;
  /** of its row in that review */
  place: number;
  /** null for several rows: the page then waits for the kernel to take it back */
  change: RowChange | null;
}

export interface History {
  /** the next to be taken back is last */
  done: Step[];
  /** likewise */
  undone: Step[];
  /** in the open review */
  place: number;
  /** by page, the number of its last action that is included */
  heard: Record<string, number>;
}

export interface Review {
  id: string;
  output: number;
  rows: Positions;
  /** when it began */
  labels: Codes | Column;
  /** without them, the prediction is proposed */
  proposals: Codes | Column | null;
  /** how many of the first rows look wrong */
  doubted: number;
  purpose: "check" | "teach" | "audit";
}

export interface ReviewMessage {
  review: Review | null;
}

export interface Offer {
  rows: number;
  groups: number;
  /** in seconds since 1970 */
  time: number;
}

export interface JournalMessage {
  /** what an earlier view of the same data left */
  offer: Offer | null;
  /** there may be an offer, which the kernel works out when it is asked to */
  unchecked: boolean;
  /** why the edits are not backed up */
  problem: string | null;
}

export interface Regions {
  /** the highest affine score wins; the first wins a tie */
  kind: "regions";
  classes: number[];
  slopes: number[][];
  offsets: number[];
  softmax: boolean;
}

export interface Cells {
  /** likewise, in two dimensions, with any number for a class */
  kind: "cells";
  classes: SignedCodes;
  /** two for each cell */
  slopes: Column;
  offsets: Column;
}

export interface Lanes {
  kind: "lanes";
  /** from the top */
  classes: number[];
}

export interface Mesh {
  /** a square grid's nodes, row by row from the bottom left, as runs of equal nodes */
  kind: "mesh";
  window: Limits;
  size: number;
  starts: Positions;
  runs: SignedCodes | Column;
  /** a coarser square */
  certainty: Bytes | null;
  /** likewise */
  nearness: Bytes;
}

export interface Bare {
  kind: "values" | "blank" | "plain";
}

export type Background = Regions | Cells | Lanes | Mesh | Bare;

export interface Tag {
  text: string;
  exact: boolean;
}

export interface ClassNames {
  /** largest crowd first */
  classes: SignedCodes;
  x: Column;
  y: Column;
}

export interface Frame {
  serial: number;
  /** two in a flat layout, and in a large 2D frame of three classes or more; otherwise three */
  columns: Column[];
  /** null where the first column tells */
  predicted: Codes | Column | null;
  confidence: Column | null;
  background: Background;
  bounds: Interval[];
  titles: string[];
  /** the title of a probability scale along the first axis */
  odds: string | null;
  caption: string;
  details: string[];
  notes: string[];
  scores: [string, number][];
  tag: Tag | null;
  /** 1 where a row's prediction is not the one behind it */
  unmatched: Bytes | null;
  /** the names along each categorical axis */
  levels: (string[] | null)[] | null;
  names: ClassNames | null;
}

export interface AddedRows {
  sentences: Codes | null;
  /** the first of these added rows. Any other message that ends before them is continued with them */
  start: number;
  count: number;
  /** that row's, in the full data */
  position: number;
  group: string | null;
  output: number;
  labels: Codes | Column;
  /** under the kernel's colouring, unless that is sent again for all the rows */
  colours: Codes | Column | null;
  /** of these rows, under the serial of the one that it continues */
  frame: Frame | null;
  previews: Previews | null;
}

export interface AddedMessage {
  /** the latest alone: a page that has missed some asks for everything again */
  batches: AddedRows[];
}

export interface ClassChange {
  name: string;
  /** the accuracy, or a regression's mean absolute error */
  before: number;
  after: number;
}

export interface Changes {
  /** worst first */
  classes: ClassChange[];
  before: number;
  after: number;
  chance: number;
  /** the rows that these are of */
  scope: string;
  /** before and after, without the edits of those rows */
  asGiven: [number, number] | null;
}

export interface ChangesMessage {
  changes: Changes | null;
}

export interface ComparisonMessage {
  names: string[];
  /** the settings that the views share */
  linked: string[];
  /** null where predictions cannot be compared */
  disagreements: EncodedRows | null;
}

export interface Mode {
  mode: string;
  label: string;
  hint: string;
  /** those that it can be drawn in */
  dims: number[];
}

export interface Layout {
  mode: string;
  name: string;
  modes: Mode[];
  pair: [number, number] | null;
  output: number;
  plane: [number, number] | null;
  through: number | null;
  isMap: boolean;
  /** the space of the map and of the analyses; null is the head's features */
  embedding: string | null;
  /** null where there can be none */
  regions: boolean | null;
  predicts: boolean;
  /** across is the "logit", or the "difference" 2p - 1; null allows no threshold */
  thresholdScale: string | null;
  /** a model is there to say what it used */
  attributes: boolean;
  /** a model is there to run on a changed row */
  tries: boolean;
  /** there are classes to give, and no model of the caller's */
  teaches: boolean;
  /** a network is there whose layers can be probed */
  probes: boolean;
  /** a typed text can be compared with the rows */
  embedsText: boolean;
  /** whether a map names them, unless the user has chosen; null if it cannot */
  topics: boolean | null;
}

export interface Epoch {
  number: number;
  /** of its frame; null if it was not recorded in this layout */
  serial: number | null;
  diverged: boolean;
  metrics: [string, number | null][];
}

export interface FrameMessage {
  frame: Frame;
  layout: Layout;
  epochs: Epoch[];
  unit: string;
}

export interface Settings {
  limits: Limits | null;
  /** class codes, "train" and "test" */
  hidden: (number | string)[];
  epoch: number | null;
  dims: number;
  camera: Camera;
  fade: boolean;
  thumbnails: boolean;
  topics: boolean | null;
  threshold: number | null;
  color_by: string;
  /** class codes, and the user's own colours as 0xRRGGBB */
  palette: [number, number][];
}

export interface Group extends EncodedRows {
  name: string;
  size: number;
}

export interface Groups {
  groups: Group[];
  /** how many rows the view had then */
  count: number;
}

export interface Colours {
  key: string;
  title: string;
  /** with neither values nor codes, the page works it out */
  values: Column | null;
  names: string[] | null;
  codes: Codes | null;
}

export interface ColoursMessage {
  current: Colours;
  /** keys and titles */
  choices: [string, string][];
}

export interface Ranking extends Finding {
  rows: number[];
  scores: number[];
  /** class codes or targets */
  likelier: number[] | null;
  /** with likelier classes, how many of the first rows look wrong */
  doubted: number;
}

export interface Noise {
  size: number;
  error: number | null;
}

export interface Cluster extends Noise {
  name: string;
  mix: [string, number][];
  typical: number;
}

export interface Clusters extends Finding {
  codes: Codes;
  table: Cluster[];
  noise: Noise | null;
}

export interface Probes extends Finding {
  layers: string[];
  accuracy: number[];
  control: number[];
}

export interface FeatureEffect {
  name: string;
  level: string | null;
  /** its numbers are years */
  isDate: boolean;
  /** where the two sides differ most */
  range: Interval | null;
  /** with that trait, inside and outside */
  shares: [number, number];
  /** likewise */
  histogram: [number[], number[]] | null;
}

export interface Explanation extends Result {
  against: string;
  /** inside and outside */
  errors: [number | null, number | null];
  standsOut: boolean;
  /** those that stand out */
  traits: FeatureEffect[];
  /** the mean, then the difference */
  images: ImagePreviews | null;
}

export interface WeakSpot extends EncodedRows {
  rule: string;
  size: number;
  /** inside and elsewhere */
  errors: [number, number];
}

export interface WeakSpots extends Finding {
  summary: string;
  spots: WeakSpot[];
}

export interface Duplicates extends Finding {
  summary: string;
  /** two for each */
  pairs: Positions;
  /** the sum of 1 for exact, 2 for a leak and 4 for a conflict */
  marks: Bytes;
}

export interface DriftGroup extends EncodedRows {
  name: string;
  size: number;
}

export interface Drift extends Result {
  summary: string;
  differs: boolean;
  /** the first few columns that did */
  moved: string;
  groups: DriftGroup[];
}

export interface WholeRow {
  /** a data URL */
  image: string | null;
  text: string | null;
  fields: [string, string | number | null][];
  /** how many columns are left out */
  more: number;
  /** the likeliest to come next, from a generative model */
  tokens: [string, number][] | null;
}

export interface Attribution extends Result {
  of: string;
  method: string;
  isEstimate: boolean;
  gap: number;
  heat: ImagePreviews | null;
  /** the whole text, in pieces */
  words: [string, number][] | null;
  /** the largest */
  bars: [string, number][] | null;
}

export interface Bin extends EncodedRows {
  predicted: number;
  observed: number;
  size: number;
}

export interface ReportGroup extends EncodedRows {
  name: string;
  size: number;
  /** it has few rows */
  uncertain: boolean;
  /** for each measure: its value and its interval */
  figures: [number | null, number | null, number | null][];
}

export interface Report extends Result {
  auc: number | null;
  by: string | null;
  /** that the rows can be divided by */
  columns: string[];
  measures: string[];
  /** the largest; with no column, one of all the rows */
  groups: ReportGroup[];
  /** how many groups are left out */
  more: number;
  /** of the calibration */
  bins: Bin[];
  /** thresholds, each with its precision and its recall */
  curve: [number, number, number][] | null;
}

export interface ThresholdChoice {
  threshold: number;
  summary: string;
}

export interface Cell {
  name: string;
  /** as it would be typed; empty for a gap */
  value: string;
  levels: string[] | null;
  isText: boolean;
}

export interface Ghost {
  coords: (number | null)[];
  /** a class code or a value */
  prediction: number;
  confidence: number | null;
  /** not so off a slice */
  isOnBackground: boolean;
}

export interface Ghosts {
  /** that they are changed copies of */
  row: number;
  /** of the frame that they are placed in */
  serial: number;
  ghosts: Ghost[];
}

export interface Counterfactuals extends Ghosts {
  summary: string;
  described: string[];
  /** from a column to its new value, as it would be typed */
  changes: Record<string, string>[];
}

export interface Found {
  count: number;
  /** null if it was left as it was */
  selection: EncodedRows | null;
}

export interface Answers {
  previews: Previews;
  row: WholeRow;
  attribution: Attribution;
  report: Report;
  choose_threshold: ThresholdChoice;
  cells: Cell[];
  what_if: Ghosts;
  counterfactuals: Counterfactuals;
  find: Found;
  act: null;
  marks: RowMarks;
  journal: null;
  outliers: Ranking;
  label_issues: Ranking;
  novelty: Ranking;
  similar: Ranking;
  probe: Probes;
  /** the traits of a view with no kernel */
  probe_view: object;
  topics: Topics | null;
  /** the id of the review that it opened */
  teach: string | null;
  audit: string | null;
  /** its code */
  new_class: number;
  rename_class: null;
  set_group: null;
  clusters: Clusters;
  weak_spots: WeakSpots;
  duplicates: Duplicates;
  /** of the added rows */
  drift: Drift;
  explain: Explanation;
  rows_like: Found;
  mesh: Mesh | null;
  frames: Frame[];
  /** in order, with null for what the head reads */
  layers: (string | null)[];
  lay_out: null;
  show_pictures: null;
  resend: null;
  brush: null;
  save_group: null;
  rename_group: null;
  delete_group: null;
}

export interface Progress {
  /** a step towards the answer that the page waits for */
  task: string;
  share: number;
}
