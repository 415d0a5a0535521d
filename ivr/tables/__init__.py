"""Reads CSV, XLSX and JSON tables as people save them, and makes text safe to write into one."""

from ivr.tables.cells import column_name, plain_cell, safe_cell
from ivr.tables.table import Row, Table, open_table

__all__ = ["Row", "Table", "column_name", "open_table", "plain_cell", "safe_cell"]
