import PropTypes from 'prop-types';

export default function Stars({ value = 0, outOf = 5, size = 'small', onPick }) {
  return (
    <span role="group" aria-label="Rating" style={{ fontSize: size === 'large' ? 24 : 16 }}>
      {Array.from({ length: outOf }, (_, index) => (
        <button key={index} type="button" aria-label={`${index + 1} stars`} onClick={() => onPick?.(index + 1)}>
          {index < value ? '★' : '☆'}
        </button>
      ))}
    </span>
  );
}

Stars.propTypes = {
  value: PropTypes.number,
  outOf: PropTypes.number,
  size: PropTypes.oneOf(['small', 'large']),
  onPick: PropTypes.func,
};
