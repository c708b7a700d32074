import { useSignal, useSignalEffect } from "@preact/signals";
import type { ComponentType } from "preact";
import type { ViewProps } from "../view";
import { Clusters } from "./Clusters";
import { Confusion } from "./Confusion";
import { Groups } from "./Groups";
import { Legend } from "./Legend";
import { Progress } from "./question";
import { LabelIssues, Outliers, SelectedRows } from "./Rankings";
import { Selection } from "./Selection";
import { Why } from "./Why";

export interface TabProps extends ViewProps {
  open: boolean;
}

const TABS: [name: string, hint: string, content: ComponentType<TabProps>][] = [
  ["Rows", "The selected rows", SelectedRows],
  ["Errors", "The confusion matrix", Confusion],
  ["Why", "What sets the selection apart", Why],
  ["Outliers", "Rows unlike the rest of their class", Outliers],
  ["Labels", "Labels that are probably wrong", LabelIssues],
  ["Clusters", "Groups that the model treats alike", Clusters],
];

export function Panel({ view }: ViewProps) {
  const { store } = view;
  const confuses = store.classCount > 2 && store.label !== null;
  const tabs = TABS.filter(([name]) => (name !== "Errors" || confuses) && (name !== "Labels" || store.label));
  const current = useSignal(confuses ? "Errors" : "Rows");
  // The matrix gives way to a lasso, but not to a click on one of its own cells.
  useSignalEffect(() => {
    if (view.outline.value && current.peek() === "Errors") current.value = "Rows";
  });
  // A tab is made when it is first opened, which is what asks its question, and then keeps its answer.
  const opened = useSignal(["Rows", "Errors"]);
  const { failure } = store.kernel;
  return (
    <aside class="featviz-panel">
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
        <fieldset class="featviz-segments" aria-label="Analysis">
          {tabs.map(([name, hint]) => (
            <button
              key={name}
              type="button"
              title={hint}
              aria-pressed={current.value === name}
              onClick={() => {
                current.value = name;
                opened.value = [...opened.value, name];
              }}
            >
              {name}
            </button>
          ))}
        </fieldset>
        {tabs
          .filter(([name]) => opened.value.includes(name))
          .map(([name, , Content]) => (
            <div key={`${name} ${store.layout.value.output}`} class="featviz-tab" hidden={current.value !== name}>
              <Content view={view} open={current.value === name} />
            </div>
          ))}
      </section>
    </aside>
  );
}
