/** One of the overview's ways to go on. */
export function Lead({ name, hint, onClick }: { name: string; hint: string; onClick: () => void }) {
  return (
    <button type="button" onClick={onClick}>
      <b>{name}</b> <span>{hint}</span>
    </button>
  );
}
