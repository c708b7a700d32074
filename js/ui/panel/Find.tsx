import { formatCount } from "../../geometry/ticks";
import { isForHost } from "../keyboard";
import type { ViewProps } from "../view";
import { Progress, useQuestion } from "./question";

/** One box for an expression or a search. The kernel reads it as data. */
export function Find({ view: { store } }: ViewProps) {
  const question = useQuestion<number>();
  const onKeyDown = (event: KeyboardEvent) => {
    const text = (event.currentTarget as HTMLInputElement).value.trim();
    if (event.key !== "Enter" || !text || isForHost(event) || event.isComposing) return;
    question.track(
      store.kernel.ask("find", { text }).then((rows) => {
        store.select(rows);
        return rows.length;
      }),
    );
  };
  return (
    <>
      <input
        class="featviz-input"
        type="search"
        aria-label="Find rows"
        aria-invalid={question.error !== null}
        placeholder={store.label && store.predicted.value ? "Find: words, or error and confidence > 0.9" : "Find rows"}
        title="Words to search for, or an expression of the columns. Press Enter."
        onInput={() => question.track(null)}
        onKeyDown={onKeyDown}
      />
      <Progress of={question} />
      {question.answer === 0 && <p class="featviz-hint">None of the {formatCount(store.rows.count)} rows matches.</p>}
    </>
  );
}
