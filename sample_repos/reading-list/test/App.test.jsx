import { fireEvent, render, screen } from '@testing-library/react';
import App from '@/App.jsx';

beforeEach(() => localStorage.clear());

function add(title, pages) {
  fireEvent.change(screen.getByLabelText('Title'), { target: { value: title } });
  fireEvent.change(screen.getByLabelText('Pages'), { target: { value: String(pages) } });
  fireEvent.click(screen.getByText('Add'));
}

test('a book needs a title', () => {
  render(<App />);
  add(' ', 10);
  expect(screen.getByRole('alert').textContent).toBe('A book needs a title.');
});

test('a finished book can be rated', () => {
  render(<App />);
  add('Kim', 80);
  fireEvent.click(screen.getByText('Read 50 pages'));
  fireEvent.click(screen.getByText('Read 50 pages'));
  fireEvent.click(screen.getByLabelText('4 stars'));
  expect(screen.getByLabelText('Rating').textContent).toBe('★★★★☆');
  expect(screen.getByText('80 pages read')).toBeTruthy();
});

test('shelves filter the list, which is kept between visits', () => {
  const { unmount } = render(<App />);
  add('Emma', 400);
  unmount();
  render(<App />);
  expect(screen.getByText('Emma')).toBeTruthy();
  fireEvent.click(screen.getByText('finished'));
  expect(screen.getByText('Nothing here yet.')).toBeTruthy();
});
