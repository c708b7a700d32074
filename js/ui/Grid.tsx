import { formatRows } from "../geometry/ticks";
import type { ComparisonMessage } from "../protocol";
import { decodeRows } from "../wire";
import { combineFor } from "./gestures";
import { Main } from "./Main";
import { Scores } from "./Status";
import type { View } from "./view";

const MOST_COLUMNS = 3;

/** Plots of one size. The toolbar and the panel are about the one that was last touched. */
export function Grid({
  views,
  comparison: { names, disagreements },
}: {
  views: View[];
  comparison: ComparisonMessage;
}) {
  const { active } = views[0].shared;
  const rows = disagreements && decodeRows(disagreements);
  const columns = Math.ceil(views.length / Math.ceil(views.length / MOST_COLUMNS));
  return (
    <div>
      <div class="featviz-grid" style={{ "--columns": columns }}>
        {views.map((view, number) => {
          const activate = () => {
            active.value = number;
          };
          return (
            <section
              key={number}
              class="featviz-cell"
              aria-label={names[number]}
              onPointerDownCapture={activate}
              onFocusCapture={activate}
            >
              <div class="featviz-heading">
                <button
                  type="button"
                  dir="auto"
                  title={names[number]}
                  aria-pressed={view.isActive.value}
                  onClick={activate}
                >
                  {names[number]}
                </button>
                <Scores view={view} />
              </div>
              <Main view={view} peers={views} />
            </section>
          );
        })}
      </div>
      {rows && (
        <button
          type="button"
          class="featviz-button"
          disabled={!rows.length}
          onClick={(event) => views[active.value].store.select(rows, combineFor(event))}
        >
          Select the {formatRows(rows.length)} on which the models disagree
        </button>
      )}
    </div>
  );
}
