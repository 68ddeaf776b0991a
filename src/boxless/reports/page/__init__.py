"""report.html: one file that works offline. Its template, styles and script lie beside this."""
