import PropTypes from 'prop-types';
import { SHELVES } from '../lib/books.js';

export const ShelfTabs = ({ current, onChange }) => (
  <nav>
    {['all', ...SHELVES].map((shelf) => (
      <button key={shelf} type="button" aria-pressed={shelf === current} onClick={() => onChange(shelf)}>
        {shelf}
      </button>
    ))}
  </nav>
);

ShelfTabs.propTypes = {
  current: PropTypes.string.isRequired,
  onChange: PropTypes.func.isRequired,
};
