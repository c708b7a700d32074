import { useComputed } from "@preact/signals";
import { formatCount } from "../../geometry/ticks";
import { countOf } from "../../state/outcomes";
import { NO_ROWS } from "../../state/selection";
import { download } from "../download";
import type { ViewProps } from "../view";

export function Selection({ view: { store } }: ViewProps) {
  const count = store.selection.value.length;
  const wrong = useComputed(() => countOf(store.wrong.value, store.selection.value)).value;
  const undrawn = useComputed(() => {
    const [rows, visible, [across]] = [store.selection.value, store.visible.value, store.frame.value.columns];
    let found = 0;
    for (let j = 0; j < rows.length; j++) if (visible?.[rows[j]] === 0 || Number.isNaN(across[rows[j]])) found++;
    return found;
  }).value;
  const save = () => {
    const lines = ["position", ...Array.from(store.selection.value, store.position), ""];
    download("selection.csv", new Blob([lines.join("\n")], { type: "text/csv" }));
  };
  return (
    <div class="featviz-line">
      <p role="status">
        {count ? <b>{formatCount(count)} selected</b> : "Nothing selected"}
        {wrong > 0 && ` · ${formatCount(wrong)} misclassified`}
        {undrawn > 0 && ` · ${formatCount(undrawn)} not drawn`}
      </p>
      {count > 0 && store.live && store.selection.unheard.value && (
        <span class="featviz-hint featviz-late" title="Python gets this selection when the running cell ends">
          waiting
        </span>
      )}
      {!count && <span class="featviz-hint">Drag to select</span>}
      {count > 0 && !store.live && (
        <button type="button" class="featviz-link" title="Save the selected positions as a CSV file" onClick={save}>
          Download
        </button>
      )}
      {count > 0 && (
        <button
          type="button"
          class="featviz-link"
          title="Clear the selection (Esc)"
          onClick={() => store.select(NO_ROWS)}
        >
          Clear
        </button>
      )}
    </div>
  );
}
