import { useComputed } from "@preact/signals";
import { COMMAND_KEY } from "./keyboard";
import { SliceThrough } from "./Planes";
import { Plot } from "./Plot";
import { Progress } from "./panel/question";
import { Rates } from "./panel/Rates";
import { Tag, tagOf } from "./Status";
import { Timeline } from "./Timeline";
import type { View, ViewProps } from "./view";

/** A plot, with its timeline and its notes. */
export function Main({ view, peers }: ViewProps & { peers?: View[] }) {
  const { isMap } = view.store.layout.value;
  return (
    <div class="featviz-main">
      <Plot view={view} peers={peers} />
      {/* A map has no axes, so its notes stand in their place. */}
      {isMap && <Notes view={view} peers={peers} />}
      <Timeline view={view} />
      {!isMap && <Notes view={view} peers={peers} />}
    </div>
  );
}

function Notes({ view, peers = [view] }: ViewProps & { peers?: View[] }) {
  const { store } = view;
  const { caption, details, notes, titles, chanceAt } = store.frame.value;
  const { isMap, embedding } = store.layout.value;
  const isFirstToSay = peers.find((each) => each.store.frame.value.caption === caption) === view;
  const { waiting, error } = store.zoomMesh;
  const measures = [isMap && `This is ${titles[0].replace(/^map/, "a map")}.`, tagOf(store).hint, ...details].filter(
    Boolean,
  );
  const hasTrails = useComputed(() => !!view.scene.value?.trails).value;
  const line = (
    <>
      <Tag view={view} /> {isMap && embedding !== null && <b>Layer {embedding}. </b>}
      {!chanceAt && isFirstToSay && caption}
    </>
  );
  return (
    <div class="featviz-notes">
      {measures.length ? (
        <details class="featviz-hint featviz-exact">
          <summary>{line}</summary>
          <p>{measures.join(" ")}</p>
        </details>
      ) : (
        <p class="featviz-hint">{line}</p>
      )}
      {store.threshold.value !== null && (
        <div class="featviz-moved">
          <button type="button" class="featviz-link" onClick={() => store.threshold.set(null)}>
            Back to the model's threshold
          </button>
          {/* A narrow view has its overview below, too far from the grip to be seen with it. */}
          <div class="featviz-narrow">{store.label && <Rates view={view} />}</div>
        </div>
      )}
      <p class="featviz-hint">
        {hasTrails && "Lines show where the selected rows were before. "}
        {view.scrollsLanes.value &&
          ` Click the plot and scroll to zoom in, then to move; ${COMMAND_KEY}-scroll zooms out.`}
        {view.store.dims.value === 3 &&
          `${store.classCount ? "The translucent planes are the boundaries. " : ""}${COMMAND_KEY}-drag turns the box.`}
      </p>
      {[...view.store.rows.notes, ...notes].map((note) => (
        <p key={note} class={store.rows.remarks.includes(note) ? "featviz-hint" : "featviz-note"}>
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
