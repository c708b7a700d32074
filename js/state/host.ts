import type { ReadonlySignal } from "@preact/signals";

export type TraitName =
  | "rows"
  | "added"
  | "labels"
  | "edits"
  | "history"
  | "review"
  | "frame"
  | "selection"
  | "settings"
  | "colours"
  | "groups"
  | "changes"
  | "journal";

/** Whatever feeds the view, and hears what the user changes. */
export interface Host {
  /** Tells this page's writes from the kernel's and from another page's. */
  author: string;
  /** False in an exported page, which can be asked only for frames. */
  live: boolean;
  /** Whether the kernel that made the view has stopped. */
  disconnected: ReadonlySignal<boolean>;
  /** Calls `listener` with a trait's value now, and after each change. */
  watch<T>(trait: TraitName, listener: (value: T) => void): void;
  send(message: object, bytes?: Uint8Array): void;
  /** Send a message again by a route that a running cell does not block, where the kernel has one. */
  sendEarly?(message: object, bytes: Uint8Array): void;
  /** Calls `listener` with each message from the kernel. */
  listen<T>(listener: (message: T) => void): void;
}
