import { useRef, useState } from 'react';

export default function AddBook({ onAdd }) {
  const [title, setTitle] = useState('');
  const [pages, setPages] = useState(100);
  const [problem, setProblem] = useState(null);
  const titleInput = useRef(null);

  function handleSubmit(event) {
    event.preventDefault();
    if (!title.trim()) {
      setProblem('A book needs a title.');
      return;
    }
    onAdd(title.trim(), pages);
    setTitle('');
    setProblem(null);
    titleInput.current?.focus();
  }

  return (
    <form onSubmit={handleSubmit}>
      <input ref={titleInput} aria-label="Title" value={title} onChange={(event) => setTitle(event.target.value)} />
      <input
        aria-label="Pages"
        type="number"
        min={1}
        value={pages}
        onChange={(event) => setPages(Number(event.target.value))}
      />
      <button type="submit">Add</button>
      {problem && <p role="alert">{problem}</p>}
    </form>
  );
}
