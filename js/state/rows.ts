import type { Labels, RowsMessage } from "../protocol";

export interface Rows extends RowsMessage {
  labels: Labels;
  /** The user's own colours, by class. */
  palette: Map<number, number>;
}
