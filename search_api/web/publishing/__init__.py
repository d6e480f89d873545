"""What visitors read on the pages: the site's own name, an image's texts, filters, and what went wrong."""
