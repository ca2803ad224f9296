export function Panel({ title, footer, children }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
      {footer && <footer>{footer}</footer>}
    </section>
  );
}
