/** With model.ts, the only file that touches the anywidget model. */

import type { AnyModel, AnyWidget } from "@anywidget/types";
import { effect, type Signal, signal, untracked } from "@preact/signals";
import { watchComm } from "./model";
import type { RowsMessage } from "./protocol";
import type { Host } from "./state/host";
import { createStore, type Store } from "./state/store";
import type { Stamped } from "./state/synced";
import { mount } from "./ui/App";
import { chunk, type Packed, unpack } from "./wire";

type Traits = Record<`_wire_${string}`, Packed> & { _gesture: string };

const widget: AnyWidget<Traits> = () => {
  // One store for the model, so that every view of it agrees. Rows that are added take a new one.
  const store = signal<Store | null>(null);
  return {
    initialize({ model }) {
      const disconnected = signal(false);
      watchComm(model, (live) => {
        disconnected.value = !live;
      });
      const connect = () => {
        // Rows that are sent again, with the whole state, are the same rows.
        const count = countOf(model);
        if (count && count !== store.peek()?.rows.count) store.value = createStore(hostOf(model, disconnected));
      };
      model.on("change:_wire_rows", connect);
      connect();
      // JupyterLab keeps a closed model, and so whatever its listeners reach.
      return () => {
        model.off();
        store.value = null;
      };
    },
    render: ({ el }) =>
      effect(() => {
        const current = store.value;
        return current ? untracked(() => mount(el, current)) : undefined;
      }),
  };
};

function countOf(model: AnyModel<Traits>): number | undefined {
  return (model.get("_wire_rows").json as RowsMessage | undefined)?.count;
}

/** It falls silent once the model has other rows. */
function hostOf(model: AnyModel<Traits>, disconnected: Signal<boolean>): Host {
  const author = Math.random().toString(36).slice(2);
  const count = countOf(model);
  const host: Host = {
    author,
    live: true,
    disconnected,
    watch(trait, listener) {
      const read = () => {
        const packed = model.get(`_wire_${trait}`);
        if (countOf(model) !== count) model.off(`change:_wire_${trait}`, read);
        else if (packed.json) listener(unpack(packed));
      };
      model.on(`change:_wire_${trait}`, read);
      read();
    },
    listen(listener) {
      const hear = (json: unknown, buffers: DataView[]) => {
        if (countOf(model) !== count) model.off("msg:custom", hear);
        else listener(unpack({ json, buffers }));
      };
      model.on("msg:custom", hear);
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
  return host;
}

// Every view brings its own copy of the bundle. They all run the first, which the browser has already optimised.
const loaded = globalThis as unknown as Record<symbol, typeof widget>;
const key = Symbol.for("featviz BUNDLE_HASH");
loaded[key] ??= widget;
export default loaded[key];
