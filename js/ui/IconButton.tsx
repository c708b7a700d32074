interface IconButtonProps {
  name: string;
  /** A path in a 16 by 16 box. */
  icon: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ name, icon, disabled, onClick }: IconButtonProps) {
  return (
    <button type="button" class="featviz-icon" title={name} aria-label={name} disabled={disabled} onClick={onClick}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={icon} />
      </svg>
    </button>
  );
}
