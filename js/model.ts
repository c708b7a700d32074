/** What anywidget's interface leaves out. Where the host has no ipywidgets model behind it, as in marimo, this is idle. */

import type { AnyModel } from "@anywidget/types";

/** A message's content and its buffers. */
export type Piece = [object, ArrayBuffer[] | undefined];
export type SendEarly = (pieces: Piece[]) => Promise<void>;

/** As in @jupyterlab/services. */
interface KernelConnection {
  supportsSubshells?: boolean;
  clientId: string;
  username: string;
  requestCreateSubshell(content: object): { done: Promise<{ content: { subshell_id: string } }> };
  requestDeleteSubshell(content: { subshell_id: string }): unknown;
  sendShellMessage(message: object): { done: Promise<unknown> };
}

interface WidgetModel {
  comm?: {
    comm_id: string;
    kernel?: KernelConnection;
    on_msg(handler: (message: unknown) => unknown): void;
    send(data: object, callbacks: object): void;
  };
  comm_live: boolean;
  _handle_comm_msg(message: unknown): Promise<void>;
}

/** Keeps the model receiving the kernel's messages, and tells `onLive` whether there is one, now and after each change.
 * Returns what sends messages past a running cell. */
export function watchComm(model: AnyModel, onLive: (live: boolean) => void): SendEarly | undefined {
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
  return async (pieces) => {
    const { kernel, comm_id } = inner.comm ?? {};
    if (kernel?.supportsSubshells && comm_id) await sendOnSubshell(kernel, comm_id, pieces);
  };
}

/** A subshell has a thread of its own in the kernel, so it is made for these messages and then deleted. */
async function sendOnSubshell(kernel: KernelConnection, comm_id: string, pieces: Piece[]): Promise<void> {
  const { subshell_id } = (await kernel.requestCreateSubshell({}).done).content;
  const { clientId: session, username } = kernel;
  for (const [content, buffers = []] of pieces) {
    const [msg_id, date] = [Math.random().toString(36).slice(2), new Date().toISOString()];
    await kernel.sendShellMessage({
      channel: "shell",
      header: { msg_type: "comm_msg", version: "5.3", msg_id, date, session, username, subshell_id },
      parent_header: {},
      metadata: {},
      content: { comm_id, data: { method: "custom", content } },
      buffers,
    }).done;
  }
  kernel.requestDeleteSubshell({ subshell_id });
}
