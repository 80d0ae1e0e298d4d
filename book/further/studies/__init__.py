"""The seeded simulation studies behind the book's second part."""
