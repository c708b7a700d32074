/** A host with no kernel behind it, fed from a view that was described once. */

import { signal } from "@preact/signals";
import type { Frame } from "../protocol";
import type { Host, TraitName } from "./host";

export type Traits = Record<TraitName, never> & { older: Frame[] };

export function stillHost(data: Traits): Host {
  const listeners: ((message: never) => void)[] = [];
  return {
    author: "page",
    live: false,
    disconnected: signal(false),
    watch: (trait, listener) => listener(data[trait]),
    listen: (listener) => listeners.push(listener),
    send(message) {
      if (!("question" in message) || message.question !== "frames") return;
      for (const listener of listeners) listener({ ...message, author: "page", value: data.older } as never);
    },
  };
}
