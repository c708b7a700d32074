/** The same view, fed from data in the page. featviz_widget/_io/page.py writes that page. */

import { signal } from "@preact/signals";
import type { ComparisonMessage } from "./protocol";
import { linkStores } from "./state/comparison";
import { stillHost, type Traits } from "./state/stillHost";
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

const { views, comparison } = unpack<{ views: Traits[]; comparison: ComparisonMessage | null }>({
  json: JSON.parse(document.getElementById("data")?.textContent ?? ""),
  buffers: [...document.querySelectorAll("script.buffer")].map(decoded),
});

const stores = linkStores(views.map(stillHost).map(createStore), comparison?.linked ?? []);
mount(document.querySelector("main") as HTMLElement, stores, comparison ? signal(comparison) : undefined);
