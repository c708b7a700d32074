import { effect } from "@preact/signals";
import { render } from "preact";
import { NO_ROWS } from "../state/selection";
import type { Store } from "../state/store";
import { COMMAND_KEY, isForHost, isTyping, leave, shareKeyboard, undoKey } from "./keyboard";
import { SliceThrough } from "./Planes";
import { Plot } from "./Plot";
import { Panel } from "./panel/Panel";
import { Progress } from "./panel/question";
import { Tag } from "./Status";
import { Timeline } from "./Timeline";
import { Toolbar } from "./Toolbar";
import { themeBehind, watchTheme } from "./theme";
import { createView, type ViewProps } from "./view";

/** Show a view of the store in an element. Returns what removes it. */
export function mount(element: HTMLElement, store: Store): () => void {
  const view = createView(store);
  const readTheme = () => {
    view.theme.value = themeBehind(element);
  };
  const stopWatching = watchTheme(readTheme);
  // The element has no host behind it until it is in the page, which is when it gets a size.
  const stopSizing = effect(() => {
    if (view.size.value.width) readTheme();
  });
  render(<App view={view} />, element);
  const stopSharing = shareKeyboard(element.querySelector(".featviz") as HTMLElement);
  return () => {
    view.close();
    stopSharing();
    stopWatching();
    stopSizing();
    render(null, element);
  };
}

function App({ view }: ViewProps) {
  const { store } = view;
  const { isMap } = store.layout.value;
  const onKeyDown = (event: KeyboardEvent) => {
    const how = undoKey(event);
    if (how && !isTyping(event)) {
      event.preventDefault();
      store.history[how]();
    }
    if (event.key !== "Escape" || isForHost(event) || isTyping(event)) return;
    if (view.queue.value) view.review(null);
    else if (store.selection.value.length) store.select(NO_ROWS);
    else leave(event.currentTarget as HTMLElement, event.target as HTMLElement);
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears keys from the controls inside
    <div
      class="featviz"
      data-theme={view.theme.value.dark ? "dark" : "light"}
      tabIndex={-1}
      style={{ "--featviz-height": `${store.rows.height}px` }}
      onKeyDown={onKeyDown}
    >
      {store.disconnected.value && (
        <p class="featviz-note featviz-gone" role="alert">
          Python is gone, so a selection made here reaches no cell. Run this view's cell again.
        </p>
      )}
      <Toolbar view={view} />
      <div class="featviz-body">
        <div class="featviz-main">
          <Plot view={view} />
          {/* A map has no axes, so its notes stand in their place. */}
          {isMap && <Notes view={view} />}
          <Timeline view={view} />
          {!isMap && <Notes view={view} />}
        </div>
        <Panel view={view} />
      </div>
    </div>
  );
}

function Notes({ view }: ViewProps) {
  const { caption, notes, titles } = view.store.frame.value;
  const { isMap } = view.store.layout.value;
  const { waiting, error } = view.store.zoomMesh;
  return (
    <div class="featviz-notes">
      {isMap && (
        <p class="featviz-heading">
          <span>{titles[0]}</span>
          <Tag view={view} />
        </p>
      )}
      <p class="featviz-hint">
        {!isMap && <Tag view={view} />}{" "}
        {view.store.threshold.value !== null && (
          <button type="button" class="featviz-link" onClick={() => view.store.threshold.set(null)}>
            Back to the model's threshold
          </button>
        )}{" "}
        {!view.store.frame.value.chanceAt && caption}
        {view.scrollsLanes.value &&
          ` Click the plot and scroll to zoom in, then to move; ${COMMAND_KEY}-scroll zooms out.`}
        {view.store.dims.value === 3 &&
          ` In 3D the translucent planes are the boundaries; ${COMMAND_KEY}-drag turns the box.`}
      </p>
      {[...view.store.rows.notes, ...notes].map((note) => (
        <p key={note} class="featviz-note">
          {note}
        </p>
      ))}
      {view.store.live && view.store.rows.planes && <SliceThrough view={view} />}
      {view.store.rows.boundary && (
        <div class="featviz-progress">
          <Progress of={{ waiting: waiting.value, error: error.value }} />
        </div>
      )}
    </div>
  );
}
