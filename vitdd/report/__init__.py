"""The report page, and what `inspect` and `explain` show."""
