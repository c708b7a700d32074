import type { Labels, RowsMessage } from "../protocol";

export interface Rows extends RowsMessage {
  labels: Labels;
}
