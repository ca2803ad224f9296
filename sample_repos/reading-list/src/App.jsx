import { useMemo, useState } from 'react';
import logo from '@/assets/book.svg';
import AddBook from '@/components/AddBook';
import BookCard from '@/components/BookCard';
import { Panel } from '@/components/Panel';
import { ShelfTabs } from '@/components/ShelfTabs';
import { useBooks } from '@/hooks/useBooks';
import { pagesRead, shelfOf } from '@/lib/books';

const TITLE = import.meta.env.VITE_TITLE ?? 'My books';

export default function App() {
  const { books, add, read, rate } = useBooks();
  const [shelf, setShelf] = useState('all');
  const shown = useMemo(() => books.filter((book) => shelf === 'all' || shelfOf(book) === shelf), [books, shelf]);

  return (
    <main>
      <h1>
        <img src={logo} alt="" width={24} /> {TITLE}
      </h1>
      <Panel title="Add a book">
        <AddBook onAdd={add} />
      </Panel>
      <Panel title="Shelves" footer={`${pagesRead(books)} pages read`}>
        <ShelfTabs current={shelf} onChange={setShelf} />
        {shown.length === 0 && <p>Nothing here yet.</p>}
        {shown.map((book) => (
          <BookCard key={book.id} book={book} onRead={read} onRate={rate} />
        ))}
      </Panel>
    </main>
  );
}
