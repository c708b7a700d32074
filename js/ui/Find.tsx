import { formatCount } from "../geometry/ticks";
import { isForHost } from "./keyboard";
import { useOffers } from "./offers";
import { Progress, useQuestion } from "./panel/question";
import type { ViewProps } from "./view";

const FEW_CLASSES = 12;

/** One box for an expression or a search. The kernel reads it as data. */
export function Find({ view }: ViewProps) {
  const { store } = view;
  const question = useQuestion<{ text: string; count: number }>();
  const { embedsText } = store.layout.value;
  const byMeaning = (text: string) => {
    question.track(null);
    view.findSimilar({ text });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const text = (event.currentTarget as HTMLInputElement).value.trim();
    if (event.key === "Escape" && !text) (event.target as Element).closest<HTMLElement>(".featviz")?.focus();
    if (event.key !== "Enter" || !text || isForHost(event) || event.isComposing) return;
    if (embedsText && question.answer) return byMeaning(text);
    const finding = store.selectBy("find", { text }).then((count) => {
      if (embedsText && !count) byMeaning(text);
      return { text, count };
    });
    question.track(finding);
  };
  const { labels } = store.rows;
  const classes = labels.kind === "classes" && labels.names.length > FEW_CLASSES ? labels.names : [];
  const [list, datalist] = useOffers(classes);
  const found = question.answer;
  return (
    <div class="featviz-find">
      <input
        class="featviz-input"
        type="search"
        aria-label="Find rows"
        list={list}
        aria-invalid={question.error !== null}
        placeholder={classes.length ? "Find: a class, words, x > 3" : "Find: words, or x > 3"}
        title="Words to search for, or an expression of the columns and of label, prediction, error, confidence and held out"
        onInput={() => question.track(null)}
        onBlur={() => question.waiting || question.track(null)}
        onKeyDown={onKeyDown}
      />
      {datalist}
      <Progress of={question} />
      {found?.count === 0 && <p class="featviz-hint">None of the {formatCount(store.rows.count)} rows matches.</p>}
      {found && embedsText && (
        <p>
          {/* Ahead of the field's blur, which takes this offer away. */}
          <button type="button" class="featviz-link" tabIndex={-1} onPointerDown={() => byMeaning(found.text)}>
            Search by meaning <kbd>Enter</kbd>
          </button>
        </p>
      )}
    </div>
  );
}
