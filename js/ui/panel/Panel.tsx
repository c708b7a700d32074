import type { ComponentType } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Scores } from "../Status";
import type { TabProps, ViewProps } from "../view";
import { analysesOf } from "./analyses";
import { Edited, Restore } from "./Edited";
import { Groups } from "./Groups";
import { Legend } from "./Legend";
import { Overview } from "./Overview";
import { Progress } from "./question";
import { Similar } from "./Rankings";
import { Review } from "./Review";
import { SelectedRows } from "./SelectedRows";
import { Selection } from "./Selection";
import { Why } from "./Why";

const TAB_KEYS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

export function Panel({ view }: ViewProps) {
  const { store } = view;
  const { failure } = store.kernel;
  const queue = store.review.current.value;
  return (
    <aside class="featviz-panel">
      {!view.probe.value && <Scores view={view} />}
      <Restore view={view} />
      {queue && <Review view={view} queue={queue} />}
      {!queue && <Legend view={view} />}
      <section aria-label="Selection" hidden={!!queue}>
        <Selection view={view} />
        <Groups view={view} />
        <Progress of={{ waiting: store.awaitingColours.value, error: null }} />
      </section>
      {failure.value && (
        <div class="featviz-line">
          <Progress of={{ waiting: false, error: failure.value }} />
          <button
            type="button"
            class="featviz-link"
            onClick={() => {
              failure.value = null;
            }}
          >
            Dismiss
          </button>
        </div>
      )}
      <Tabs view={view} />
      <Edited view={view} />
    </aside>
  );
}

/** Three tabs are always there. The fourth is the analysis that was last opened from the overview. */
function Tabs({ view }: ViewProps) {
  const { store } = view;
  const id = `${useId()}-${store.author}`;
  const analyses = analysesOf(store);
  const contents: Record<string, ComponentType<TabProps>> = {
    Overview,
    Rows: SelectedRows,
    ...(store.live && { Why }),
  };
  const fixed = Object.keys(contents);
  for (const { name, content } of analyses) contents[name] = content;
  if (view.example.value) contents.Similar = Similar;
  const current = view.tab.value in contents ? view.tab.value : "Overview";
  const last = useRef("");
  if (!fixed.includes(current)) last.current = current;
  const names = last.current in contents ? [...fixed, last.current] : fixed;
  // A tab is made when it is first opened, which is what asks its question, and then keeps its answer for as long
  // as the output and the embedding are the same.
  const { output, embedding } = store.layout.value;
  const keyOf = (name: string) => JSON.stringify([name, output, embedding]);
  const opened = useRef(new Set<string>()).current.add(keyOf(current));
  // A control that opens a tab goes away, and the focus would fall back to the top.
  const tabs = useRef<HTMLDivElement>(null);
  const focused = document.activeElement;
  const hadFocus = !!focused && !!tabs.current?.closest(".featviz-panel")?.contains(focused);
  useLayoutEffect(() => {
    const isLost = !focused?.isConnected || !!focused.closest("[hidden]");
    if (hadFocus && isLost)
      tabs.current?.querySelector<HTMLElement>("[aria-selected=true]")?.focus({ preventScroll: true });
  }, [current]);
  const onKeyDown = (event: KeyboardEvent) => {
    const place = names.indexOf(current) + TAB_KEYS[event.key];
    const next =
      event.key === "Home" ? 0 : event.key === "End" ? names.length - 1 : (place + names.length) % names.length;
    if (Number.isNaN(next)) return;
    event.preventDefault();
    view.chosenTab.value = names[next];
    ((event.currentTarget as Element).children[next] as HTMLElement).focus();
  };
  return (
    <section class="featviz-results" aria-label="Analysis" hidden={!!store.review.current.value}>
      <div ref={tabs} class="featviz-tabs" role="tablist" aria-label="Analysis" onKeyDown={onKeyDown}>
        {names.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={current === name}
            aria-controls={current === name ? id : undefined}
            tabIndex={current === name ? 0 : -1}
            onClick={() => {
              view.chosenTab.value = name;
            }}
          >
            {name}
          </button>
        ))}
      </div>
      {!store.timeline.following.value && current !== "Rows" && current !== "Overview" && (
        <p class="featviz-note">This is about the newest {store.timeline.unit.value}, not the one shown.</p>
      )}
      {Object.entries(contents)
        .filter(([name]) => opened.has(keyOf(name)))
        .map(([name, Content]) => (
          <div
            key={keyOf(name)}
            id={current === name ? id : undefined}
            class="featviz-tab"
            role="tabpanel"
            aria-label={name}
            hidden={current !== name}
          >
            <Content view={view} open={current === name && !store.review.current.value} />
          </div>
        ))}
    </section>
  );
}
