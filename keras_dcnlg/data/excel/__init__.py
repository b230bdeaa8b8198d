"""Workbooks: reading cells as the sheet shows them, and adding columns to a sheet without losing anything."""
