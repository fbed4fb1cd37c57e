#include "text/table.hpp"

#include <algorithm>
#include <utility>

#include "text/printable.hpp"

namespace plugpu::command {
namespace {

constexpr std::size_t column_gap = 2;

}  // namespace

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

void Table::add_row(std::vector<Cell> cells) {
  for (Cell& cell : cells) {
    cell.text = printable(cell.text);
  }
  rows_.push_back({.cells = std::move(cells), .notes = {}});
}

void Table::add_note(std::string text, Style style) {
  rows_.back().notes.push_back({std::move(text), style});
}

std::vector<std::size_t> Table::column_widths() const {
  std::vector<std::size_t> widths(columns_.size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    for (const Row& row : rows_) {
      widths[column] = std::max(widths[column], display_width(row.cells.at(column).text));
    }
    if (widths[column] > 0) {
      widths[column] = std::max(widths[column], columns_[column].heading.size());
    }
  }
  return widths;
}

std::string Table::render_cells(const std::vector<Cell>& cells,
                                const std::vector<std::size_t>& widths) const {
  std::string line;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (widths[column] == 0) {
      continue;
    }
    const std::string text = styled(cells[column].text, cells[column].style);
    const std::string padding(widths[column] - display_width(cells[column].text), ' ');
    line += columns_[column].align == Align::left ? text + padding : padding + text;
    line.append(column_gap, ' ');
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

std::string Table::render() const {
  const std::vector<std::size_t> widths = column_widths();
  std::vector<Cell> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) {
    headings.push_back({column.heading, Style::strong});
  }
  std::string text = render_cells(headings, widths);
  for (const Row& row : rows_) {
    text += render_cells(row.cells, widths);
    for (const Cell& note : row.notes) {
      text += paragraph(note.text, widths.front() + column_gap, note.style);
    }
  }
  return text;
}

}  // namespace plugpu::command
