/** The tab of the selected rows, and what can be done to them. */

import { countOf } from "../../state/outcomes";
import type { TabProps, ViewProps } from "../view";
import { Gallery } from "./Gallery";
import { Relabel } from "./Relabel";
import { WholeRow } from "./WholeRow";

export function SelectedRows({ view, open }: TabProps) {
  const { store } = view;
  const { edits } = store;
  const rows = store.selection.value;
  if (!open) return null;
  if (!rows.length) {
    return (
      <p class="featviz-hint">
        Drag round some points to see them here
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
      {rows.length > 1 && <Gallery view={view} rows={rows} />}
      {rows.length === 1 && <WholeRow key={rows[0]} view={view} row={rows[0]} mayTry />}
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
