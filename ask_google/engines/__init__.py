"""Where results come from. Vendor types, JSON, HTML and exceptions go no further than this package."""
