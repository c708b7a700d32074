import { useSignal, useSignalEffect } from "@preact/signals";
import type { ComponentType } from "preact";
import { Scores } from "../Status";
import type { TabProps, ViewProps } from "../view";
import { Clusters } from "./Clusters";
import { Confusion } from "./Confusion";
import { Groups } from "./Groups";
import { Legend } from "./Legend";
import { Progress } from "./question";
import { LabelIssues, Novel, Outliers, SelectedRows } from "./Rankings";
import { Selection } from "./Selection";
import { Why } from "./Why";

/** All but the first two ask the kernel. */
const TABS: [name: string, hint: string, content: ComponentType<TabProps>][] = [
  ["Rows", "The selected rows", SelectedRows],
  ["Errors", "The confusion matrix", Confusion],
  ["Why", "What sets the selection apart", Why],
  ["Outliers", "Rows unlike the rest of their class", Outliers],
  ["Novel", "Rows unlike any training row", Novel],
  ["Labels", "Labels that are probably wrong", LabelIssues],
  ["Clusters", "Groups that the model treats alike", Clusters],
];

export function Panel({ view }: ViewProps) {
  const { store } = view;
  const confuses = store.classCount > 2 && store.label !== null && store.predicts.value;
  const offered: Record<string, unknown> = { Errors: confuses, Labels: store.label, Novel: store.rows.boundary };
  const tabs = TABS.slice(0, store.live ? undefined : 2).filter(([name]) => !(name in offered) || offered[name]);
  const current = useSignal(confuses ? "Errors" : "Rows");
  // The matrix gives way to a lasso, but not to a click on one of its own cells.
  useSignalEffect(() => {
    if (view.outline.value && current.peek() === "Errors") current.value = "Rows";
  });
  // A tab is made when it is first opened, which is what asks its question, and then keeps its answer for as long
  // as the output and the embedding are the same.
  const { output, embedding } = store.layout.value;
  const keyOf = (name: string) => JSON.stringify([name, output, embedding]);
  const opened = useSignal<string[]>([]);
  const { failure } = store.kernel;
  return (
    <aside class="featviz-panel">
      <Scores view={view} />
      <Legend view={view} />
      <section aria-label="Selection">
        <Selection view={view} />
        <Groups view={view} />
        <Progress of={{ waiting: store.awaitingColours.value, error: failure.value }} />
        {failure.value && (
          <button
            type="button"
            class="featviz-link"
            onClick={() => {
              failure.value = null;
            }}
          >
            Dismiss
          </button>
        )}
      </section>
      <section class="featviz-results" aria-label="Analysis">
        <fieldset class="featviz-segments" aria-label="Analysis" hidden={tabs.length < 2}>
          {tabs.map(([name, hint]) => (
            <button
              key={name}
              type="button"
              title={hint}
              aria-pressed={current.value === name}
              onClick={() => {
                opened.value = [...opened.value, keyOf(current.value)];
                current.value = name;
              }}
            >
              {name}
            </button>
          ))}
        </fieldset>
        {!store.timeline.following.value && current.value !== "Rows" && current.value !== "Errors" && (
          <p class="featviz-note">This is about the newest {store.timeline.unit.value}, not the one shown.</p>
        )}
        {tabs
          .filter(([name]) => name === current.value || opened.value.includes(keyOf(name)))
          .map(([name, , Content]) => (
            <div key={keyOf(name)} class="featviz-tab" hidden={current.value !== name}>
              <Content view={view} open={current.value === name} />
            </div>
          ))}
      </section>
    </aside>
  );
}
