import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** The controls that are seldom needed, behind one button. */
export function More({ children }: { children: ComponentChildren }) {
  const open = useSignal(false);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const listeners = new AbortController();
    const close = ({ target }: Event) => {
      if (!root.current?.contains(target as Node) && !(target as Element).matches?.(".featviz")) open.value = false;
    };
    for (const type of open.value ? ["pointerdown", "focusin"] : [])
      document.addEventListener(type, close, { capture: true, signal: listeners.signal });
    return () => listeners.abort();
  }, [open.value]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || !open.value) return;
    event.stopPropagation();
    open.value = false;
    root.current?.querySelector("button")?.focus();
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears keys from the controls inside
    <div ref={root} class="featviz-more" onKeyDown={onKeyDown}>
      <button
        type="button"
        class="featviz-icon"
        title="More"
        aria-label="More"
        aria-expanded={open.value}
        onClick={() => {
          open.value = !open.value;
        }}
      >
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d="M3 8h.1M8 8h.1M13 8h.1" stroke-width="2.4" />
        </svg>
      </button>
      <div class="featviz-menu" hidden={!open.value}>
        {children}
      </div>
    </div>
  );
}

interface MenuItemProps {
  name: string;
  hint: string;
  pressed?: boolean;
  onClick: (event: MouseEvent) => void;
}

export function MenuItem({ name, hint, pressed, onClick }: MenuItemProps) {
  return (
    <button type="button" class="featviz-item" title={hint} aria-pressed={pressed} onClick={onClick}>
      {name}
    </button>
  );
}
