import { effect, type ReadonlySignal, signal } from "@preact/signals";
import { render } from "preact";
import type { ComparisonMessage } from "../protocol";
import { LIGHT } from "../render/palette";
import { NO_ROWS } from "../state/selection";
import type { Store } from "../state/store";
import { Grid } from "./Grid";
import { isForHost, isTyping, leave, shareKeyboard, undoKey } from "./keyboard";
import { Main } from "./Main";
import { ProbePlot } from "./ProbePlot";
import { Panel } from "./panel/Panel";
import { Toolbar } from "./Toolbar";
import { themeBehind, watchTheme } from "./theme";
import { createView, type Shared, type View } from "./view";

/** Show one store, or a comparison of several, in an element. Returns what removes it. */
export function mount(
  element: HTMLElement,
  stores: Store[],
  comparison?: ReadonlySignal<ComparisonMessage>,
): () => void {
  const shared: Shared = { stores, active: signal(0), tool: signal("lasso"), theme: signal(LIGHT) };
  const views = stores.map((store) => createView(store, shared));
  const readTheme = () => {
    shared.theme.value = themeBehind(element);
  };
  const stopWatching = watchTheme(readTheme);
  // The element has no host behind it until it is in the page, which is when it gets a size.
  const stopSizing = effect(() => {
    if (views[0].size.value.width) readTheme();
  });
  render(<App views={views} comparison={comparison} />, element);
  const stopSharing = shareKeyboard(element.querySelector(".featviz") as HTMLElement);
  // The kernel needs to know where a brush of the dashboard's histogram comes among this view's gestures.
  const noteBrush = ({ target }: Event) => {
    const chart = target instanceof Element && target.closest(".featviz-brushed");
    if (chart && element.closest(".widget-vbox")?.contains(chart)) stores[0].kernel.ask("brush").catch(() => {});
  };
  window.addEventListener("pointerdown", noteBrush, true);
  return () => {
    window.removeEventListener("pointerdown", noteBrush, true);
    for (const view of views) view.close();
    stopSharing();
    stopWatching();
    stopSizing();
    render(null, element);
  };
}

function App({ views, comparison }: { views: View[]; comparison?: ReadonlySignal<ComparisonMessage> }) {
  // A review stays in the panel, whichever of a comparison's plots is touched.
  const reviewed = views.findIndex(({ store }) => store.review.current.value);
  const active = reviewed < 0 ? views[0].shared.active.value : reviewed;
  const view = views[active];
  const { store } = view;
  const probe = view.probe.value;
  const onKeyDown = (event: KeyboardEvent) => {
    const how = undoKey(event);
    if (how && !isTyping(event)) {
      event.preventDefault();
      store.history[how]();
    }
    if (event.key !== "Escape" || isForHost(event) || isTyping(event)) return;
    if (store.review.current.value) store.review.close();
    else if (store.selection.value.length) store.select(NO_ROWS);
    else leave(event.currentTarget as HTMLElement, event.target as HTMLElement);
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears keys from the controls inside
    <div
      class="featviz"
      data-theme={view.theme.value.dark ? "dark" : "light"}
      tabIndex={-1}
      style={{ "--featviz-height": `${views[0].store.rows.height}px` }}
      onKeyDown={onKeyDown}
    >
      {store.disconnected.value && (
        <p class="featviz-note featviz-gone" role="alert">
          Python is gone, so a selection made here reaches no cell. Run this view's cell again.
        </p>
      )}
      <Toolbar key={active} view={view} views={views} names={comparison?.value.names} />
      <div class="featviz-body" data-compared={!!comparison} data-reviewing={reviewed >= 0}>
        {probe && <ProbePlot view={view} {...probe} />}
        {!probe && (comparison ? <Grid views={views} comparison={comparison.value} /> : <Main view={view} />)}
        <Panel key={active} view={view} />
      </div>
    </div>
  );
}
