import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

/** The last child of what scrolls, and a cue until that is in view. Many systems hide their scroll bars. */
export function MoreBelow() {
  const end = useRef<HTMLDivElement>(null);
  const isCut = useSignal(false);
  useLayoutEffect(() => {
    const mark = end.current as HTMLDivElement;
    const observer = new IntersectionObserver(
      (entries) => {
        isCut.value = !entries[entries.length - 1].isIntersecting;
      },
      { root: mark.parentElement, rootMargin: "4px" },
    );
    observer.observe(mark);
    return () => observer.disconnect();
  }, []);
  return (
    <>
      <div class="featviz-below" aria-hidden="true">
        {isCut.value && <small>Scroll for more ↓</small>}
      </div>
      <div ref={end} class="featviz-end" />
    </>
  );
}
