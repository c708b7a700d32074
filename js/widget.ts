/** With model.ts, the only file that touches the anywidget model. */

import type { AnyWidget } from "@anywidget/types";
import { signal } from "@preact/signals";
import { watchComm } from "./model";
import type { Host } from "./state/host";
import { createStore, type Store } from "./state/store";
import type { Stamped } from "./state/synced";
import { mount } from "./ui/App";
import { chunk, type Packed, unpack } from "./wire";

const widget: AnyWidget<Record<`_wire_${string}`, Packed> & { _gesture: string }> = () => {
  // One store for the model, so that every view of it agrees.
  let store: Store | null = null;
  return {
    initialize({ model }) {
      const author = Math.random().toString(36).slice(2);
      const disconnected = signal(false);
      watchComm(model, (live) => {
        disconnected.value = !live;
      });
      const host: Host = {
        author,
        live: true,
        disconnected,
        watch(trait, listener) {
          const read = () => {
            const packed = model.get(`_wire_${trait}`);
            if (packed.json) listener(unpack(packed));
          };
          model.on(`change:_wire_${trait}`, read);
          read();
        },
        listen(listener) {
          model.on("msg:custom", (json, buffers) => listener(unpack({ json, buffers })));
        },
        send(message, bytes) {
          const pieces = bytes?.length ? chunk(bytes) : [undefined];
          try {
            pieces.forEach((buffer, piece) => {
              model.send({ ...message, author, piece, pieces: pieces.length }, undefined, buffer && [buffer]);
            });
          } catch {
            disconnected.value = true; // Jupyter tells a widget of a restart, but not of a shutdown or a crash
          }
        },
      };
      // marimo reruns the cells that read a widget when the page writes a trait: here, once Python has a selection.
      host.watch<Stamped<unknown>>("selection", ({ stamp }) => {
        if (stamp[0] !== author) return;
        model.set("_gesture", stamp.join());
        model.save_changes();
      });
      store = createStore(host);
      // JupyterLab keeps a closed model, and so whatever its listeners reach.
      return () => {
        model.off();
        store = null;
      };
    },
    render: ({ el }) => mount(el, store as Store),
  };
};

// Every view brings its own copy of the bundle. They all run the first, which the browser has already optimised.
const loaded = globalThis as unknown as Record<symbol, typeof widget>;
const key = Symbol.for("featviz BUNDLE_HASH");
loaded[key] ??= widget;
export default loaded[key];
