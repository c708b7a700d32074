/** The same view, fed from data in the page. featviz_widget/_io/page.py writes that page. */

import { signal } from "@preact/signals";
import type { Frame } from "./protocol";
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

const data = unpack<Record<TraitName, never> & { older: Frame[] }>({
  json: JSON.parse(document.getElementById("data")?.textContent ?? ""),
  buffers: [...document.querySelectorAll("script.buffer")].map(decoded),
});

const listeners: ((message: never) => void)[] = [];
const host: Host = {
  author: "page",
  live: false,
  disconnected: signal(false),
  watch: (trait, listener) => listener(data[trait]),
  listen: (listener) => listeners.push(listener),
  send(message) {
    if (!("question" in message) || message.question !== "frames") return;
    for (const listener of listeners) listener({ ...message, author: host.author, value: data.older } as never);
  },
};

mount(document.querySelector("main") as HTMLElement, createStore(host));
