/** What anywidget's interface leaves out. Where the host has no ipywidgets model behind it, as in marimo, this is idle. */

import type { AnyModel } from "@anywidget/types";

interface WidgetModel {
  comm?: { on_msg(handler: (message: unknown) => unknown): void; send(data: object, callbacks: object): void };
  comm_live: boolean;
  _handle_comm_msg(message: unknown): Promise<void>;
}

/** Keeps the model receiving the kernel's messages, and tells `onLive` whether there is one, now and after each change. */
export function watchComm(model: AnyModel, onLive: (live: boolean) => void): void {
  // Backbone's `set` returns the model that anywidget wraps.
  const inner = model.set("_gesture", model.get("_gesture")) as unknown as WidgetModel | undefined;
  if (typeof inner?.comm_live !== "boolean") return;
  model.on("comm_live_update", () => onLive(inner.comm_live));
  onLive(inner.comm_live);

  // If the page took over 2 s to load this code, anywidget's handler rejects every message for good, even an empty
  // one. Then the handler that it overrides takes its place, and the kernel is asked for what was lost.
  Promise.resolve(inner._handle_comm_msg?.({ content: { data: {} } })).catch(() => {
    const base = Object.getPrototypeOf(Object.getPrototypeOf(inner)) as WidgetModel;
    inner.comm?.on_msg((message) => base._handle_comm_msg.call(inner, message));
    inner.comm?.send({ method: "request_state" }, {});
  });
}
