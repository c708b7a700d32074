/** Whole entities in a tagger's tags, as featviz_widget/_data/entities.py scores them. */

import type { Classes, Codes, Column } from "../protocol";

/** Of the sentences whose every word `counts`. Null where there is none. */
export function entityF1(
  { names, codes }: Classes,
  predicted: Codes | Column,
  sentences: ArrayLike<number>,
  counts: (row: number) => boolean,
): number | null {
  const left = new Set<number>();
  for (let row = 0; row < codes.length; row++)
    if (!counts(row) || codes[row] === names.length || predicted[row] === names.length) left.add(sentences[row]);
  const entities = (tags: Codes | Column) => {
    const found = new Set<string>();
    const goesOn = (row: number) => {
      const [before, tag] = [names[tags[row - 1]], names[tags[row]]];
      const isLinked = sentences[row - 1] === sentences[row] && /^[BI]/.test(before) && /^[IE]/.test(tag);
      return isLinked && before.slice(2) === tag.slice(2);
    };
    for (let start = 0, row = 0; row < tags.length; row++) {
      if (left.has(sentences[row]) || names[tags[row]] === "O") continue;
      if (!goesOn(row)) start = row;
      if (!goesOn(row + 1)) found.add(`${start} ${row} ${names[tags[row]].slice(2)}`);
    }
    return found;
  };
  const [given, found] = [entities(codes), entities(predicted)];
  if (!codes.some((_, row) => counts(row))) return null;
  return (2 * [...found].filter((each) => given.has(each)).length) / (given.size + found.size || 1);
}
