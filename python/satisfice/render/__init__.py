"""Documents as text, HTML and SVG."""
