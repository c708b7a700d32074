/** One layer's probe, in place of the view's own plot. It has a store of its own, and shares the selection. */

import { effect, signal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { stillHost, type Traits } from "../state/stillHost";
import { createStore, type Store } from "../state/store";
import { Main } from "./Main";
import { Scores } from "./Status";
import { createView, type View, type ViewProps } from "./view";

/** For each view, the last probe that it showed. */
export const probeViews = new WeakMap<View, View>();

export function ProbePlot({ view, layer, traits }: ViewProps & { layer: string; traits: Traits }) {
  const own = useMemo(() => {
    const store: Store = Object.create(createStore(stillHost(traits)), {
      previews: { get: () => view.store.previews },
      select: { value: view.store.select },
    });
    return createView(store, { ...view.shared, stores: [store], active: signal(0) });
  }, [traits]);
  useLayoutEffect(() => {
    probeViews.set(view, own);
    const stopFollowing = effect(() => own.store.selection.show(view.store.selection.value));
    return () => {
      stopFollowing();
      own.close();
    };
  }, [own]);
  // The toolbar is the model's. Another mode, layer or epoch goes back to its plot, or it would seem to do nothing.
  const { serial } = view.store.frame.value;
  const openedOn = useRef(serial);
  useLayoutEffect(() => {
    if (serial !== openedOn.current) view.probe.value = null;
  }, [serial]);
  return (
    <section class="featviz-probe" aria-label={`Probe of ${layer}`}>
      <div class="featviz-line">
        <b>A linear probe of layer {layer}</b>
        <Scores view={own} />
        <button
          type="button"
          class="featviz-link"
          onClick={() => {
            view.probe.value = null;
          }}
        >
          Back
        </button>
      </div>
      <Main key={layer} view={own} />
    </section>
  );
}
