"""What bytes and cells say, and how a table is written."""
