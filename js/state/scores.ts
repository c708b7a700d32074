/** Accuracy or R², under the user's edits and threshold. featviz_widget/_layouts/frame.py has the same names. */

import type { Codes, Column, Labels } from "../protocol";
import { cellsOf } from "./edits";
import { entityF1 } from "./entities";
import { hasLabel, hasSplit, mayJudge } from "./judging";
import type { Rows } from "./rows";

type Score = [name: string, value: number];

/** An edit of a held-out row tends to flatter the model, so the score before any such edit then follows. */
export function scoresOf(rows: Rows, given: Labels, predicted: Codes | Column, dropped: Uint8Array | null): Score[] {
  const { labels, heldOut, audited } = rows;
  const isFair = mayJudge(rows, given);
  const named = (side: string, scores: Score[], suffix = "") =>
    scores.map(([name, value]): Score => [side + name + suffix, value]);
  const sideScores = (counts: (row: number) => boolean): Score[] => {
    const sentences = labels.kind === "classes" && labels.sentences;
    const f1 = sentences ? entityF1(labels, predicted, sentences, counts) : null;
    return [...score(labels, predicted, counts), ...(f1 === null ? [] : [["entity F1", f1] as Score])];
  };
  const scores = named(
    hasSplit(rows) ? "train " : "",
    sideScores((row) => !heldOut?.[row] && !dropped?.[row] && isFair(row)),
  );
  if (!heldOut) return scores;
  const onHeldOut = sideScores((row) => !!heldOut[row] && !dropped?.[row] && isFair(row));
  const first = audited ? withAnswers(given, labels, audited) : given;
  const [was, now] = [cellsOf(first), cellsOf(labels)];
  const isTouched = (row: number) => dropped?.[row] || !Object.is(was[row], now[row]);
  const isEdited = heldOut.some((is, row) => is && isTouched(row) && (!audited || hasLabel(first, row)));
  const asGiven = isEdited ? score(first, predicted, (row) => !!heldOut[row]) : [];
  return [...scores, ...named("test ", onHeldOut), ...named("test ", asGiven, " as given")];
}

/** An audit's answers count as given. */
function withAnswers(given: Labels, labels: Labels, audited: Uint8Array): Labels {
  if (given.kind !== "classes" || labels.kind !== "classes") return given;
  const codes = given.codes.map((code, row) => (audited[row] && !hasLabel(given, row) ? labels.codes[row] : code));
  return { ...given, codes };
}

/** One score of the rows that count, or none where they have none. */
function score(labels: Labels, predicted: Codes | Column, counts: (row: number) => boolean): Score[] {
  let [size, right, mean, spread, error] = [0, 0, 0, 0, 0];
  for (let i = 0; i < predicted.length; i++) {
    if (!counts(i)) continue;
    if (labels.kind === "classes") {
      if (labels.codes[i] === labels.names.length || predicted[i] === labels.names.length) continue;
      size++;
      right += +(labels.codes[i] === predicted[i]);
    } else if (!Number.isNaN(labels.values[i] - predicted[i])) {
      const away = labels.values[i] - mean;
      mean += away / ++size;
      spread += away * (labels.values[i] - mean);
      error += (labels.values[i] - predicted[i]) ** 2;
    }
  }
  if (labels.kind === "classes") return size ? [["accuracy", right / size]] : [];
  return spread > 0 ? [["R²", 1 - error / spread]] : [];
}
