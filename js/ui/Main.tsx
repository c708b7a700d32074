import { COMMAND_KEY } from "./keyboard";
import { SliceThrough } from "./Planes";
import { Plot } from "./Plot";
import { Progress } from "./panel/question";
import { Tag } from "./Status";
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
  const { caption, notes, titles } = view.store.frame.value;
  const { isMap } = view.store.layout.value;
  const isFirstToSay = peers.find(({ store }) => store.frame.value.caption === caption) === view;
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
        {!view.store.frame.value.chanceAt && isFirstToSay && caption}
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
