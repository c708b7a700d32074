/** What the kernel answers. featviz_widget/_protocol/ has the same shapes. */

import type { Codes, Frame, ImagePreviews, Mesh, Previews } from "./types";

export interface Ranking {
  rows: number[];
  scores: number[];
  likelier: string[] | null;
}

export interface Clusters {
  codes: Codes;
  noise: { size: number; error: number | null } | null;
  table: { size: number; mix: [string, number][]; error: number | null; typical: number }[];
}

export interface FeatureEffect {
  name: string;
  level: string | null;
  effect: number;
  means: [inside: number | null, outside: number | null];
  histogram: [inside: number[], outside: number[]] | null;
}

export interface Explanation {
  against: string;
  errors: [inside: number | null, outside: number | null];
  traits: FeatureEffect[];
  /** The mean, then the difference. */
  images: ImagePreviews | null;
}

export interface Answers {
  previews: Previews;
  outliers: Ranking;
  label_issues: Ranking;
  novelty: Ranking;
  mesh: Mesh | null;
  neighbors: Ranking;
  clusters: Clusters;
  explain: Explanation;
  rows_like: Uint32Array;
  frames: Frame[];
  lay_out: null;
  save_group: null;
  rename_group: null;
  delete_group: null;
}
