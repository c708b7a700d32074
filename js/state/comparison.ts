import type { Store } from "./store";

/** What is done in one of these shows in all at once. `linked` names the settings, as the kernel does. */
export function linkStores(stores: Store[], linked: string[]): Store[] {
  for (const store of stores) {
    const others = stores.filter((other) => other !== store);
    store.selection.followers = others.map(({ selection }) => selection);
    if (linked.includes("limits")) store.zoom.followers = others.map(({ zoom }) => zoom);
    if (linked.includes("fade")) store.fade.followers = others.map(({ fade }) => fade);
  }
  return stores;
}
