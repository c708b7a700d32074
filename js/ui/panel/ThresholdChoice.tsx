/** Precision and recall at every threshold. The curve's marker and the plot's grip move the same value. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ThresholdChoice as Chosen, Report } from "../../protocol";
import { rounded, stepThreshold } from "../Threshold";
import type { ViewProps } from "../view";
import { Progress, useQuestion } from "./question";

const GOALS = { costs: "A miss costs", precision: "Precision, %", recall: "Recall, %" };
type Goal = keyof typeof GOALS;

export function ThresholdChoice({ view: { store }, curve }: ViewProps & { curve: NonNullable<Report["curve"]> }) {
  const { threshold } = store;
  const question = useQuestion<Chosen>();
  const goal = useSignal<Goal>("costs");
  const value = threshold.value ?? 0.5;
  const line = (column: number) => curve.map((point) => `${100 * point[0]},${100 - 100 * point[column]}`).join(" ");
  const drag = (event: PointerEvent) => {
    const chart = event.currentTarget as HTMLElement;
    if (event.type === "pointerdown") chart.setPointerCapture(event.pointerId);
    if (!chart.hasPointerCapture(event.pointerId)) return;
    const { left, width } = chart.getBoundingClientRect();
    threshold.show(rounded(Math.max(0.01, Math.min(0.99, (event.clientX - left) / width))));
  };
  const choose = (event: Event) => {
    event.preventDefault();
    const typed = Number(new FormData(event.currentTarget as HTMLFormElement).get("amount"));
    const asked = { [goal.value]: goal.value === "costs" ? [1, typed] : typed / 100 };
    question.track(store.kernel.ask("choose_threshold", asked));
  };
  const isCost = goal.value === "costs";
  const whole = useRef<HTMLDivElement>(null);
  // What to expect on new rows comes below the form, where it would be out of sight.
  useLayoutEffect(() => {
    const [own, scroller] = [whole.current, whole.current?.parentElement];
    if (!own || !scroller || !(question.answer || question.error)) return;
    scroller.scrollTop += own.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  }, [question.answer, question.error]);
  return (
    <div ref={whole} class="featviz-choice">
      <div class="featviz-line">
        <h4>Threshold {value}</h4>
        <small>
          <span class="featviz-precision">precision</span> <span class="featviz-recall">recall</span>
        </small>
      </div>
      <div
        class="featviz-chart"
        role="slider"
        tabIndex={0}
        aria-label="Threshold, on its curve"
        aria-valuemin={0}
        aria-valuemax={1}
        aria-valuenow={value}
        title="Drag to another threshold. A double click goes back to the model's own"
        onPointerDown={drag}
        onPointerMove={drag}
        onLostPointerCapture={() => threshold.flush()}
        onDblClick={() => threshold.set(null)}
        onKeyDown={(event) => stepThreshold(store, event)}
      >
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <polyline class="featviz-precision" points={line(1)} />
          <polyline class="featviz-recall" points={line(2)} />
          <path class="featviz-marker" d={`M${100 * value} 0V100`} />
        </svg>
      </div>
      <form class="featviz-scope" onSubmit={choose}>
        <select
          aria-label="Choose the threshold by"
          onChange={(event) => {
            goal.value = event.currentTarget.value as Goal;
          }}
        >
          {Object.entries(GOALS).map(([key, title]) => (
            <option key={key} value={key}>
              {title}
            </option>
          ))}
        </select>
        <input
          key={goal.value}
          class="featviz-input"
          name="amount"
          type="number"
          step="any"
          min={0}
          max={isCost ? undefined : 100}
          required
          defaultValue={isCost ? "5" : "80"}
          aria-label={GOALS[goal.value]}
        />
        <button type="submit" class="featviz-button">
          Choose
        </button>
      </form>
      {isCost && !question.answer && <small>A false alarm costs 1.</small>}
      <Progress of={question} />
      {question.answer?.threshold === threshold.value && <p role="status">{question.answer.summary}</p>}
    </div>
  );
}
