import { Chooser } from "./Layouts";
import type { ViewProps } from "./view";

/** The controls that move a slice through the input space. */
export function Planes({ view: { store } }: ViewProps) {
  if (!store.rows.planes) return null;
  const { columns, principal } = store.rows.planes;
  const { plane } = store.layout.value;
  const chooser = (side: number, label: string, options: [column: number | null, title: string][]) => {
    const choose = (choice: number) => {
      const [column] = options[choice];
      const next: (number | null)[] = plane ? [...plane] : [columns[1][0], columns[0][0]];
      if (next[1 - side] === column) next[1 - side] = next[side];
      next[side] = column;
      store.setLayout({ plane: column === null ? null : next });
    };
    const value = options.findIndex(([column]) => column === (plane?.[side] ?? null));
    return <Chooser label={label} names={options.map(([, title]) => title)} value={value} onChoose={choose} />;
  };
  return (
    <>
      {chooser(0, "Across", principal ? [[null, "principal components"], ...columns] : columns)}
      {plane && chooser(1, "Up", columns)}
    </>
  );
}

/** Under the plot, since it changes with the selection and must not move the plot. */
export function SliceThrough({ view: { store } }: ViewProps) {
  const { through } = store.layout.value;
  const selection = store.selection.value;
  return (
    <div class="featviz-field featviz-through">
      {selection.length !== 1 && through === null && (
        <span class="featviz-hint">Click a point to slice through its row.</span>
      )}
      {selection.length === 1 && selection[0] !== through && (
        <button type="button" class="featviz-button" onClick={() => store.setLayout({ through: selection[0] })}>
          Slice through row {store.position(selection[0])}
        </button>
      )}
      {through !== null && (
        <button type="button" class="featviz-button" onClick={() => store.setLayout({ through: null })}>
          Back to typical values
        </button>
      )}
    </div>
  );
}
