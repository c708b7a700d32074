/** With model.ts, the only file that touches the anywidget model. */

import type { AnyModel, AnyWidget } from "@anywidget/types";
import { type Signal, signal } from "@preact/signals";
import { type Piece, type SendEarly, watchComm } from "./model";
import type { ComparisonMessage, Found } from "./protocol";
import { linkStores } from "./state/comparison";
import type { Host } from "./state/host";
import { createStore, type Store } from "./state/store";
import type { Stamped } from "./state/synced";
import { mount } from "./ui/App";
import { chunk, type Packed, unpack } from "./wire";

type Traits = Record<`_wire_${string}`, Packed> & { _gesture: string };

const widget: AnyWidget<Traits> = () => {
  // One store for each of the model's views, so that every display of it agrees.
  let stores: Store[] = [];
  let comparison: Signal<ComparisonMessage> | undefined;
  return {
    initialize({ model }) {
      const disconnected = signal(false);
      const sendEarly = watchComm(model, (live) => {
        disconnected.value = !live;
      });
      watch<ComparisonMessage>(model, "comparison", (value) => {
        comparison ??= signal(value);
        comparison.value = value;
      });
      const numbers = comparison ? [...comparison.value.names.keys()] : [undefined];
      if (numbers.every((view) => model.get(`_wire_${traitOf("rows", view)}`).json)) {
        const hosts = numbers.map((view) => hostOf(model, view, disconnected, sendEarly));
        stores = linkStores(hosts.map(createStore), comparison?.value.linked ?? []);
      }
      // JupyterLab keeps a closed model, and so whatever its listeners reach.
      return () => {
        model.off();
        stores = [];
      };
    },
    render: ({ el }) => (stores.length ? mount(el, stores, comparison) : undefined),
  };
};

/** A comparison has each trait once for each of its views. */
function traitOf(name: string, view?: number): string {
  return view === undefined ? name : `${name}_${view}`;
}

function watch<T>(model: AnyModel<Traits>, trait: string, listener: (value: T) => void): void {
  const read = () => {
    const packed = model.get(`_wire_${trait}`);
    if (packed?.json) listener(unpack(packed));
  };
  model.on(`change:_wire_${trait}`, read);
  read();
}

function hostOf(
  model: AnyModel<Traits>,
  view: number | undefined,
  disconnected: Signal<boolean>,
  sendEarly?: SendEarly,
): Host {
  const author = Math.random().toString(36).slice(2);
  const inPieces = (message: object, bytes?: Uint8Array): Piece[] =>
    (bytes?.length ? chunk(bytes) : [undefined]).map((buffer, piece, { length }) => [
      { ...message, author, view, piece, pieces: length },
      buffer && [buffer],
    ]);
  const host: Host = {
    author,
    live: true,
    disconnected,
    watch: (trait, listener) => watch(model, traitOf(trait, view), listener),
    listen: (listener) =>
      model.on("msg:custom", (json, buffers) => json.view === view && listener(unpack({ json, buffers }))),
    send(message, bytes) {
      try {
        for (const [content, buffers] of inPieces(message, bytes)) model.send(content, undefined, buffers);
      } catch {
        disconnected.value = true; // Jupyter tells a widget of a restart, but not of a shutdown or a crash
      }
    },
    sendEarly: (message, bytes) => sendEarly?.(inPieces({ ...message, early: true }, bytes)).catch(console.warn),
  };
  // marimo reruns the cells that read a widget when the page writes a trait: here, once Python has a selection.
  const notify = (gesture: unknown[]) => {
    model.set("_gesture", gesture.join());
    model.save_changes();
  };
  host.watch<Stamped<unknown>>("selection", ({ stamp }) => stamp[0] === author && notify(stamp));
  host.listen<{ author?: string; serial: number; value?: Partial<Found> }>(
    (reply) => reply.author === author && reply.value?.selection && notify([author, "found", reply.serial]),
  );
  return host;
}

// Every view brings its own copy of the bundle. They all run the first, which the browser has already optimised.
const loaded = globalThis as unknown as Record<symbol, typeof widget>;
const key = Symbol.for("featviz BUNDLE_HASH");
loaded[key] ??= widget;
export default loaded[key];
