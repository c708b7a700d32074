import { Chooser } from "./Layouts";
import type { ViewProps } from "./view";

/** The controls that move a slice through the input space. */
export function Planes({ view: { store } }: ViewProps) {
  const columns = store.rows.planes;
  if (!columns) return null;
  const { plane, through } = store.layout.value;
  const selection = store.selection.value;
  const choose = (side: number, column: number) => {
    const next = plane ? [...plane] : [1, 0];
    const before = next[side];
    next[side] = column;
    if (next[0] === next[1]) next[1 - side] = before;
    store.setLayout({ plane: column < 0 ? null : next });
  };
  return (
    <div class="featviz-toolbar featviz-layouts">
      <Chooser
        label="Across"
        names={["principal components", ...columns]}
        value={plane ? plane[0] + 1 : 0}
        onChoose={(choice) => choose(0, choice - 1)}
      />
      {plane && <Chooser label="Up" names={columns} value={plane[1]} onChoose={(column) => choose(1, column)} />}
      {selection.length === 1 && selection[0] !== through ? (
        <button type="button" class="featviz-button" onClick={() => store.setLayout({ through: selection[0] })}>
          Slice through row {store.position(selection[0])}
        </button>
      ) : (
        through === null && <span class="featviz-hint">Click a point to slice through its row.</span>
      )}
      {through !== null && (
        <button type="button" class="featviz-button" onClick={() => store.setLayout({ through: null })}>
          Back to typical values
        </button>
      )}
      {store.pendingLayouts.value > 0 && <span class="featviz-hint featviz-waiting">Waiting for the kernel…</span>}
    </div>
  );
}
