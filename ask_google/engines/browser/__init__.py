"""Google's own pages, through the user's installed browser. Raw pages are never logged or saved."""
