"""Files for people: tables, submissions, pages and pictures."""
