/** The tab of the selected rows, and what can be done to them. */

import { cellsOf } from "../../state/edits";
import { countOf } from "../../state/outcomes";
import type { TabProps, ViewProps } from "../view";
import { Gallery } from "./Gallery";
import { Label, Relabel } from "./Relabel";
import { WholeRow } from "./WholeRow";

export function SelectedRows({ view, open }: TabProps) {
  const { store } = view;
  const { edits } = store;
  const rows = store.selection.value;
  if (!open) return null;
  if (!rows.length) {
    return (
      <p class="featviz-hint">
        Drag a loop round some points to see them here
        {store.live && (
          <>
            , and read them in Python as <b>view.selection</b>
          </>
        )}
        . Shift adds and Alt subtracts. Click the plot, then scroll, to zoom.
      </p>
    );
  }
  const drops = countOf(edits.dropped.value, rows) < rows.length;
  const teaches = store.live && store.layout.value.teaches;
  const relabels = store.classCount > 0 || store.label || store.predicts.value || teaches;
  const relabel = (value: number) => {
    // A whole topic's label would be the head's own guess, and flatter it in an audit.
    const { audited } = store.rows;
    edits.edit("relabel", audited && rows.length > 1 ? rows.filter((row) => !audited[row]) : rows, { value });
  };
  const topic = teaches && store.rows.previewKind !== "image" ? view.topicName.value : null;
  const makeClass = (name: string) =>
    store.newClass(name).then(relabel, (error: Error) => {
      store.kernel.failure.value = error.message;
    });
  const hasRoom = store.label && store.rows.previewKind !== "image";
  const caption = (place: number) => <Outcome view={view} row={rows[place]} />;
  const captions = hasRoom ? { title: store.classCount ? "label" : "target", caption } : undefined;
  return (
    <>
      {topic && (
        <button type="button" class="featviz-button featviz-primary featviz-name-it" onClick={() => makeClass(topic)}>
          Label as “<bdi>{topic}</bdi>”
        </button>
      )}
      <div class="featviz-actions">
        {relabels && <Relabel store={store} target={() => relabel} />}
        <button
          type="button"
          class="featviz-button"
          onClick={() => edits.edit(drops ? "drop" : "restore", rows, { dropped: drops })}
        >
          {drops ? "Drop" : "Restore"}
        </button>
        {rows.length > 1 && (
          <button type="button" class="featviz-button" title="One at a time" onClick={() => view.review({ rows })}>
            Review
          </button>
        )}
        {store.live && (
          <button type="button" class="featviz-button" onClick={() => view.findSimilar({ rows })}>
            More like this
          </button>
        )}
      </div>
      <FlatPictures view={view} row={rows[0]} />
      {rows.length > 1 && <Gallery view={view} rows={rows} captions={captions} />}
      {rows.length === 1 && <WholeRow key={rows[0]} view={view} row={rows[0]} mayTry />}
    </>
  );
}

/** A row's label and, where the model errs, its prediction. */
function Outcome({ view: { store }, row }: ViewProps & { row: number }) {
  const { labels } = store.rows;
  const mistake = store.wrong.value?.[row] ? store.predicted.value?.[row] : undefined;
  return (
    <>
      <Label labels={labels} value={cellsOf(labels)[row]} />
      {mistake !== undefined && (
        <span class="featviz-bad">
          {" "}
          taken for <Label labels={labels} value={mistake} />
        </span>
      )}
    </>
  );
}

/** Many numbered columns that make a square are probably pixels. */
function FlatPictures({ view: { store }, row }: ViewProps & { row: number }) {
  const [previews] = store.previews.get(row) ?? [];
  if (previews?.kind !== "table" || !/^(pixel\D?|x)?[01](_0)?$/.test(previews.names[0])) return null;
  const side = Math.sqrt(previews.names.length + previews.more);
  if (side < 8 || !Number.isInteger(side)) return null;
  return (
    <p class="featviz-note">
      Pixels? To see pictures, pass{" "}
      <b>
        display=np.asarray(X).reshape(-1, {side}, {side})
      </b>
      .
    </p>
  );
}
