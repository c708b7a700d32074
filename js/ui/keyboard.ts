/** Sharing the keyboard with the notebook round the view. */

/** The key that turns a drag into a pan. On a Mac, Ctrl with a click opens a menu. */
export const COMMAND_KEY = /Mac|iPhone|iPad/.test(navigator.platform) ? "Cmd" : "Ctrl";

export function isTyping({ target }: Event): boolean {
  return (target as Element).matches("input:not([type=range], [type=checkbox]), select, textarea");
}

/** The key in lower case. On a layout with no Latin letters or plain digits, it is the one in that place. */
export function latinKey({ key, code, shiftKey }: KeyboardEvent): string {
  if (/^Key[A-Z]$/.test(code) && !/^[ -~]/.test(key)) return code.slice(3).toLowerCase();
  return /^Digit\d$/.test(code) && !shiftKey ? code.slice(5) : key.toLowerCase();
}

export function undoKey(event: KeyboardEvent): "undo" | "redo" | null {
  const key = latinKey(event);
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !["y", "z"].includes(key)) return null;
  return event.shiftKey || key === "y" ? "redo" : "undo";
}

/** Run and save, wherever the focus is; and, outside a field, whatever else but undo is pressed with Ctrl or Cmd. */
export function isForHost(event: KeyboardEvent): boolean {
  const command = event.ctrlKey || event.metaKey;
  if (event.key === "Enter") return command || event.shiftKey || event.altKey;
  if (["Control", "Meta", "Shift", "Alt"].includes(event.key) || undoKey(event)) return false;
  return command && (latinKey(event) === "s" || !isTyping(event));
}

/** Passes the host's keys on and keeps all others in, until the function that it returns is called. */
export function shareKeyboard(root: HTMLElement): () => void {
  const listeners = new AbortController();
  const { signal } = listeners;
  const aimBelow = belowAimer(root, signal);
  let runKey: KeyboardEvent | undefined;
  const route = (event: KeyboardEvent) => {
    if (!root.contains(event.target as Node)) return;
    root.toggleAttribute("data-lm-suppress-shortcuts", !isForHost(event));
    if (event.key !== "Enter" || !isForHost(event)) return;
    runKey = event;
    // Jupyter ignores Ctrl+Enter and Alt+Enter while it believes that a field has the focus. This makes it look again.
    if (isTyping(event)) root.focus({ preventScroll: true });
    root.parentElement?.dispatchEvent(new FocusEvent("focusout", { bubbles: true }));
    aimBelow(event);
  };
  // On the window, to come before a Jupyter that takes keys on their way down.
  window.addEventListener("keydown", (event) => event.target instanceof Node && route(event), {
    signal,
    capture: true,
  });
  root.addEventListener("keydown", (event) => isForHost(event) || event.stopPropagation(), { signal });
  // VS Code clicks a widget's focused button on any Enter, even one that runs a cell.
  root.addEventListener("click", (event) => runKey?.eventPhase && event.stopPropagation(), { signal, capture: true });

  // On any key Jupyter moves the focus to the active cell, and then misses the shortcuts that need it on the target.
  const redispatch = (event: KeyboardEvent) => {
    const { target, key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey } = event;
    const active = document.activeElement;
    if (!(target instanceof HTMLElement) || !root.contains(target) || root.contains(active)) return;
    const copy = { key, code, keyCode, altKey, ctrlKey, metaKey, shiftKey, bubbles: true, cancelable: true };
    if (key.toLowerCase() === "s") target.focus({ preventScroll: true });
    else if (!event.defaultPrevented && !active?.dispatchEvent(new KeyboardEvent("keydown", copy)))
      event.preventDefault();
  };
  document.addEventListener("keydown", redispatch, { signal });

  // On these Jupyter would go back to the view's own cell, and Shift+Enter would then replace the view.
  for (const type of ["mousedown", "focusin"]) root.addEventListener(type, (e) => e.stopPropagation(), { signal });

  // A control that goes while it has the focus would leave the next keys to the notebook.
  let focused: Element | null = null;
  const isLost = (control: Element) => !control.isConnected || control.matches(":disabled, [hidden] *");
  const hold = ({ target }: Event) => {
    focused = target as Element;
  };
  const release = ({ target }: Event) =>
    queueMicrotask(() => {
      if (focused && focused === target && !isLost(focused)) focused = null;
    });
  root.addEventListener("focusin", hold, { signal });
  root.addEventListener("focusout", release, { signal });
  const changes = new MutationObserver(() => {
    if (!focused || !isLost(focused)) return;
    (root.querySelector<HTMLElement>(".featviz-review") ?? root).focus({ preventScroll: true });
  });
  changes.observe(root, { subtree: true, childList: true, attributeFilter: ["disabled", "hidden"] });

  return () => {
    listeners.abort();
    changes.disconnect();
  };
}

/** Returns what makes a run key run the cell below the view, unless the user has gone to another since it appeared.
 * Jupyter would run the active cell, which may be the view's own, or after Run All the last. */
function belowAimer(root: HTMLElement, signal: AbortSignal): (runKey: KeyboardEvent) => void {
  const ACTIVE = ".jp-Cell.jp-mod-active";
  const unchosen = new Set<Element | null>(document.querySelectorAll(ACTIVE));
  const choose = ({ target }: Event) => target instanceof Element && unchosen.delete(target.closest(".jp-Cell"));
  window.addEventListener("pointerdown", choose, { signal, capture: true });
  return (runKey) => {
    const [own, notebook] = [root.closest(".jp-Cell"), root.closest(".jp-Notebook")];
    const active = notebook?.querySelector(ACTIVE) ?? null;
    if (!own || !active || (active !== own && !unchosen.has(active))) return;
    const below = own.nextElementSibling;
    if (below?.matches(".jp-Cell")) return (below as HTMLElement).focus({ preventScroll: true });
    runKey.preventDefault();
    runKey.stopImmediatePropagation();
    notebook?.querySelector<HTMLElement>(".jp-Notebook-footer")?.click();
  };
}

/** Give the keyboard back to the cell, or to the page. */
export function leave(root: HTMLElement, control: HTMLElement): void {
  control.blur();
  root.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });
}
