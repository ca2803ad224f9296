import PropTypes from 'prop-types';
import { progress, shelfOf } from '@/lib/books';
import styles from './BookCard.module.css';
import Stars from './Stars';

const SITTING = 50;

function BookCard({ book, onRead, onRate }) {
  const finished = shelfOf(book) === 'finished';
  return (
    <article className={finished ? `${styles.card} ${styles.finished}` : styles.card}>
      <h3>{book.title}</h3>
      <p>{progress(book)}% read</p>
      {finished ? (
        <Stars value={book.rating} onPick={(stars) => onRate(book.id, stars)} />
      ) : (
        <button type="button" onClick={() => onRead(book.id, SITTING)}>
          Read {SITTING} pages
        </button>
      )}
    </article>
  );
}

BookCard.propTypes = {
  book: PropTypes.shape({
    id: PropTypes.number.isRequired,
    title: PropTypes.string.isRequired,
    pages: PropTypes.number.isRequired,
    page: PropTypes.number.isRequired,
    rating: PropTypes.number,
  }).isRequired,
  onRead: PropTypes.func.isRequired,
  onRate: PropTypes.func.isRequired,
};

export default BookCard;
