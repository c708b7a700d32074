import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { formatCount } from "../../geometry/ticks";
import type { Drift } from "../../protocol";
import { decodeRows } from "../../wire";
import { combineFor } from "../gestures";
import type { TabProps } from "../view";
import { useQuestion } from "./question";
import { useAsking } from "./Scope";

/** How long no row must have come, so that a loop of additions is not held up by a test of each. */
const QUIET_MS = 800;

/** The verdict on the added rows, if there are any. A click selects a group of those that differ. */
export function useDrift({ view, open }: TabProps) {
  const { store } = view;
  const { count, firstAdded } = store.rows;
  const question = useQuestion<Drift>();
  const settled = useSignal(count);
  useEffect(() => {
    const timer = setTimeout(() => {
      settled.value = count;
    }, QUIET_MS);
    return () => clearTimeout(timer);
  }, [count]);
  const isShown = store.live && firstAdded !== null;
  const isSettled = settled.value === count;
  const notice = useAsking(
    { view, open: open && isShown && isSettled },
    () => question.track(store.kernel.ask("drift")),
    [count],
    ["drops", "epoch"],
  );
  if (!isShown) return null;
  const found = isSettled ? question.answer : null;
  if (!found) return <p class="featviz-hint">{(isSettled && question.error) || "Testing the added rows for drift…"}</p>;
  return (
    <section aria-label="Drift">
      <p class={found.differs ? "featviz-note" : undefined} title={found.summary}>
        <b>{found.differs ? "Drift" : "No drift is seen"}</b> in {found.scope}
        {found.moved && `: ${found.moved} moved`}
      </p>
      <div class="featviz-leads">
        {found.groups.map((group) => (
          <button
            key={group.name}
            type="button"
            title={group.name}
            onClick={(event) => view.pick(decodeRows(group), combineFor(event))}
          >
            <b>
              {formatCount(group.size)} {group.size === 1 ? "row" : "rows"}
            </b>{" "}
            <span>{group.name}</span>
          </button>
        ))}
      </div>
      {notice}
    </section>
  );
}
