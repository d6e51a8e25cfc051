"""Turn a user's file into a frame. `sfumato._columns` and `sfumato._rows` decide what it holds.

`delimited` and `workbook` give a sheet of text, in which `layout` finds the table.
`typed` opens the formats that keep their own types. `table` joins the steps.
"""

from sfumato._columns.errors import OptionError
from sfumato.reading.table import Reading, how_read, read_file, read_table

__all__ = ["OptionError", "Reading", "how_read", "read_file", "read_table"]
