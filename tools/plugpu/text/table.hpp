#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "text/terminal.hpp"

namespace plugpu::command {

// Aligned columns of foreign text. A column in which every cell is empty is left out.
class Table {
 public:
  enum class Align { left, right };

  struct Column {
    std::string heading;
    Align align = Align::left;
  };

  struct Cell {
    std::string text;
    Style style = Style::plain;
  };

  explicit Table(std::vector<Column> columns);

  // Takes a cell for each column.
  void add_row(std::vector<Cell> cells);

  // Puts a paragraph under the latest row, indented to the second column.
  void add_note(std::string text, Style style = Style::plain);

  [[nodiscard]] std::string render() const;

 private:
  struct Row {
    std::vector<Cell> cells;
    std::vector<Cell> notes;
  };

  [[nodiscard]] std::vector<std::size_t> column_widths() const;
  [[nodiscard]] std::string render_cells(const std::vector<Cell>& cells,
                                         const std::vector<std::size_t>& widths) const;

  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace plugpu::command
