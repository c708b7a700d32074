interface IconButtonProps {
  name: string;
  /** A path in a 16 by 16 box. */
  icon: string;
  hint?: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick: (event: MouseEvent) => void;
}

export function IconButton({ name, icon, hint, pressed, disabled, onClick }: IconButtonProps) {
  return (
    <button
      type="button"
      class="featviz-icon"
      title={hint ? `${name}. ${hint}` : name}
      aria-label={name}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={icon} />
      </svg>
    </button>
  );
}
