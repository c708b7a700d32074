/** The same view, fed from data in the page. featviz_widget/_io/page.py writes that page. */

import { signal } from "@preact/signals";
import type { ComparisonMessage, Frame } from "./protocol";
import { linkStores } from "./state/comparison";
import type { Host, TraitName } from "./state/host";
import { createStore } from "./state/store";
import { mount } from "./ui/App";
import { unpack } from "./wire";

function decoded(element: Element): Uint8Array {
  const text = atob(element.textContent ?? "");
  element.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

type Traits = Record<TraitName, never> & { older: Frame[] };

const { views, comparison } = unpack<{ views: Traits[]; comparison: ComparisonMessage | null }>({
  json: JSON.parse(document.getElementById("data")?.textContent ?? ""),
  buffers: [...document.querySelectorAll("script.buffer")].map(decoded),
});

function hostOf(data: Traits): Host {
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

const stores = linkStores(views.map(hostOf).map(createStore), comparison?.linked ?? []);
mount(document.querySelector("main") as HTMLElement, stores, comparison ? signal(comparison) : undefined);
