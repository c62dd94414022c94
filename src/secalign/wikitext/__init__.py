"""MediaWiki markup: headings, their titles, and the links under them."""
